// What a network says of the outputs of rows of data.
#pragma once

#include "runtime/learn/row_evaluator.hpp"

namespace bmc::learn {

struct Prediction {
  std::vector<double> values;  // [row of the data][output]
  double largest_error = 0;
};

// P(on) of each output, given the row's inputs and its known outputs.
Prediction chances_of_on(const RowEvaluator& evaluator, const Dataset& data);

}  // namespace bmc::learn
