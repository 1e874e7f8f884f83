#include "compiler/query/conditioned.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/support/error.hpp"

namespace bmc {
namespace {

constexpr double kWorkWorthShowing = 1e7;
constexpr std::size_t kCellsInBatch = std::size_t{1} << 24U;

// The network is left with the edges that were planned for, which may lack some of weight 0.
std::shared_ptr<const Prepared> plan_states(Network& network, plan::Workload::Asks asks, double rows,
                                            const EngineOptions& options) {
  auto prepared = prepare(network,
                          {.asks = asks,
                           .only_first_phase = true,
                           .zero_edges = plan::Workload::ZeroEdges::Ignored,
                           .patterns = rows},
                          options);
  if (const auto& pruning = prepared->strategy.pruning) network.edges = pruning->network.edges;
  return prepared;
}

}  // namespace

Network conditioned_on(const Network& network, std::span<const double> clamps, const EngineOptions& options) {
  if (options.choice == EngineChoice::Decimation) choose_strategy(network, {}, options.budget());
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
                           const EngineOptions& options, plan::Workload::Asks asks, double rows)
    : network_(conditioned_on(network, clamps, options)),
      options_(after_conditioning(options)),
      prepared_(plan_states(network_, asks, rows, options_)),
      adjacency_(network_) {}

void StateQueries::require_range(std::span<const double> clamps, double temperature) const {
  if (!in_range(network_, clamps, network_.values.data(), temperature)) throw_if_failed(BMC_ERROR_RANGE);
}

Query StateQueries::query(std::span<const double> clamps, double temperature) const {
  const plan::Strategy& strategy = prepared_->strategy;
  Query question{network_,
                 adjacency_,
                 strategy.interpreted.value().plan,
                 clamps,
                 network_.values.data(),
                 temperature,
                 strategy.planning.memory,
                 strategy.interpreted->units};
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
      static_cast<std::size_t>(std::min(question.plan.work() * 16, static_cast<double>(kCellsInBatch)));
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
