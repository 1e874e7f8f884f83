// Highway compiles this file once for each instruction set, and picks one at run time.
#include "runtime/solve/reference/lane_passes.hpp"

#include <array>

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

HWY_INLINE Vector field_on(const LaneProgram& program, const LaneBlock& block, UnitId slot) {
  const std::vector<Adjacency::Link>& links = program.clamped_links[slot];
  const auto add = [&](std::size_t link, Vector sum) HWY_ATTR {
    return hn::MulAdd(all(block.terms[links[link].edge]), get(block.values, links[link].unit), sum);
  };
  Vector even = all(block.terms[program.edge_count + slot]);
  Vector odd = all(0);
  for (std::size_t link = 1; link < links.size(); link += 2) {
    even = add(link - 1, even);
    odd = add(link, odd);
  }
  return (links.size() % 2 == 1 ? add(links.size() - 1, even) : even) + odd;
}

// A step's table has the states of its unit side by side. kStates is their number, and kAll that of every
// step's; 0 stands for any.
template <std::size_t kKnown>
HWY_INLINE std::uint32_t states_at(const LaneProgram& program, std::size_t step) {
  return kKnown > 0 ? kKnown : program.plan.steps[step].states;
}

HWY_INLINE UnitId slot_at(const LaneProgram& program, std::size_t step) {
  return program.first_slot[program.plan.steps[step].unit];
}

// The product of the steps' scales. A logarithm is taken only when it leaves its range.
struct Scales {
  Vector log_sum;
  Vector product;

  HWY_INLINE void multiply(Vector scale) {
    const Vector both = product * scale;
    const bool in_range = hn::AllTrue(kTag, hn::And(both > all(kLeastMass), both < all(1 / kLeastMass)));
    if (!in_range) log_sum = log_sum + hn::Log(kTag, product) + hn::Log(kTag, scale);
    product = in_range ? both : all(1);
  }
};

// Leaves the step's result in the place of the first state, and P(state | neighbours) in that of each other.
template <std::size_t kStates, std::size_t kAll>
HWY_INLINE bool eliminate(const LaneProgram& program, const LaneBlock& block, std::size_t step,
                          Scales& scales) {
  using Entries = std::array<Vector, (kStates > 0 ? kStates : kMaxStates)>;
  const std::size_t own = states_at<kStates>(program, step);
  const UnitId slot = slot_at(program, step);
  const std::size_t states = program.tables[step + 1] - program.tables[step];
  Entries odds;  // filled next
  odds[0] = all(1);
  for (std::size_t k = 1; k < own; ++k) {
    const Vector field = field_on(program, block, slot + k - 1);
    if (!hn::AllTrue(kTag, hn::Abs(field) < all(kLargestField))) return false;
    const Vector clamp = get(block.values, slot + k - 1);
    odds[k] = hn::IfThenZeroElse(clamp == all(0), hn::Exp(kTag, field));
    odds[0] = hn::IfThenZeroElse(clamp == all(1), odds[0]);
  }

  // One sweep for each child. The first also brings in the step's own weights, and the last sums.
  double* table = block.tables + (program.joints[step] * kLanes);
  Vector least = all(1);
  Vector largest = all(0);
  const auto sweep = [&](auto is_first, auto is_last, const auto& message) HWY_ATTR {
    const double* factor = block.factors + (program.joints[step] - program.tables[step]);
    for (std::size_t state = 0, at = 0; state < states; ++state, at += own) {
      Entries entries;  // filled next
      for (std::size_t k = 0; k < own; ++k) {
        const Vector before = !is_first ? get(table, at + k) : k == 0 ? odds[0] : odds[k] * all(*factor++);
        entries[k] = before * message(state, k);
      }
      if (is_last) {
        for (std::size_t k = 1; k < own; ++k) entries[0] = entries[0] + entries[k];
        const Vector share = (kStates == 2 ? entries[1] : all(1)) / entries[0];
        for (std::size_t k = 1; k < own; ++k) entries[k] = kStates == 2 ? share : entries[k] * share;
        least = hn::Min(least, entries[0]);
        largest = hn::Max(largest, entries[0]);
      }
      for (std::size_t k = 0; k < own; ++k) put(table, at + k, entries[k]);
    }
  };
  const auto message_of = [&](const LaneProgram::Child& child) HWY_ATTR {
    return [result = block.tables + (program.joints[child.step] * kLanes), entries = child.entries.data(),
            stride = states_at<kAll>(program, child.step),
            scale = get(block.scales, child.step)](std::size_t state, std::size_t k)
               HWY_ATTR { return get(result, stride * (entries[state] + k)) * scale; };
  };
  constexpr std::true_type kYes;
  constexpr std::false_type kNo;
  const std::span children = program.children[step];
  if (children.empty()) {
    sweep(kYes, kYes, [](std::size_t /*state*/, std::size_t /*k*/) HWY_ATTR { return all(1); });
  } else if (children.size() == 1) {
    sweep(kYes, kYes, message_of(children.front()));
  } else {
    sweep(kYes, kNo, message_of(children.front()));
    for (const LaneProgram::Child& child : children.subspan(1, children.size() - 2))
      sweep(kNo, kNo, message_of(child));
    sweep(kNo, kYes, message_of(children.back()));
  }
  const Vector scale = all(1) / largest;
  put(block.scales, step, scale);
  if (program.plan.parent(step) == kNone) put(table, 0, all(1));  // its distribution, for the way back
  scales.multiply(largest);
  return hn::AllTrue(kTag, hn::Min(least, least * scale) > all(kLeastMass));
}

