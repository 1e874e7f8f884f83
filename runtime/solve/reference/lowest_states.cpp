// Going back through the steps, the tables tell exactly the least energy that a partial state can reach.
// The best K states therefore extend the best K partial states at every step, and one pass finds them all.
#include "runtime/solve/reference/lowest_states.hpp"

#include <algorithm>

#include "runtime/solve/reference/eliminator.hpp"

namespace bmc {
namespace {

// The largest exponent. The choice is by how much on leads off.
struct Leads {
  using Entry = Compensated;
  using Choice = double;

  static Entry term(Compensated exponent, double /*sum_of_units*/) { return exponent; }
  static void multiply(Entry& product, const Entry& factor) { product += factor; }
  static Entry add(const Entry& off, const Entry& on, Choice& lead) {
    lead = on.minus(off);
    return lead > 0 ? on : off;
  }
};

struct PartialState {
  double shortfall = 0;  // of its best completion, from the best of all states
  std::vector<bool> on;  // by step
};

// The first `sorted` items are in order already, and win ties.
template <typename Item>
void keep_least(std::vector<Item>& items, std::size_t sorted, std::size_t count, double Item::* key) {
  const auto middle = items.begin() + static_cast<std::ptrdiff_t>(sorted);
  std::ranges::stable_sort(middle, items.end(), {}, key);
  std::ranges::inplace_merge(items, middle, {}, key);
  items.resize(std::min(items.size(), count));
}

std::vector<PartialState> best_within_slice(const Query& query, std::size_t count) {
  const Plan& plan = query.plan;
  std::vector<PartialState> kept{{.on = std::vector<bool>(plan.steps.size())}};
  Eliminator<Leads>(query).total_and_back([&](std::uint32_t step, const std::vector<double>& leads) {
    if (query.on_step) query.on_step(0);
    const std::size_t before = kept.size();
    const double worst = before < count ? INFINITY : kept.back().shortfall;
    const bool is_free = std::isnan(query.clamps[plan.steps[step].unit]);
    for (std::size_t index = 0; index < before; ++index) {
      std::uint64_t neighbours = 0;
      for (std::size_t arm = 0; arm < plan.steps[step].width; ++arm) {
        if (kept[index].on[plan.neighbours(step)[arm]]) neighbours |= std::uint64_t{1} << arm;
      }
      kept[index].on[step] = leads[neighbours] > 0;
      const double shortfall = kept[index].shortfall + std::abs(leads[neighbours]);
      if (!is_free || shortfall >= worst) continue;
      kept.push_back({shortfall, kept[index].on});
      kept.back().on[step].flip();
    }
    keep_least(kept, before, count, &PartialState::shortfall);
  });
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
        for (std::size_t step = 0; step < found.on.size(); ++step)
          state[query.plan.steps[step].unit] = found.on[step] ? 1 : query.network.off_value();
        lowest.push_back({query.network.energy(state.data()), std::move(state)});
      }
    });
    keep_least(lowest, before, count, &StateWithEnergy::energy);
  }
  return lowest;
}

}  // namespace bmc
