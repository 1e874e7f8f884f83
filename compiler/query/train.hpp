#pragma once

#include "compiler/query/engines.hpp"
#include "runtime/learn/train.hpp"

namespace bmc {

struct TrainedModel {
  Network network;
  EngineKind engine = EngineKind::Decimation;  // of the gradients
  bool exact_loss = true;
  learn::Training training;
};

// `validation` may be null.
TrainedModel train(const Network& network, const Dataset& data, const Dataset* validation,
                   learn::TrainOptions training, EngineOptions options);

}  // namespace bmc
