// Sums out a few missing cells by trying every way to fill them in. In a wide network that is far cheaper
// than the plan that lets any output be missing.
#pragma once

#include "runtime/learn/row_evaluator.hpp"

namespace bmc {

class Completions {
 public:
  // Takes from `rows` those for which this is the cheaper way.
  Completions(const RowEvaluator& evaluator, const Dataset& data, RowSet& rows);

  // The weighted sum of log Z over the rows taken.
  [[nodiscard]] Sum sum(const double* params, bool with_gradient) const;

 private:
  const RowEvaluator& evaluator_;
  std::vector<double> weights_;
  std::vector<std::size_t> first_record_{0};  // each row's completions, among the records of `filled_`
  Dataset filled_;
};

}  // namespace bmc
