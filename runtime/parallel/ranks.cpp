#include "runtime/parallel/ranks.hpp"

#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>

namespace bmc {

const Ranks& one_process() {
  static const Ranks alone;
  return alone;
}

std::size_t usable_threads() {
  return std::min(static_cast<std::size_t>(tbb::this_task_arena::max_concurrency()),
                  tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism));
}

double sum_over(const Ranks& ranks, double own) {
  ranks.add_up({&own, 1});
  return own;
}

std::vector<std::vector<double>> spread(const Ranks& ranks, std::size_t count,
                                        const std::function<std::vector<double>(std::size_t)>& compute) {
  std::vector<std::vector<double>> results(count);
  tbb::parallel_for(ranks.rank(), count, ranks.size(),
                    [&](std::size_t index) { results[index] = compute(index); });
  if (ranks.size() == 1) return results;

  std::vector<double> own;  // for each result: its index, its length and its numbers
  for (std::size_t index = ranks.rank(); index < count; index += ranks.size()) {
    own.insert(own.end(), {static_cast<double>(index), static_cast<double>(results[index].size())});
    own.insert(own.end(), results[index].begin(), results[index].end());
  }
  const std::vector<double> all = gathered(ranks, own);
  for (std::span<const double> rest = all; !rest.empty();) {
    const auto numbers = rest.subspan(2, static_cast<std::size_t>(rest[1]));
    results[static_cast<std::size_t>(rest[0])].assign(numbers.begin(), numbers.end());
    rest = rest.subspan(2 + numbers.size());
  }
  return results;
}

void in_step(const Ranks& ranks, std::size_t count, const std::function<void(std::size_t)>& work) {
  if (ranks.size() == 1) return tbb::parallel_for(std::size_t{0}, count, work);
  for (std::size_t index = 0; index < count; ++index) work(index);
}

}  // namespace bmc
