// Highway compiles this file once for each instruction set, and picks one at run time.
#include "runtime/solve/reference/lane_passes.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/solve/reference/lane_passes.cpp"
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#include <hwy/foreach_target.h>  // must come before highway.h

#include "runtime/solve/reference/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace bmc::HWY_NAMESPACE {

// Results are scaled to at most 1, so a product only falls, and what underflows is nothing beside these.
constexpr double kLargestField = 300;
constexpr double kLeastMass = 1e-140;

HWY_INLINE void add_product(double* array, std::size_t entry, Vector a, Vector b) {
  put(array, entry, hn::MulAdd(a, b, get(array, entry)));
}

HWY_INLINE Vector field_on(const LaneProgram& program, const LaneBlock& block, UnitId unit) {
  const std::vector<Adjacency::Link>& links = program.clamped_links[unit];
  const auto add = [&](std::size_t link, Vector sum) HWY_ATTR {
    return hn::MulAdd(all(block.terms[links[link].edge]), get(block.values, links[link].unit), sum);
  };
  Vector even = all(block.terms[program.edge_count + unit]);
  Vector odd = all(0);
  for (std::size_t link = 1; link < links.size(); link += 2) {
    even = add(link - 1, even);
    odd = add(link, odd);
  }
  return (links.size() % 2 == 1 ? add(links.size() - 1, even) : even) + odd;
}

// Leaves the step's result in the even entries of its table, and P(on | neighbours) in the odd ones.
HWY_INLINE bool eliminate(const LaneProgram& program, const LaneBlock& block, std::size_t step,
                          Vector& log_z) {
  const UnitId unit = program.plan.steps[step].unit;
  const std::size_t first = program.tables[step];
  const std::size_t states = program.tables[step + 1] - first;
  const Vector field = field_on(program, block, unit);
  if (!hn::AllTrue(kTag, hn::Abs(field) < all(kLargestField))) return false;
  const Vector clamp = get(block.values, unit);
  const Vector odds = hn::IfThenZeroElse(clamp == all(0), hn::Exp(kTag, field));
  const Vector off_allowed = hn::IfThenZeroElse(clamp == all(1), all(1));

  double* table = block.tables + (2 * first * kLanes);
  for (std::size_t state = 0; state < states; ++state) {
    put(table, 2 * state, off_allowed);
    put(table, (2 * state) + 1, odds * all(block.factors[first + state]));
  }
  for (const LaneProgram::Child& child : program.children[step]) {
    const double* result = block.tables + (2 * child.table * kLanes);
    const std::uint16_t* entries = child.entries.data();
    for (std::size_t state = 0; state < states; ++state) {
      const std::size_t entry = 2UL * entries[state];
      put(table, 2 * state, get(table, 2 * state) * get(result, entry));
      put(table, (2 * state) + 1, get(table, (2 * state) + 1) * get(result, entry + 2));
    }
  }
  Vector least = all(1);
  Vector largest = all(0);
  for (std::size_t state = 0; state < states; ++state) {
    const Vector mass = get(table, 2 * state) + get(table, (2 * state) + 1);
    put(table, 2 * state, mass);
    put(table, (2 * state) + 1, get(table, (2 * state) + 1) / mass);
    least = hn::Min(least, mass);
    largest = hn::Max(largest, mass);
  }
  const Vector scale = all(1) / largest;
  if (!hn::AllTrue(kTag, hn::Min(least, least * scale) > all(kLeastMass))) return false;
  for (std::size_t state = 0; state < states; ++state) put(table, 2 * state, get(table, 2 * state) * scale);
  log_z = log_z + hn::Log(kTag, largest);
  return true;
}

// Finds the neighbours' distribution in the even entries of the table, and leaves each child its own.
HWY_INLINE void recover(const LaneProgram& program, const LaneBlock& block, std::size_t step) {
  const std::size_t states = program.tables[step + 1] - program.tables[step];
  const double* table = block.tables + (2 * program.tables[step] * kLanes);
  double* on = block.joint;
  double* off = block.joint + (states * kLanes);
  for (std::size_t state = 0; state < states; ++state) {
    put(on, state, get(table, 2 * state) * get(table, (2 * state) + 1));
    put(off, state, get(table, 2 * state) - get(on, state));
  }
  for (const LaneProgram::Child& child : program.children[step]) {
    double* result = block.tables + (2 * child.table * kLanes);
    const std::uint16_t* entries = child.entries.data();
    for (std::size_t entry = 0; entry <= entries[states - 1] + 1U; ++entry) put(result, 2 * entry, all(0));
    for (std::size_t state = 0; state < states; ++state) {
      const std::size_t entry = 2UL * entries[state];
      put(result, entry, get(result, entry) + get(off, state));
      put(result, entry + 2, get(result, entry + 2) + get(on, state));
    }
  }
  // Summing out the last neighbour each time gives every correlation in one pass over the table.
  for (std::size_t arm = program.arm_edges[step].size(), half = states / 2; arm-- > 0; half /= 2) {
    Vector both_on = all(0);
    for (std::size_t state = 0; state < half; ++state) {
      both_on = both_on + get(on, half + state);
      put(on, state, get(on, state) + get(on, half + state));
    }
    if (const std::uint32_t edge = program.arm_edges[step][arm]; edge != kNone)
      add_product(block.moments, edge, both_on, get(block.weights, 0));
  }
  put(block.values, program.plan.steps[step].unit, get(on, 0));
}

bool pass_over_block(const LaneProgram& program, const LaneBlock& block) {
  Vector log_z = all(0);
  for (const UnitId unit : program.clamped)
    log_z = hn::MulAdd(field_on(program, block, unit), get(block.values, unit), log_z);
  for (std::size_t step = 0; step < program.plan.steps.size(); ++step) {
    if (!eliminate(program, block, step, log_z)) return false;
  }
  put(block.log_z, 0, log_z);
  if (block.moments == nullptr) return true;

  // A root's result has been scaled to 1, which is also its distribution.
  for (std::size_t step = program.plan.steps.size(); step-- > 0;) recover(program, block, step);
  double* moments = block.moments;
  const double* values = block.values;
  for (UnitId unit = 0; unit < program.clamped_links.size(); ++unit) {
    const Vector mean = get(values, unit) * get(block.weights, 0);
    add_product(moments, program.edge_count + unit, mean, all(1));
    for (const Adjacency::Link link : program.clamped_links[unit])
      add_product(moments, link.edge, mean, get(values, link.unit));
  }
  return true;
}

std::size_t count_lanes() {
  return kLanes;
}

}  // namespace bmc::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bmc {

HWY_EXPORT(pass_over_block);
HWY_EXPORT(count_lanes);

std::size_t lane_count() {
  return HWY_DYNAMIC_DISPATCH(count_lanes)();
}

bool pass_over_lanes(const LaneProgram& program, const LaneBlock& block) {
  return HWY_DYNAMIC_DISPATCH(pass_over_block)(program, block);
}

}  // namespace bmc
#endif
