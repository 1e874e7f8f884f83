// The loss of a network on weighted rows: log Z of the free phase minus log Z under each row's clamps.
#pragma once

#include <optional>

#include "runtime/learn/completions.hpp"

namespace bmc {

struct Score {
  Sum loss;                                  // with its gradient
  std::optional<Estimate> information_gain;  // unless cells are missing
  std::optional<Estimate> divergence;        // likewise, and only under a joint objective
};

class Likelihood {
 public:
  // `weights` has one entry for each row of the data; rows of weight 0 cost nothing.
  Likelihood(const RowEvaluator& evaluator, const Dataset& data, std::span<const double> weights);
  Likelihood(const RowEvaluator& evaluator, const Dataset& data)
      : Likelihood(evaluator, data, data.weights) {}

  [[nodiscard]] const RowEvaluator& evaluator() const { return evaluator_; }
  [[nodiscard]] const Dataset& data() const { return data_; }
  [[nodiscard]] double total_weight() const { return total_weight_; }

  [[nodiscard]] std::size_t distinct_rows() const { return distinct_rows_; }  // on all ranks

  // This rank's rows that count, with their shares of the total weight.
  [[nodiscard]] const RowSet& rows() const { return rows_; }

  [[nodiscard]] const RowSet& patterns() const { return patterns_; }  // likewise, of their inputs

  [[nodiscard]] bool is_exact() const;
  [[nodiscard]] bool has_missing_cells() const { return !row_entropy_; }

  [[nodiscard]] Sum loss(const double* params, bool with_gradient) const;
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
  const Dataset& data_;
  double total_weight_ = 0;
  std::size_t distinct_rows_ = 0;
  RowSet rows_;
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
