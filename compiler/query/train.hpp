#pragma once

#include "compiler/query/engines.hpp"
#include "runtime/learn/train.hpp"

namespace bmc {

struct TrainedModel {
  Network network;
  std::optional<EngineKind> engine;  // of the gradients; after pseudolikelihood, of the loss if that is known
  bool exact_loss = false;
  learn::Training training;
  std::optional<double> pseudo_loss;  // if the weights are those that make it least
};

// `validation` may be null. `patience` scales the time that an exact refit after pseudolikelihood may take.
TrainedModel train(const Network& network, const Dataset& data, const Dataset* validation,
                   learn::TrainOptions training, const EngineOptions& options, double patience = 10);

}  // namespace bmc
