#pragma once

#include "compiler/query/engines.hpp"
#include "runtime/learn/predict.hpp"

namespace bmc {

std::vector<std::string> prediction_names(const Network& network, bool likeliest);

// For each row of the data, given the inputs and the known outputs: the chances of the outputs' states, or
// with `likeliest` their values in their likeliest joint state.
learn::Prediction predict(const Network& network, const Dataset& data, bool likeliest,
                          const EngineOptions& options);

// Whether the chances for so many rows take too little time to be worth cancelling, by a kernel that is kept.
bool predicts_quickly(const Network& network, std::size_t rows, bool known_outputs,
                      const EngineOptions& options);

}  // namespace bmc
