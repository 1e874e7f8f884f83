// How the search shares a sum among threads and ranks. The parts and their order depend only on the work, so
// the result is the same for any number of either.
#pragma once

#include <algorithm>

#include "runtime/learn/row_evaluator.hpp"

namespace bmc::search {

// For so much work, in the lane engine's row costs, and so many things that can be dealt out.
inline std::size_t task_count(double work, std::size_t most) {
  constexpr double kWorkOfTask = 1e6;
  constexpr std::size_t kMostTasks = 64;
  return std::min({most, kMostTasks, 1 + static_cast<std::size_t>(work / kWorkOfTask)});
}

inline std::vector<Sum> sums_of(const Ranks& ranks, std::size_t count,
                                const std::function<Sum(std::size_t)>& task) {
  std::vector<Sum> sums;
  for (std::vector<double>& numbers : spread(ranks, count, [&](std::size_t index) {
         Sum sum = task(index);
         sum.gradient.push_back(sum.total);
         return std::move(sum.gradient);
       })) {
    const double total = numbers.back();
    numbers.pop_back();
    sums.push_back({total, std::move(numbers)});
  }
  return sums;
}

inline Sum sum_of(const Ranks& ranks, std::size_t count, const std::function<Sum(std::size_t)>& task) {
  Sum sum;
  for (const Sum& part : sums_of(ranks, count, task)) sum.add(part);
  return sum;
}

}  // namespace bmc::search
