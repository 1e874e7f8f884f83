// Highway compiles this file once for each instruction set, and picks one at run time.
#include "runtime/solve/reference/lane_states.hpp"

#include <algorithm>
#include <cmath>
#include <memory>

#include "runtime/model/range.hpp"
#include "runtime/support/random.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/solve/reference/lane_states.cpp"
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#include <hwy/foreach_target.h>  // must come before highway.h

#include "runtime/solve/reference/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace bmc::HWY_NAMESPACE {

// One entry of an array, for all the rows of a pass. It spans several vectors, which share the cost of
// reading the program and hide each other's latency.
struct alignas(sizeof(Vector)) Entry {
  double rows[kPassRows];
};

// Sets each vector of `to` from the same vector of each of `from`.
HWY_INLINE void set(Entry& to, const auto& formula, const auto&... from) {
  for (std::size_t vector = 0; vector < kPassRows / kLanes; ++vector)
    put(to.rows, vector, formula(get(from.rows, vector)...));
}

// In tiles of two by two. Spare lanes repeat the last of the `count` rows.
void into_lanes(const double* rows, std::size_t count, std::size_t width, Entry* HWY_RESTRICT to) {
  using Pair = double __attribute__((vector_size(16), aligned(8), may_alias));
  for (std::size_t lane = 0; lane < kPassRows; lane += 2) {
    const double* upper = rows + (std::min(lane, count - 1) * width);
    const double* lower = rows + (std::min(lane + 1, count - 1) * width);
    const auto tile = [&](std::size_t at) -> Pair& { return *reinterpret_cast<Pair*>(to[at].rows + lane); };
    for (std::size_t at = 0; at + 1 < width; at += 2) {
      const Pair first = *reinterpret_cast<const Pair*>(upper + at);
      const Pair second = *reinterpret_cast<const Pair*>(lower + at);
      tile(at) = Pair{first[0], second[0]};
      tile(at + 1) = Pair{first[1], second[1]};
    }
    if (width % 2 == 1) tile(width - 1) = Pair{upper[width - 1], lower[width - 1]};
  }
}

// Tables hold logarithms, so one pass serves for maxima and for sums.
class StatePass {
 public:
  StatePass(const Network& network, const LaneProgram& program, const StateRows& rows,
            std::vector<double>& scratch)
      : network_(network), program_(program), rows_(rows) {
    const std::size_t units = network.unit_count();
    const std::size_t entries = program.tables.back();
    std::size_t bytes = (network.values.size() + (2 * units) + (2 * entries) + 1) * sizeof(Entry);
    scratch.resize(bytes / sizeof(double));
    void* start = scratch.data();
    terms_ = static_cast<Entry*>(std::align(alignof(Entry), bytes - sizeof(Entry), start, bytes));
    values_ = terms_ + network.values.size();
    hurdles_ = values_ + units;
    results_ = hurdles_ + units;
    leads_ = results_ + entries;
  }

  void run(std::size_t first) {
    const std::size_t units = network_.unit_count();
    const std::size_t terms = network_.values.size();
    const std::size_t count = std::min(kPassRows, rows_.count - first);
    into_lanes(rows_.terms + (first * terms), count, terms, terms_);
    if (rows_.has_clamps) into_lanes(rows_.states + (first * units), count, units, values_);
    const double temperature = rows_.temperature;
    for (std::size_t term = 0; temperature != 1 && term < terms; ++term)
      set(terms_[term], [=](Vector value) HWY_ATTR { return value / all(temperature); }, terms_[term]);

    Entry size{};
    for (std::size_t term = 0; term < terms; ++term) add_magnitude(size, terms_[term]);
    for (std::size_t step = 0; step < program_.plan.steps.size(); ++step) eliminate(step, size);
    if (rows_.seeds != nullptr) draw_hurdles(rows_.seeds + first, count);
    for (std::size_t step = program_.plan.steps.size(); step-- > 0;) choose(step);

    for (std::size_t lane = 0; lane < count; ++lane) {
      double* state = rows_.states + ((first + lane) * units);
      for (std::size_t unit = 0; unit < units; ++unit) state[unit] = values_[unit].rows[lane];
      if (!(size.rows[lane] <= kLargestSize)) std::fill_n(state, units, NAN);
    }
  }

 private:
  static constexpr Entry kZero{};
  static constexpr double kDecisiveLead = 100;

  static HWY_INLINE void add_magnitude(Entry& sum, const Entry& term) {
    set(sum, [](Vector before, Vector value) HWY_ATTR { return before + hn::Abs(value); }, sum, term);
  }

  // The field on the step's unit, for each state of its neighbours. Clamped real inputs add to `size`.
  HWY_INLINE void tabulate_fields(std::size_t step, Entry* fields, Entry& size) const {
    const UnitId unit = program_.plan.steps[step].unit;
    const double off = network_.off_value();
    const Weight& bias = network_.biases[unit];
    set(*fields, [](Vector value) HWY_ATTR { return value; }, bias.fixed() ? kZero : terms_[bias.parameter]);
    for (const Adjacency::Link link : program_.clamped_links[unit]) {
      set(
          *fields,
          [](Vector field, Vector weight, Vector value) HWY_ATTR { return field + (weight * value); },
          *fields, terms_[link.edge], values_[link.unit]);
    }
    if (!program_.clamped_links[unit].empty()) add_magnitude(size, *fields);
    std::size_t half = 1;
    for (const std::uint32_t edge : program_.arm_edges[step]) {
      const Entry& arm = edge == kNone ? kZero : terms_[edge];
      for (std::size_t state = 0; state < half; ++state) {
        set(
            fields[half + state], [](Vector field, Vector weight) HWY_ATTR { return field + weight; },
            fields[state], arm);
        set(
            fields[state], [=](Vector field, Vector weight) HWY_ATTR { return field + (all(off) * weight); },
            fields[state], arm);
      }
      half *= 2;
    }
  }

