#pragma once

#include "runtime/learn/options.hpp"

namespace bmc::learn {

// Runs each restart, on as many threads and ranks as can work apart. Every rank gets all the fits.
std::vector<Fit> run_restarts(const Task& task, const TrainOptions& options,
                              const std::function<Fit(std::size_t restart)>& run);

}  // namespace bmc::learn
