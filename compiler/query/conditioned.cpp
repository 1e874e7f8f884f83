#include "compiler/query/conditioned.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/support/error.hpp"

namespace bmc {
namespace {

constexpr double kInterpreterSlowdown = 20;  // beside compiled tables, for one joint state
constexpr double kLargestEntry = 56;         // bytes, over the interpreter's arithmetics
constexpr double kWorkWorthShowing = 1e7;
constexpr std::size_t kCellsInBatch = std::size_t{1} << 24U;

// The interpreter gives half its memory to the tape. The other half holds the waiting results, once more for
// each time that the tape must be halved.
bool interpreter_fits(const Plan& plan, double memory, bool with_tape) {
  std::vector<double> consumed(plan.steps.size());
  double waiting = 0;
  double peak = 0;
  for (std::size_t step = 0; step < plan.steps.size(); ++step) {
    const double bytes = std::ldexp(kLargestEntry, static_cast<int>(plan.steps[step].width));
    peak = std::max(peak, waiting += bytes);
    waiting -= consumed[step];
    if (const std::uint32_t parent = plan.parent(step); parent != kNone) {
      consumed[parent] += bytes;
    } else {
      waiting -= bytes;
    }
  }
  if (!with_tape) return peak <= memory;
  const double halvings = std::max(0.0, std::ceil(std::log2(plan.work() * sizeof(double) / memory)));
  return peak * (1 + (halvings / 3)) <= memory / 2;  // entries with a tape are under a third of the largest
}

}  // namespace

Network conditioned_on(const Network& network, std::span<const double> clamps, const EngineOptions& options) {
  if (options.choice == EngineChoice::Decimation) plan_network(network, options);
  std::vector<bool> clamped(clamps.size());
  std::transform(clamps.begin(), clamps.end(), clamped.begin(),
                 [](double value) { return !std::isnan(value); });
  return with_inputs(network, clamped);
}

EngineOptions after_conditioning(EngineOptions options) {
  if (options.choice == EngineChoice::Decimation) options.choice = EngineChoice::Exact;
  return options;
}

StateQueries::StateQueries(const Network& network, std::span<const double> clamps,
                           const EngineOptions& options, Asked asked)
    : network_(conditioned_on(network, clamps, options)),
      adjacency_(network_),
      options_(after_conditioning(options)) {
  plan::PlanOptions planning = options_.planning(network_);
  planning.ranks = 1;  // the interpreter does its own slicing
  std::vector<plan::Phase> phases = plan_network(network_, options_, planning);
  if (const std::optional<plan::FittedPlan>& plan = phases.front().plan) {
    slicing_ = plan::slice_until(adjacency_, *plan, planning.most_work / kInterpreterSlowdown,
                                 [&](const Plan& sliced) {
                                   return interpreter_fits(sliced, planning.memory, asked != Asked::Moments);
                                 });
  }
  if (!slicing_) phases.front().plan.reset();
  admit_sampling(network_, phases, options_, kInterpreterSlowdown);
  engine_ = phases.front().engine();
}

void StateQueries::require_range(std::span<const double> clamps, double temperature) const {
  if (!in_range(network_, clamps, network_.values.data(), temperature)) throw_if_failed(BMC_ERROR_RANGE);
}

Query StateQueries::query(std::span<const double> clamps, double temperature) const {
  Query question{network_,
                 adjacency_,
                 slicing_.value().plan,
                 clamps,
                 network_.values.data(),
                 temperature,
                 options_.memory_for_tables(network_),
                 slicing_->units};
  const double work = question.plan.work() * static_cast<double>(question.slice_count());
  // Each further pass, to recompute or for more samples, counts up again.
  question.on_step = [this, work, done = std::make_shared<double>()](std::size_t states) {
    options_.job.throw_if_cancelled();
    if (options_.on_progress && work > kWorkWorthShowing)
      options_.on_progress(std::fmod(*done += static_cast<double>(states), work) / work);
  };
  return question;
}

void StateQueries::sample(std::span<const double> clamps, std::size_t count,
                          const std::function<void(const std::vector<double>&)>& consume) const {
  require_range(clamps, network_.temperature);
  if (!exact()) {
    const double effective =
        gibbs::draw_states(network_, clamps, options_.method(), options_.effort(), count, consume);
    if (options_.on_note) {
      options_.on_note(fmt::format(
          "these states come from annealed populations; the effective sample size is about {:.0f} of {}",
          effective, count));
    }
    return;
  }
  const Query question = query(clamps, network_.temperature);
  // Each batch runs the forward sweep again, so a cheap one can afford batches that stay in the cache.
  const auto worth =
      static_cast<std::size_t>(std::min(slicing_->plan.work() * 16, static_cast<double>(kCellsInBatch)));
  const std::size_t batch =
      std::max<std::size_t>(16, std::max(worth, kCellsInBatch / 64) / network_.unit_count());
  std::vector<double> state(clamps.begin(), clamps.end());
  for (std::size_t first = 0; first < count; first += batch) {
    const std::size_t size = std::min(batch, count - first);
    const std::vector<std::uint8_t> on = draw_states(question, size, derive_seed(options_.seed, first));
    const std::array values{network_.off_value(), 1.0};
    for (std::size_t draw = 0; draw < size; ++draw) {
      for (UnitId unit = 0; unit < state.size(); ++unit) {
        if (std::isnan(clamps[unit])) state[unit] = values[on[(unit * size) + draw]];
      }
      consume(state);
    }
  }
}

LeastEnergy StateQueries::least_energy(std::span<const double> clamps) const {
  require_range(clamps, 1);
  GroundState found = exact() ? ground_state(query(clamps, 1))
                              : GroundState{gibbs::low_energy_state(network_, clamps, options_.effort())};
  const double energy = network_.energy(found.state.data());
  return {std::move(found), energy};
}

gibbs::SampledMoments StateQueries::moments(std::span<const double> clamps) const {
  require_range(clamps, network_.temperature);
  if (exact()) return {exact_moments(query(clamps, network_.temperature))};
  return gibbs::sampled_moments(network_, clamps, options_.method(), options_.effort());
}

}  // namespace bmc