  // For each state of the neighbours, leaves the result and the lead of on over off.
  HWY_INLINE void eliminate(std::size_t step, Entry& size) const {
    constexpr std::size_t kVectors = kPassRows / kLanes;
    const std::size_t states = program_.tables[step + 1] - program_.tables[step];
    Entry* results = results_ + program_.tables[step];
    Entry* leads = leads_ + program_.tables[step];
    tabulate_fields(step, leads, size);

    const Vector off_value = all(network_.off_value());
    const double* clamps = rows_.has_clamps ? values_[program_.plan.steps[step].unit].rows : nullptr;
    const std::span children(program_.children[step]);
    for (std::size_t state = 0; state < states; ++state) {
      Vector on[kVectors];
      Vector off[kVectors];
      for (std::size_t at = 0; at < kVectors; ++at) {
        on[at] = get(leads[state].rows, at);
        off[at] = off_value * on[at];
      }
      for (const LaneProgram::Child& child : children) {
        const Entry* pair = results_ + child.table + child.entries[state];
        for (std::size_t at = 0; at < kVectors; ++at) {
          off[at] = off[at] + get(pair[0].rows, at);
          on[at] = on[at] + get(pair[1].rows, at);
        }
      }
      for (std::size_t at = 0; at < kVectors; ++at) {
        Vector lead = on[at] - off[at];
        if (clamps != nullptr) {
          lead = hn::IfThenElse(get(clamps, at) == off_value, all(-HUGE_VAL), lead);
          lead = hn::IfThenElse(get(clamps, at) == all(1), all(HUGE_VAL), lead);
        }
        put(results[state].rows, at, hn::IfThenElse(lead > all(0), on[at], off[at]));
        put(leads[state].rows, at, lead);
      }
    }
    if (rows_.seeds != nullptr) add_lesser_states(leads->rows, results->rows, states * kVectors);
  }

  // Turns maxima into logarithms of sums. Each long chain of operations has a loop of its own, so that the
  // processor can overlap its turns.
  static void add_lesser_states(const double* leads, double* results, std::size_t vectors) {
    for (std::size_t first = 0; first < vectors; first += kPassRows / kLanes) {
      Vector odds[kPassRows / kLanes];
      for (std::size_t at = 0; at < std::size(odds); ++at)
        odds[at] = hn::Exp(kTag, hn::Neg(hn::Min(hn::Abs(get(leads, first + at)), all(kDecisiveLead))));
      for (std::size_t at = 0; at < std::size(odds); ++at)
        put(results, first + at, get(results, first + at) + hn::Log(kTag, all(1) + odds[at]));
    }
  }

  // A lead beats logistic noise with just the chance that the unit is on.
  void draw_hurdles(const std::uint64_t* seeds, std::size_t count) const {
    const std::size_t steps = program_.plan.steps.size();
    for (std::size_t lane = 0; lane < count; ++lane) {
      RandomStream random(seeds[lane]);
      for (std::size_t step = 0; step < steps; ++step) hurdles_[step].rows[lane] = random.uniform();
    }
    for (std::size_t step = 0; step < steps; ++step) {
      for (std::size_t at = 0; at * kLanes < count; ++at) {
        const Vector uniform = get(hurdles_[step].rows, at);
        put(hurdles_[step].rows, at, hn::Log(kTag, (uniform + all(0x1p-54)) / (all(1) - uniform)));
      }
    }
  }

  // Halves the step's table of leads by each neighbour's value, until one entry is left.
  HWY_INLINE void choose(std::size_t step) const {
    const Plan& plan = program_.plan;
    const double off = network_.off_value();
    const auto by_value = [](Vector value, Vector if_off, Vector if_on)
                              HWY_ATTR { return hn::IfThenElse(value == all(1), if_on, if_off); };
    const auto by_lead = [=](Vector lead, Vector hurdle)
                             HWY_ATTR { return hn::IfThenElse(lead > hurdle, all(1), all(off)); };
    Entry* leads = leads_ + program_.tables[step];
    const std::span neighbours = plan.neighbours(step);
    for (std::size_t arm = neighbours.size(); arm-- > 0;) {
      const Entry& value = values_[plan.steps[neighbours[arm]].unit];
      for (std::size_t state = 0, half = std::size_t{1} << arm; state < half; ++state)
        set(leads[state], by_value, value, leads[state], leads[half + state]);
    }
    set(values_[plan.steps[step].unit], by_lead, *leads, rows_.seeds != nullptr ? hurdles_[step] : kZero);
  }

  const Network& network_;
  const LaneProgram& program_;
  const StateRows& rows_;
  Entry* terms_;
  Entry* values_;
  Entry* hurdles_;
  Entry* results_;
  Entry* leads_;
};

void find_lane_states(const Network& untied, const LaneProgram& program, const StateRows& rows,
                      std::vector<double>& scratch) {
  StatePass pass(untied, program, rows, scratch);
  for (std::size_t first = 0; first < rows.count; first += kPassRows) pass.run(first);
}

}  // namespace bmc::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bmc {

HWY_EXPORT(find_lane_states);

void find_states_in_lanes(const Network& untied, const LaneProgram& program, const StateRows& rows,
                          std::vector<double>& scratch) {
  HWY_DYNAMIC_DISPATCH(find_lane_states)(untied, program, rows, scratch);
}

}  // namespace bmc
#endif
