// Chooses how a network is trained, by what one exact pass over the data would cost.
#pragma once

#include "compiler/query/engines.hpp"
#include "runtime/learn/options.hpp"

namespace bmc {

plan::Workload workload_of_training(const Network& network, const Dataset& data, const Dataset* validation,
                                    const learn::TrainOptions& training);

// Sets the method where persistent chains or pseudolikelihood should do the work, and `head_start` where they
// should begin it. Throws UsageError if one that was asked for cannot train this network.
void choose_method(const Network& network, const Dataset& data, const EngineOptions& options,
                   learn::TrainOptions& training);

}  // namespace bmc