// Summing out the last neighbour each time gives all of one slot's correlations in one pass over its chances,
// and then its mean.
template <std::size_t kAll>
HWY_INLINE Vector sum_out_arms(const LaneProgram& program, const LaneBlock& block, std::size_t step,
                               std::size_t own_slot, double* chances) {
  const std::size_t own_slots = states_at<kAll>(program, step) - 1;
  const std::span neighbours = program.plan.neighbours(step);
  std::size_t edge = program.arm_edges[step].size() + own_slot;
  std::size_t size = program.tables[step + 1] - program.tables[step];
  for (std::size_t arm = neighbours.size(); arm-- > 0;) {
    const std::uint32_t count = states_at<kAll>(program, neighbours[arm]);
    size = static_cast<std::uint32_t>(size) / count;
    for (std::size_t k = count - 1; k > 0; --k) {
      Vector both_on = all(0);
      for (std::size_t state = 0; state < size; ++state) {
        const Vector chance = get(chances, (k * size) + state);
        both_on = both_on + chance;
        put(chances, state, get(chances, state) + chance);
      }
      if (const std::uint32_t term = program.arm_edges[step][edge -= own_slots]; term != kNone)
        add_product(block.moments, term, both_on, get(block.weights, 0));
    }
  }
  return get(chances, 0);
}

