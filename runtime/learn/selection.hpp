// Chooses among the fits of a path of penalties.
#pragma once

#include "runtime/learn/path.hpp"
#include "runtime/learn/train.hpp"

namespace bmc::learn {

// Gives the candidates, the choice and its restarts. Throws Cancelled if it is interrupted before any fit.
Training choose_fit(Path& path, const TrainOptions& given);

}  // namespace bmc::learn
