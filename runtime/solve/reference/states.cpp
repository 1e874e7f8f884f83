#include "runtime/solve/reference/states.hpp"

#include <algorithm>
#include <numbers>

#include "runtime/solve/reference/eliminator.hpp"
#include "runtime/solve/reference/maxima.hpp"
#include "runtime/support/random.hpp"

namespace bmc {
namespace {

template <typename Arithmetic>
Maximum maximum_in_slice(const Query& query, std::vector<double>* wanted) {
  if (wanted == nullptr) return Eliminator<Arithmetic>(query).total();
  const Plan& plan = query.plan;
  std::vector<double>& best_state = *wanted;
  best_state.assign(query.clamps.begin(), query.clamps.end());
  return Eliminator<Arithmetic>(query).total_and_back(
      [&](std::uint32_t step, const std::vector<std::uint8_t>& takes_on) {
        const Step& own = plan.steps[step];
        const std::size_t entry = entry_in_result(plan, step, [&](std::uint32_t other) {
          return Network::state_of(best_state[plan.steps[other].unit]);
        });
        std::uint32_t state = own.states - 1;
        while (state > 0 && takes_on[(entry * (own.states - 1)) + state - 1] == 0) --state;
        best_state[own.unit] = query.network.value_of(own.unit, state);
      });
}

template <bool kOnGrid>
Maximum trace_back(const SliceSolver& solver, const Query& query, std::vector<double>& best_state) {
  std::size_t best_slice = 0;
  std::optional<Maximum> over_slices;
  if (!query.sliced.empty()) {
    over_slices = total_of_slices<Maxima<kOnGrid>>(
        query, [&](const Query& slice) { return solver.maximum(slice, kOnGrid, nullptr); },
        [&](std::size_t slice, std::uint8_t better) { best_slice = better != 0 ? slice : best_slice; });
  }
  const Maximum best = over_slices.value_or(query.in_slice(
      best_slice, [&](const Query& within) { return solver.maximum(within, kOnGrid, &best_state); }));
  require_some_state(log_of(best));
  return best;
}

}  // namespace

Compensated SliceSolver::log_z(const Query& query) const {
  return Eliminator<LogSums>(query).total();
}

Maximum SliceSolver::maximum(const Query& query, bool on_grid, std::vector<double>* state) const {
  return on_grid ? maximum_in_slice<Maxima<true>>(query, state)
                 : maximum_in_slice<Maxima<false>>(query, state);
}

std::vector<std::uint8_t> SliceSolver::draw(const Query& query, std::size_t count, std::uint64_t seed) const {
  const Plan& plan = query.plan;
  std::vector<std::uint8_t> on(query.network.unit_count() * count);
  std::vector<std::uint64_t> entries(count);
  const Compensated log_z =
      Eliminator<LogSums>(query).total_and_back([&](std::uint32_t step, const std::vector<double>& chances) {
        const std::uint8_t last = plan.steps[step].states - 1;
        std::ranges::fill(entries, 0);
        for (std::uint64_t stride = 1; const std::uint32_t other : plan.neighbours(step)) {
          const std::uint8_t* neighbour = &on[plan.steps[other].unit * count];
          for (std::size_t draw = 0; draw < count; ++draw) entries[draw] += stride * neighbour[draw];
          stride *= plan.steps[other].states;
        }
        RandomStream random(derive_seed(seed, step));
        std::uint8_t* own = &on[plan.steps[step].unit * count];
        for (std::size_t draw = 0; draw < count; ++draw) {
          for (std::uint8_t state = 1; state != last + 1; ++state)
            own[draw] = random.uniform() < chances[(entries[draw] * last) + state - 1] ? state : own[draw];
        }
      });
  require_some_state(log_of(log_z));
  return on;
}

std::vector<std::uint8_t> draw_states(const SliceSolver& solver, const Query& query, std::size_t count,
                                      std::uint64_t seed) {
  if (query.sliced.empty()) return solver.draw(query, count, seed);
  RandomStream random(seed);
  std::vector<std::size_t> slice_of(count);
  const auto log_z_of = [&](const Query& slice) { return solver.log_z(slice); };
  const Compensated log_z = total_of_slices<LogSums>(query, log_z_of, [&](std::size_t slice, double chance) {
    for (std::size_t& chosen : slice_of) chosen = random.uniform() < chance ? slice : chosen;
  });
  require_some_state(log_of(log_z));
  std::map<std::size_t, std::vector<std::size_t>> draws_of;
  for (std::size_t draw = 0; draw < count; ++draw) draws_of[slice_of[draw]].push_back(draw);

  std::vector<std::uint8_t> on(query.network.unit_count() * count);
  for (const auto& entry : draws_of) {
    const std::size_t slice = entry.first;
    const std::vector<std::size_t>& draws = entry.second;
    const auto part = query.in_slice(slice, [&](const Query& within) {
      return solver.draw(within, draws.size(), derive_seed(seed, slice));
    });
    for (std::size_t index = 0; index < draws.size(); ++index) {
      for (const Step& step : query.plan.steps)
        on[(step.unit * count) + draws[index]] = part[(step.unit * draws.size()) + index];
      query.for_sliced_states(
          slice, [&](UnitId unit, std::uint32_t state) { on[(unit * count) + draws[index]] = state; });
    }
  }
  return on;
}

Maximum maximum_of_slices(const SliceSolver& solver, const Query& query, bool on_grid,
                          std::vector<double>& state) {
  return on_grid ? trace_back<true>(solver, query, state) : trace_back<false>(solver, query, state);
}

std::vector<double> ground_state(const SliceSolver& solver, const Query& query) {
  std::vector<double> state;
  trace_back<false>(solver, query, state);
  return state;
}

GroundState counted_ground_state(const SliceSolver& solver, const Query& query) {
  GroundState result;
  const Maximum best = trace_back<true>(solver, query, result.state);
  result.log_count = std::log(best.count) + (std::numbers::ln2 * Maximum::kCountStep * best.count_steps);
  if (best.count_steps == 0 && best.count < 0x1p53) result.count = static_cast<std::uint64_t>(best.count);
  return result;
}

}  // namespace bmc
