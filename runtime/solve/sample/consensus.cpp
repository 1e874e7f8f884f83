#include "runtime/solve/sample/consensus.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace bmc::gibbs {
namespace {

double mean_of(const std::vector<double>& values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

double squares_about(double mean, const std::vector<double>& values) {
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return squares;
}

double jackknife_error(const std::vector<double>& without_each) {
  const auto count = static_cast<double>(without_each.size());
  return std::sqrt(squares_about(mean_of(without_each), without_each) * (count - 1) / count);
}

// Where chains mix, a run's log Z is a sum of many steps that are nearly independent. So it is normal, and
// falls short by half its variance. That holds even where one run would outweigh all others.
Estimate log_mean_of_log_normal(const std::vector<double>& logs) {
  const auto count = static_cast<double>(logs.size());
  const double mean = mean_of(logs);
  const double variance = squares_about(mean, logs) / (count - 1);
  return {mean + (variance / 2), std::sqrt((variance / count) + (variance * variance / 2 / (count - 1)))};
}

}  // namespace

Consensus::Consensus(std::vector<double> logs, bool mixes)
    : shares(logs.size(), 1 / static_cast<double>(logs.size())) {
  if (mixes && logs.size() > 1) {
    log_z = log_mean_of_log_normal(logs);
    return;
  }
  const double largest = std::ranges::max(logs);
  std::ranges::transform(logs, shares.begin(), [&](double log) { return std::exp(log - largest); });
  const double total = std::reduce(shares.begin(), shares.end());
  for (double& share : shares) share /= total;
  log_z.value = largest + std::log(total / static_cast<double>(logs.size()));
  std::ranges::transform(shares, logs.begin(), [](double share) { return std::log1p(-share); });
  log_z.error = logs.size() > 1 ? jackknife_error(logs) : NAN;
}

bool Consensus::is_even() const {
  const double effective_runs = 1 / std::inner_product(shares.begin(), shares.end(), shares.begin(), 0.0);
  return effective_runs >= 0.5 * static_cast<double>(shares.size()) && std::isfinite(log_z.error);
}

Estimate Consensus::average(std::vector<double> values) const {
  // Relative to the first run, so that runs which all agree give exactly their value.
  const double first = values[0];
  if (values.size() == 1) return {first, NAN};
  for (double& value : values) value -= first;
  const double mean = std::inner_product(values.begin(), values.end(), shares.begin(), 0.0);
  for (std::size_t run = 0; run < values.size(); ++run)
    values[run] = (mean - (shares[run] * values[run])) / (1 - shares[run]);
  return {first + mean, jackknife_error(values)};
}

}  // namespace bmc::gibbs
