// Repeats the whole of training, with its choice of penalty, on resamples of the observations.
#pragma once

#include "runtime/learn/train.hpp"

namespace bmc::learn {

// After an interruption, it has the resamples that were finished, if there are at least two.
std::optional<Bootstrap> bootstrap(const Task& task, const TrainOptions& given,
                                   const std::vector<double>& fitted);

}  // namespace bmc::learn
