// Fits a plan's table steps into a memory budget, by computing results again in the reverse pass and, if
// that is not enough, by slicing: solving the network once for each state of a few units.
#pragma once

#include <functional>
#include <optional>

#include "runtime/graph/plan.hpp"

namespace bmc::plan {

inline constexpr std::uint32_t kWidestTable = 30;
inline constexpr std::uint32_t kBlockBits =
    9;  // a task covers this many bits of a table, within the first-level cache
inline constexpr std::size_t kArenaLine = 64;  // bytes; places in the arena count these

struct TableAction {
  bool reverse = false;
  std::uint32_t step = 0;
  std::uint32_t table = 0;     // forward: where the result goes. Reverse: the neighbours' distribution
  std::uint32_t tape = kNone;  // P(on | neighbours); kNone if this pass does not keep it
  std::vector<std::pair<std::uint32_t, std::uint32_t>> children;  // (step, its `table`)
};

struct TableSchedule {
  std::vector<TableAction> actions;
  std::size_t first_reverse = 0;  // the actions before this give log Z
  std::size_t bytes = 0;
  double work = 0;  // joint states, over all actions
};

struct Slicing {
  std::vector<UnitId> units;
  Plan plan;  // with those units clamped
};

struct WideTables {
  Slicing slicing;
  TableSchedule schedule;

  bool across_ranks = false;  // whether each rank takes only its own slices

  [[nodiscard]] std::size_t slices() const { return std::size_t{1} << slicing.units.size(); }
  [[nodiscard]] double work() const;
};

// Slices until `fits` accepts the plan. Nothing if the work over all slices passes `most_work` first.
std::optional<Slicing> slice_until(const Adjacency& adjacency, const Plan& plan, double most_work,
                                   const std::function<bool(const Plan&)>& fits);

std::optional<WideTables> fit_wide_tables(const Adjacency& adjacency, const Plan& plan, double memory,
                                          double most_work, std::size_t least_slices = 1);

}  // namespace bmc::plan
