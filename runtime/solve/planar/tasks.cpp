#include "runtime/solve/planar/tasks.hpp"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

namespace bmc::planar {

void run_tasks(std::size_t count, const std::function<void(std::size_t)>& task) {
  tbb::task_group_context own(tbb::task_group_context::isolated, tbb::task_group_context::fp_settings);
  tbb::this_task_arena::isolate([&] { tbb::parallel_for(std::size_t{0}, count, task, own); });
}

}  // namespace bmc::planar
