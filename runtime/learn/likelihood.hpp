// The loss of a network on weighted rows: log Z of the free phase minus log Z under each row's clamps.
#pragma once

#include <optional>

#include "runtime/learn/evaluator.hpp"

namespace bmc {

struct Score {
  double loss = 0;
  std::optional<double> information_gain;  // unless cells are missing
  std::optional<double> divergence;        // likewise, and only under a joint objective
  std::vector<double> gradient;            // of the loss
};

class Likelihood {
 public:
  // `weights` has one entry for each row of the data; rows of weight 0 cost nothing.
  Likelihood(const Evaluator& evaluator, const Dataset& data, std::span<const double> weights);
  Likelihood(const Evaluator& evaluator, const Dataset& data) : Likelihood(evaluator, data, data.weights) {}

  [[nodiscard]] const Evaluator& evaluator() const { return evaluator_; }
  [[nodiscard]] const Dataset& data() const { return data_; }
  [[nodiscard]] double total_weight() const { return total_weight_; }

  // The rows that count, with weights that add up to 1.
  [[nodiscard]] const RowSet& rows() const { return rows_; }

  [[nodiscard]] Sum loss(const double* params, bool with_gradient) const;
  [[nodiscard]] Score score(const double* params) const;

  // The two divergences for parameters whose loss is known.
  [[nodiscard]] Score score_from_loss(const double* params, double loss) const;

  // The gradient of log Z under the rows' clamps: the data's side of the learning rule.
  [[nodiscard]] std::vector<double> clamped_gradient(const double* params) const;

 private:
  [[nodiscard]] Sum clamped_phase(const double* params, bool with_gradient) const;

  const Evaluator& evaluator_;
  const Dataset& data_;
  double total_weight_ = 0;
  RowSet rows_;
  RowSet patterns_;
  RowSet free_;

  // Where a row leaves no unit free, its log Z is linear in the parameters. Those rows are summed once.
  Sum linear_;
  RowSet nonlinear_;

  std::optional<double> row_entropy_;
  double pattern_entropy_ = 0;
};

// ln p of each row of the data.
std::vector<double> log_probabilities(const Evaluator& evaluator, const Dataset& data, const double* params);

}  // namespace bmc
