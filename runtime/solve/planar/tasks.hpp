#pragma once

#include <functional>

namespace bmc::planar {

// Runs the tasks on all threads. It finishes them all or throws, even if the work around it is cancelled.
// While it waits it takes on no other work, which could change this thread's precision.
void run_tasks(std::size_t count, const std::function<void(std::size_t)>& task);

}  // namespace bmc::planar
