#include "runtime/solve/reference/interpreter.hpp"

#include <algorithm>

#include <cmath>

#include "runtime/model/energy_grid.hpp"
#include "runtime/solve/reference/lowest_states.hpp"
#include "runtime/solve/reference/moments.hpp"
#include "runtime/solve/reference/states.hpp"
#include "runtime/support/random.hpp"

namespace bmc {

Query Interpreter::query(Clamps clamps, double temperature, const Job& job) const {
  constexpr double kWorkWorthShowing = 1e7;
  Query question{network_, adjacency_, plan_, clamps, network_.values.data(), temperature, memory_, sliced_};
  const double work = plan_.work() * static_cast<double>(question.slice_count());
  // Each further pass, to recompute or for more samples, counts up again.
  question.on_step = [this, job, work, done = std::make_shared<double>()](std::size_t states) {
    job.throw_if_cancelled();
    if (on_progress && work > kWorkWorthShowing)
      on_progress(std::fmod(*done += static_cast<double>(states), work) / work);
  };
  question.job = job;
  return question;
}

double Interpreter::draw(Clamps clamps, std::size_t count, const Effort& effort,
                         const Consume& consume) const {
  constexpr std::size_t kCellsInBatch = std::size_t{1} << 24U;
  const Query question = query(clamps, network_.temperature, effort.job);
  // Each batch runs the forward pass again, so a cheap one can afford batches that stay in the cache.
  const auto worth =
      static_cast<std::size_t>(std::min(plan_.work() * 16, static_cast<double>(kCellsInBatch)));
  const std::size_t batch =
      std::max<std::size_t>(16, std::max(worth, kCellsInBatch / 64) / network_.unit_count());
  std::vector<double> state(clamps.begin(), clamps.end());
  for (std::size_t first = 0; first < count; first += batch) {
    const std::size_t size = std::min(batch, count - first);
    const std::vector<std::uint8_t> on =
        draw_states(*slices, question, size, derive_seed(effort.seed, first));

    for (std::size_t draw = 0; draw < size; ++draw) {
      for (UnitId unit = 0; unit < state.size(); ++unit) {
        if (std::isnan(clamps[unit])) state[unit] = network_.value_of(unit, on[(unit * size) + draw]);
      }
      consume(state);
    }
  }
  return static_cast<double>(count);
}

GroundState Interpreter::least_energy(Clamps clamps, const Effort& effort) const {
  const std::optional<double> spacing = energy_grid(network_, clamps);
  if (spacing && in_range(network_, clamps, network_.values.data(), *spacing))
    return counted_ground_state(*slices, query(clamps, *spacing, effort.job));
  return {ground_state(*slices, query(clamps, 1, effort.job))};
}

std::vector<StateWithEnergy> Interpreter::lowest_states(Clamps clamps, std::size_t count,
                                                        const Effort& effort) const {
  return bmc::lowest_states(query(clamps, 1, effort.job), count);
}

MomentsWithErrors Interpreter::moments(Clamps clamps, const Effort& effort) const {
  return {exact_moments(*slices, query(clamps, network_.temperature, effort.job))};
}

}  // namespace bmc