// Finds the neighbours' distribution in the place of the step's result, and leaves each child its own.
template <std::size_t kStates, std::size_t kAll>
HWY_INLINE void recover(const LaneProgram& program, const LaneBlock& block, std::size_t step) {
  const std::size_t own = states_at<kStates>(program, step);
  const std::size_t states = program.tables[step + 1] - program.tables[step];
  const double* table = block.tables + (program.joints[step] * kLanes);
  double* joint = block.joint;  // [own state but the first][neighbours' state]
  const auto sweep = [&](auto is_first, const auto& hand_down) HWY_ATTR {
    for (std::size_t state = 0; state < states; ++state) {
      const Vector whole = get(table, own * state);
      Vector rest = whole;
      for (std::size_t k = 1; k < own; ++k) {
        const Vector chance = whole * get(table, (own * state) + k);
        if (is_first) put(joint, ((k - 1) * states) + state, chance);
        hand_down(state, k, chance);
        rest = rest - chance;
      }
      hand_down(state, 0, rest);
    }
  };
  const auto to = [&](const LaneProgram::Child& child) HWY_ATTR {
    double* result = block.tables + (program.joints[child.step] * kLanes);
    const std::size_t stride = states_at<kAll>(program, child.step);
    const std::uint32_t* entries = child.entries.data();
    for (std::size_t entry = 0; entry < entries[states - 1] + own; ++entry)
      put(result, stride * entry, all(0));
    return [=](std::size_t state, std::size_t k, Vector chance) HWY_ATTR {
      const std::size_t entry = stride * (entries[state] + k);
      put(result, entry, get(result, entry) + chance);
    };
  };
  const std::span children = program.children[step];
  if (children.empty())
    sweep(std::true_type(), [](std::size_t /*state*/, std::size_t /*k*/, Vector /*chance*/) HWY_ATTR {});
  for (const LaneProgram::Child& child : children)
    &child == children.data() ? sweep(std::true_type(), to(child)) : sweep(std::false_type(), to(child));
  const UnitId slot = slot_at(program, step);
  for (std::size_t k = 1; k < own; ++k)
    put(block.values, slot + k - 1,
        sum_out_arms<kAll>(program, block, step, k - 1, joint + ((k - 1) * states * kLanes)));
}

template <std::size_t kAll>
bool sum_over(const LaneProgram& program, const LaneBlock& block) {
  Scales scales{all(0), all(1)};
  for (const UnitId slot : program.clamped)
    scales.log_sum = hn::MulAdd(field_on(program, block, slot), get(block.values, slot), scales.log_sum);
  for (std::size_t step = 0; step < program.plan.steps.size(); ++step) {
    const bool in_range = states_at<kAll>(program, step) == 2
                              ? eliminate<2, kAll>(program, block, step, scales)
                              : eliminate<0, kAll>(program, block, step, scales);
    if (!in_range) return false;
  }
  put(block.log_z, 0, scales.log_sum + hn::Log(kTag, scales.product));
  return true;
}

template <std::size_t kAll>
void recover_all(const LaneProgram& program, const LaneBlock& block) {
  for (std::size_t step = program.plan.steps.size(); step-- > 0;) {
    if (states_at<kAll>(program, step) == 2) {
      recover<2, kAll>(program, block, step);
    } else {
      recover<0, kAll>(program, block, step);
    }
  }
  double* moments = block.moments;
  const double* values = block.values;
  for (UnitId slot = 0; slot < program.clamped_links.size(); ++slot) {
    const Vector mean = get(values, slot) * get(block.weights, 0);
    add_product(moments, program.edge_count + slot, mean, all(1));
    for (const Adjacency::Link link : program.clamped_links[slot])
      add_product(moments, link.edge, mean, get(values, link.unit));
  }
}

bool sum_block(const LaneProgram& program, const LaneBlock& block) {
  return program.is_two_state ? sum_over<2>(program, block) : sum_over<0>(program, block);
}

void recover_block(const LaneProgram& program, const LaneBlock& block) {
  program.is_two_state ? recover_all<2>(program, block) : recover_all<0>(program, block);
}

std::size_t count_lanes() {
  return kLanes;
}

}  // namespace bmc::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bmc {

HWY_EXPORT(sum_block);
HWY_EXPORT(recover_block);
HWY_EXPORT(count_lanes);

std::size_t lane_count() {
  return HWY_DYNAMIC_DISPATCH(count_lanes)();
}

bool sum_over_lanes(const LaneProgram& program, const LaneBlock& block) {
  return HWY_DYNAMIC_DISPATCH(sum_block)(program, block);
}

void recover_lanes(const LaneProgram& program, const LaneBlock& block) {
  HWY_DYNAMIC_DISPATCH(recover_block)(program, block);
}

}  // namespace bmc
#endif
