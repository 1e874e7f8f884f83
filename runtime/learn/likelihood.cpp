#include "runtime/learn/likelihood.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "runtime/support/compensated.hpp"

namespace bmc {
namespace {

double entropy(std::span<const double> chances) {
  Compensated sum;
  for (const double chance : chances) sum += -chance * std::log(chance);
  return sum.value();
}

// Rows with one pattern of inputs may lie on several ranks, so each pattern's weights meet on one.
double entropy_of_patterns(const Dataset& data, const RowSet& patterns) {
  const Ranks& ranks = *data.holders;
  if (ranks.size() == 1) return entropy(patterns.weights);
  const std::size_t bytes = data.format.input_bytes();
  std::vector<std::string> messages(ranks.size());
  for (std::size_t index = 0; index < patterns.rows.size(); ++index) {
    const std::string_view pattern(data.row(patterns.rows[index]), bytes);
    messages[std::hash<std::string_view>{}(pattern) % ranks.size()].append(pattern).append(
        bytes_of(std::vector{patterns.weights[index]}));
  }
  messages = ranks.exchange(std::move(messages));
  std::map<std::string_view, double> merged;
  for (std::string_view rest : messages) {
    for (; !rest.empty(); rest.remove_prefix(bytes + sizeof(double)))
      merged[rest.substr(0, bytes)] += from_bytes<double>(rest.substr(bytes, sizeof(double)))[0];
  }
  std::vector<double> chances;
  for (const auto& [pattern, chance] : merged) chances.push_back(chance);
  return sum_over(ranks, entropy(chances));
}

RowSet part_of(const RowSet& set, std::ptrdiff_t first, std::ptrdiff_t end) {
  return {{set.rows.begin() + first, set.rows.begin() + end},
          {set.weights.begin() + first, set.weights.begin() + end}};
}

bool free_phase_clamps_nothing(const Network& network, const Dataset& data) {
  return network.objective == Objective::Joint || data.format.input_count() == 0;
}

RowSet nothing_clamped() {
  return {.rows = {0}, .weights = {1}, .clamp_inputs = false, .clamp_outputs = false};
}

// For a quantity that cannot be negative. Only a sampler that missed a mode makes it so beyond its error.
Estimate at_least_zero(double value, double error) {
  if (!raise_to(0, value, error)) throw_if_failed(BMC_ERROR_DISAGREEMENT);
  return {value, error};
}

}  // namespace

Likelihood::Likelihood(const RowEvaluator& evaluator, const Dataset& data, std::span<const double> weights)
    : Loss(evaluator.network(), data, weights, evaluator.engine().job), evaluator_(evaluator) {
  const Network& network = evaluator.network();
  std::vector<Compensated> pattern_sums(data.row_of_pattern.size());
  for (std::size_t row = 0; row < data.size(); ++row) pattern_sums[data.pattern_of_row[row]] += weights[row];
  std::vector<double> pattern_weights(pattern_sums.size());
  std::ranges::transform(pattern_sums, pattern_weights.begin(), &Compensated::value);

  patterns_ = shares_of(pattern_weights);
  for (std::uint32_t& row : patterns_.rows) row = data.row_of_pattern[row];
  patterns_.clamp_outputs = false;
  pattern_entropy_ = entropy_of_patterns(data, patterns_);
  if (data.format.input_count() == 0) patterns_ = nothing_clamped();
  free_ = free_phase_clamps_nothing(network, data) ? nothing_clamped() : patterns_;
  if (!has_missing_cells()) row_entropy_ = sum_over(*data.holders, entropy(rows().weights));

  const auto complete = std::ranges::lower_bound(rows().rows, data.complete_rows) - rows().rows.begin();
  const auto linear = network.has(Role::Hidden) ? 0 : complete;
  const std::vector<double> zeros(network.values.size());
  linear_ = evaluator.sum(data, part_of(rows(), 0, linear), zeros.data(), true);
  nonlinear_ = part_of(rows(), linear, std::ssize(rows().rows));
  if (has_missing_cells()) completions_.emplace(evaluator, data, nonlinear_);
}

Sum Likelihood::clamped_phase(const double* params, bool with_gradient) const {
  Compensated linear{linear_.total};
  for (std::size_t index = 0; index < linear_.gradient.size(); ++index)
    linear += linear_.gradient[index] * params[index];
  Sum sum = evaluator_.sum(data(), nonlinear_, params, with_gradient);
  sum.add({linear.value(), with_gradient ? linear_.gradient : std::vector<double>{}});
  if (completions_) sum.add(completions_->sum(params, with_gradient));
  return sum;
}

std::shared_ptr<const Loss> Likelihood::reweighted(std::span<const double> weights) const {
  return std::make_shared<const Likelihood>(evaluator_, data(), weights);
}

bool Likelihood::is_exact() const {
  const Engine& engine = evaluator_.engine();
  return engine.is_exact(free_.clamping(data())) &&
         (nonlinear_.rows.empty() || engine.is_exact(nonlinear_.clamping(data())));
}

std::vector<double> Likelihood::free_gradient(const double* params, std::size_t samples,
                                              std::uint64_t seed) const {
  return evaluator_.quick_gradient(data(), free_, params, samples, seed);
}

std::vector<double> Likelihood::clamped_gradient(const double* params, std::size_t samples,
                                                 std::uint64_t seed) const {
  Sum sum{.gradient = evaluator_.quick_gradient(data(), nonlinear_, params, samples, seed)};
  sum.add(linear_);
  if (completions_) sum.add(completions_->sum(params, true));
  return sum.gradient;
}

Sum Likelihood::loss(const double* params, bool with_gradient) const {
  Sum sum = evaluator_.sum(data(), free_, params, with_gradient);
  sum.add(clamped_phase(params, with_gradient), -1);
  if (sum.total_error > 0) sum.total = at_least_zero(sum.total, sum.total_error).value;
  return sum;
}

std::optional<Estimate> Likelihood::information_gain(const double* params, const Sum* loss) const {
  if (!row_entropy_) return std::nullopt;
  Sum conditional;
  if (loss != nullptr && evaluator_.network().objective == Objective::Conditional) {
    conditional = {.total = loss->total, .total_error = loss->total_error};
  } else if (data().format.output_count() > 0) {
    conditional = evaluator_.sum(data(), patterns_, params, false);
    conditional.add(clamped_phase(params, false), -1);
  }
  return at_least_zero(conditional.total - (*row_entropy_ - pattern_entropy_), conditional.total_error);
}

std::optional<Estimate> Likelihood::divergence(const Sum& loss) const {
  if (!row_entropy_ || evaluator_.network().objective != Objective::Joint) return std::nullopt;
  return at_least_zero(loss.total - *row_entropy_, loss.total_error);
}

Score Likelihood::score(const double* params) const {
  Score score{.loss = loss(params, true)};
  score.information_gain = information_gain(params, &score.loss);
  score.divergence = divergence(score.loss);
  return score;
}

std::vector<double> log_probabilities(const RowEvaluator& evaluator, const Dataset& data,
                                      const double* params) {
  const bool lone = free_phase_clamps_nothing(evaluator.network(), data);
  // With weights of 1, a sum's error is at least that of any row.
  const auto error_of = [&](RowSet set, std::vector<double>& values) {
    const bool exact = evaluator.engine().is_exact(set.clamping(data));
    set.weights.assign(set.rows.size(), exact ? 0 : 1);
    values.resize(set.rows.size());
    return evaluator.sum(data, set, params, false, values).total_error;
  };
  std::vector<double> free_log_z;
  std::vector<double> values;
  const double free_error =
      error_of(lone ? nothing_clamped() : RowSet{data.row_of_pattern, {}, true, false}, free_log_z);
  const double error = std::hypot(free_error, error_of(all_rows(data), values));
  for (std::size_t row = 0; row < data.size(); ++row)
    values[row] =
        0 - at_least_zero(free_log_z[lone ? 0 : data.pattern_of_row[row]] - values[row], error).value;
  return values;
}

}  // namespace bmc
