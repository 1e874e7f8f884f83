// What a network says of the outputs of rows of data.
#pragma once

#include "runtime/learn/row_evaluator.hpp"

namespace bmc::learn {

struct Prediction {
  std::vector<double> values;  // [row of the data][column]
  double largest_error = 0;
};

// "a" for P(on) of each two-state output, and "colour:red" or "n:0" for each state of any other.
std::vector<std::string> chance_names(const Network& network);

// Those chances, given the row's inputs and its known outputs.
Prediction chances(const RowEvaluator& evaluator, const Dataset& data);

}  // namespace bmc::learn
