// The loss of a network on weighted rows: log Z of the free phase minus log Z under each row's clamps.
#pragma once

#include <optional>

#include "runtime/learn/completions.hpp"
#include "runtime/learn/loss.hpp"

namespace bmc {

struct Score {
  Sum loss;                                  // with its gradient
  std::optional<Estimate> information_gain;  // unless cells are missing
  std::optional<Estimate> divergence;        // likewise, and only under a joint objective
};

class Likelihood final : public Loss {
 public:
  Likelihood(const RowEvaluator& evaluator, const Dataset& data, std::span<const double> weights);
  Likelihood(const RowEvaluator& evaluator, const Dataset& data)
      : Likelihood(evaluator, data, data.weights) {}

  [[nodiscard]] const RowEvaluator& evaluator() const { return evaluator_; }

  // The distinct inputs of this rank's rows, with their shares of the total weight.
  [[nodiscard]] const RowSet& patterns() const { return patterns_; }

  [[nodiscard]] bool is_exact() const override;
  [[nodiscard]] Sum loss(const double* params, bool with_gradient) const override;
  [[nodiscard]] std::shared_ptr<const Loss> reweighted(std::span<const double> weights) const override;
  [[nodiscard]] Score score(const double* params) const;

  // A loss that is already known saves work.
  [[nodiscard]] std::optional<Estimate> information_gain(const double* params,
                                                         const Sum* loss = nullptr) const;
  [[nodiscard]] std::optional<Estimate> divergence(const Sum& loss) const;

  // The learning rule's two sides, each exact if it can be and otherwise from `samples` chains.
  [[nodiscard]] std::vector<double> free_gradient(const double* params, std::size_t samples,
                                                  std::uint64_t seed) const;
  [[nodiscard]] std::vector<double> clamped_gradient(const double* params, std::size_t samples,
                                                     std::uint64_t seed) const;

 private:
  [[nodiscard]] Sum clamped_phase(const double* params, bool with_gradient) const;

  const RowEvaluator& evaluator_;
  RowSet patterns_;
  RowSet free_;

  // Where a row leaves no unit free, its log Z is linear in the parameters. Those rows are summed once.
  Sum linear_;
  std::optional<Completions> completions_;
  RowSet nonlinear_;  // the rest

  std::optional<double> row_entropy_;
  double pattern_entropy_ = 0;
};

// ln p of each row of the data.
std::vector<double> log_probabilities(const RowEvaluator& evaluator, const Dataset& data,
                                      const double* params);

}  // namespace bmc
