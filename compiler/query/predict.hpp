#pragma once

#include "compiler/query/engines.hpp"
#include "runtime/learn/predict.hpp"

namespace bmc {

// For each row of the data and each output, given the inputs and the known outputs: P(on), or with
// `likeliest` its value in the likeliest joint state of the outputs.
learn::Prediction predict(const Network& network, const Dataset& data, bool likeliest,
                          const EngineOptions& options);

// Whether the chances for so many rows take too little time to be worth cancelling, by a kernel that is kept.
bool predicts_quickly(const Network& network, std::size_t rows, bool known_outputs,
                      const EngineOptions& options);

}  // namespace bmc
