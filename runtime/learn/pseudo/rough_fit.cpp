#include "runtime/learn/pseudo/rough_fit.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/learn/folds.hpp"
#include "runtime/learn/run.hpp"
#include "runtime/support/random.hpp"

namespace bmc::learn {
namespace {

// Each round of EM leaves the share of the error that the missing cells account for.
std::size_t rounds_for(const std::vector<Column>& columns) {
  double known = 1;
  for (const Column& column : columns) known = std::min(known, column.known);
  return known == 1
             ? 1
             : static_cast<std::size_t>(std::clamp(
                   std::log(0.01) / std::log(1 - (0.999 * std::pow(std::max(known, 0.1), 3))), 2.0, 20.0));
}

}  // namespace

double negligible_slope(const Dataset& data) {
  return 0.02 / std::sqrt(Observations(data).effective_count());
}

// Missing cells are drawn from one round's fit for the next, which is stochastic EM.
Fit fit_roughly(const Loss& rows, const std::vector<Column>& columns, Penalty penalty,
                const TrainOptions& options) {
  const Network& network = rows.network();
  // A standard normal prior on each log odds ratio keeps the weights finite. An edge counts at both its ends.
  const double to_log_odds = std::pow(1 - network.off_value(), 2) / network.temperature;
  const double prior = to_log_odds * to_log_odds / Observations(rows.data()).effective_count();
  const TrainOptions settled{.method = Method::Pseudo,
                             .iterations = 60,
                             .flat_slope = 5 * negligible_slope(rows.data()),
                             .check_every = 1,
                             .interrupted = options.interrupted};
  Fit fit{.params = std::vector<double>(network.values.size())};
  for (std::size_t round = 0; round < rounds_for(columns); ++round) {
    const Pseudolikelihood loss(network, rows.data(), rows.row_weights(), rows.job(), fit.params,
                                derive_seed(options.seed, round));
    fit = continued(fit, Run{{loss, loss}, settled, columns}.fit({2 * penalty.l1, 2 * (penalty.l2 + prior)},
                                                                 {}, fit.params));
  }
  return fit;
}

Pseudolikelihood pseudolikelihood_of(const Loss& rows, const TrainOptions& options) {
  std::vector<double> guide;
  if (rows.has_missing_cells()) guide = fit_roughly(rows, describe_columns(rows), {}, options).params;
  return {rows.network(), rows.data(), rows.row_weights(), rows.job(), guide, options.seed};
}

}  // namespace bmc::learn
