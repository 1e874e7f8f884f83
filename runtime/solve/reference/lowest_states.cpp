// Going back through the steps, the tables tell exactly the least energy that a partial state can reach.
// The best K states therefore extend the best K partial states at every step, and one pass finds them all.
#include "runtime/solve/reference/lowest_states.hpp"

#include <algorithm>

#include "runtime/solve/reference/eliminator.hpp"

namespace bmc {
namespace {

// The largest exponent. The choice is by how much on leads off.
struct Leads : LogSums {
  static Entry add(const Entry& off, const Entry& on, Choice& lead) {
    lead = on.minus(off);
    return lead > 0 ? on : off;
  }
};

struct PartialState {
  double shortfall = 0;              // of its best completion, from the best of all states
  std::vector<std::uint8_t> states;  // by step
};

// The first `sorted` items are in order already, and win ties.
template <typename Item>
void keep_least(std::vector<Item>& items, std::size_t sorted, std::size_t count, double Item::* key) {
  const auto middle = items.begin() + static_cast<std::ptrdiff_t>(sorted);
  std::ranges::stable_sort(middle, items.end(), {}, key);
  std::ranges::inplace_merge(items, middle, {}, key);
  items.resize(std::min(items.size(), count));
}

// How far each of a unit's states falls short of its best, which is returned. Each lead is over the best of
// the states before.
std::uint8_t gaps_from(std::span<const double> leads, std::vector<double>& gaps) {
  std::uint8_t best = 0;
  gaps.assign(1, 0);
  for (const double lead : leads) {
    if (lead > 0) best = gaps.size();
    for (double& gap : gaps) gap += std::max(lead, 0.0);
    gaps.push_back(std::max(-lead, 0.0));
  }
  return best;
}

std::vector<PartialState> best_within_slice(const Query& query, std::size_t count) {
  const Plan& plan = query.plan;
  std::vector<PartialState> kept{{.states = std::vector<std::uint8_t>(plan.steps.size())}};
  std::vector<double> gaps;
  const Compensated best =
      Eliminator<Leads>(query).total_and_back([&](std::uint32_t step, const std::vector<double>& leads) {
        if (query.on_step) query.on_step(0);
        const std::size_t before = kept.size();
        const double worst = before < count ? -kLeastLogWeight : kept.back().shortfall;
        const std::size_t choices = plan.steps[step].states - 1;
        for (std::size_t index = 0; index < before; ++index) {
          const std::size_t entry =
              entry_in_result(plan, step, [&](std::uint32_t other) { return kept[index].states[other]; });
          kept[index].states[step] = gaps_from(std::span(leads).subspan(entry * choices, choices), gaps);
          for (std::size_t state = 0; state < gaps.size(); ++state) {
            const double shortfall = kept[index].shortfall + gaps[state];
            if (state == kept[index].states[step] || shortfall >= worst) continue;
            kept.push_back({shortfall, kept[index].states});
            kept.back().states[step] = state;
          }
        }
        keep_least(kept, before, count, &PartialState::shortfall);
      });
  if (log_of(best) < kLeastLogWeight) kept.clear();
  return kept;
}

}  // namespace

std::vector<StateWithEnergy> lowest_states(const Query& query, std::size_t count) {
  std::vector<StateWithEnergy> lowest;
  for (std::size_t slice = 0; slice < query.slice_count(); ++slice) {
    const std::size_t before = lowest.size();
    query.in_slice(slice, [&](const Query& within) {
      for (const PartialState& found : best_within_slice(within, count)) {
        std::vector<double> state(within.clamps.begin(), within.clamps.end());
        for (std::size_t step = 0; step < found.states.size(); ++step) {
          const UnitId unit = query.plan.steps[step].unit;
          state[unit] = query.network.value_of(unit, found.states[step]);
        }
        lowest.push_back({query.network.energy(state.data()), std::move(state)});
      }
    });
    keep_least(lowest, before, count, &StateWithEnergy::energy);
  }
  return lowest;
}

}  // namespace bmc
