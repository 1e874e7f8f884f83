// Fits a plan's table steps into a memory budget as contractions. Where checkpoints are not enough it slices:
// the network is solved once for each state of a few units.
#pragma once

#include <functional>

#include "compiler/plan/checkpoints.hpp"

namespace bmc::plan {

struct Slicing {
  std::vector<UnitId> units;
  Plan plan;  // with those units clamped
  double slices = 1;

  [[nodiscard]] double work() const { return slices * plan.work(); }
};

struct WideTables {
  Slicing slicing;
  Fusion fusion;
  Schedule schedule;
  unsigned parts = 0;
  // Where no free unit has a field, the slices also clamp this one off, and so sum half of Z.
  UnitId mirrored = kNone;

  bool across_ranks = false;  // whether each rank takes only its own slices

  [[nodiscard]] std::size_t slices() const { return static_cast<std::size_t>(slicing.slices); }
  [[nodiscard]] double work() const { return slicing.work(); }

  // Each part of the entries has a plane of its own.
  [[nodiscard]] std::size_t plane_bytes() const { return schedule.lines * kLineBytes; }
  [[nodiscard]] std::size_t bytes() const { return parts * plane_bytes(); }
};

// Slices until `fits` accepts it. Nothing if the work over all slices passes `most_work` first.
std::optional<Slicing> slice_until(const Adjacency& adjacency, const Plan& plan, double most_work,
                                   const std::function<bool(const Slicing&)>& fits);

// The plan must have a table step. If all its steps are such, so are those of the slices.
std::optional<WideTables> fit_wide_tables(const Adjacency& adjacency, const Plan& plan,
                                          const ContractionLimits& limits, double most_work,
                                          std::size_t least_slices = 1);

}  // namespace bmc::plan
