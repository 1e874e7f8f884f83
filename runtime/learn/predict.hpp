// What a network says of the outputs of rows of data.
#pragma once

#include "runtime/learn/evaluator.hpp"

namespace bmc::learn {

struct Prediction {
  std::vector<double> values;  // [row of the data][output]
  double largest_error = 0;
};

// P(on) of each output, given the row's inputs and its known outputs.
Prediction chances_of_on(const Evaluator& evaluator, const Dataset& data);

// The likeliest values of a row's unknown outputs together, with hidden units summed out. This is hard even
// where sums are easy, so it is a branch-and-bound search that throws NoAnswer if it grows too large.
void complete_likeliest(const Engine& engine, const Network& network, const double* inputs,
                        std::span<double> outputs, const gibbs::Effort& effort);

}  // namespace bmc::learn
