#include "compiler/query/scan.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "compiler/query/conditioned.hpp"
#include "runtime/solve/reference/query.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/option_names.hpp"

namespace bmc {
namespace {

using Levels = std::map<std::pair<double, double>, double>;  // how many allowed states have each H and M

// Empty unless listing all states takes well under a second.
Levels list_levels(const Network& network, std::span<const double> clamps) {
  constexpr double kMostStates = 0x1p20;
  constexpr double kMostTerms = 3e8;  // over all states
  std::vector<UnitId> free;
  std::vector<double> state(clamps.begin(), clamps.end());
  double states = 1;
  for (UnitId unit = 0; unit < state.size(); ++unit) {
    if (!std::isnan(state[unit])) continue;
    free.push_back(unit);
    state[unit] = network.value_of(unit, 0);
    states *= network.state_counts[unit];
  }
  const auto terms = static_cast<double>(state.size() + network.edges.size() + network.terms.size() +
                                         network.forbidden.size());
  if (states > kMostStates || states * terms > kMostTerms) return {};
  const auto carries = [&](UnitId unit) {
    const std::uint32_t next = (Network::state_of(state[unit]) + 1) % network.state_counts[unit];
    state[unit] = network.value_of(unit, next);
    return next == 0;
  };
  Levels levels;
  do {
    if (network.violated(state.data()) == nullptr)
      ++levels[{network.energy(state.data()), network.magnetization(state.data())}];
  } while (std::ranges::find_if_not(free, carries) != free.end());
  return levels;
}

void add_higher_moments(const Levels& levels, std::span<ThermalPoint> points, const Job& job) {
  const std::vector<Levels::value_type> listed(levels.begin(), levels.end());
  const double least = listed.front().first.first;
  for (ThermalPoint& point : points) {
    job.throw_if_cancelled();
    std::array<long double, 4> sums{};  // of 1, |M|, M^2 and M^4
    for (const auto& [level, count] : listed) {
      const double weight = count * std::exp((least - level.first) / point.temperature);
      const double m = std::abs(level.second);
      for (std::size_t at = 0; const double power : {1.0, m, m * m, m * m * m * m})
        sums.at(at++) += weight * power;
    }
    point.value.abs_m = static_cast<double>(sums[1] / sums[0]);
    point.value.m2 = static_cast<double>(sums[2] / sums[0]);
    point.value.m4 = static_cast<double>(sums[3] / sums[0]);
    point.value.binder = binder_cumulant(point.value.m2, point.value.m4);
  }
}

EngineKind add_log_z(const Network& network, std::span<const double> clamps, std::span<ThermalPoint> points,
                     const EngineOptions& options) {
  const Network conditioned = conditioned_on(network, clamps);
  EngineOptions exactly = after_conditioning(network, options);
  if (exactly.choice == EngineChoice::Auto) exactly.choice = EngineChoice::Exact;
  const auto prepared = prepare(
      conditioned,
      {.single_row = true, .only_first_phase = true, .zero_edges = plan::Workload::ZeroEdges::Ignored},
      exactly);
  const std::vector<double> inputs = clamped_values(clamps);
  const Workspace workspace(*prepared->built.engine);
  bmc_call call = default_call(conditioned, workspace);
  call.inputs = inputs.data();
  for (ThermalPoint& point : points) {
    options.job.throw_if_cancelled();
    call.temperature = point.temperature;
    call.values = &point.value.log_z;
    prepared->built.engine->evaluate(Quantity::LogZ, call);
  }
  return prepared->built.kind;
}

void add_moments(Network network, std::span<const double> clamps, std::span<ThermalPoint> points,
                 bool has_spins, const EngineOptions& options) {
  for (ThermalPoint& point : points) {
    options.job.throw_if_cancelled();
    network.temperature = point.temperature;
    const auto [energy, sum] = StateQueries(network, clamps, options, plan::Workload::Asks::Moments,
                                            static_cast<double>(points.size()))
                                   .moments(clamps)
                                   .value;
    point.value.energy = energy.mean;
    point.value.heat_capacity = energy.variance / point.temperature / point.temperature;
    if (!has_spins) continue;
    point.value.m = sum.mean;
    point.value.m2 = sum.variance + (sum.mean * sum.mean);
  }
}

// Plans the moments, which are the harder part, and tells how long the scan will take.
bool can_be_exact(const Network& network, std::span<const double> clamps, std::size_t count,
                  EngineOptions options) {
  double seconds = 0;
  const auto tell = std::exchange(options.on_estimate, [&](double estimate) { seconds = estimate; });
  const bool exact =
      StateQueries(network, clamps, options, plan::Workload::Asks::Moments, static_cast<double>(count))
          .exact();
  if (!exact) {
    // That counted a small anneal for each temperature, but a scan takes as long as a few whole ones.
    constexpr double kAnneals = 5;
    const auto chains = [&, mixes = gibbs::mixes(network)](std::size_t rows) {
      return static_cast<double>(options.samples > 0 ? options.samples
                                                     : gibbs::default_samples(rows, clamps.size(), mixes));
    };
    seconds *= chains(1) / chains(count) * std::min(1.0, kAnneals / static_cast<double>(count));
  }
  if (tell) tell(seconds);
  return exact;
}

}  // namespace

Scan scan(const Network& network, std::span<const double> clamps, std::span<const double> temperatures,
          EngineOptions options) {
  if (temperatures.empty()) throw UsageError(fmt::format("a scan needs {}", option("temperatures")));
  for (const double end : {std::ranges::min(temperatures), std::ranges::max(temperatures)}) {
    if (!in_range(network, clamps, network.values.data(), end)) throw_if_failed(BMC_ERROR_RANGE);
  }
  KeptPlans kept;
  if (options.kept == nullptr) options.kept = &kept;
  if (!can_be_exact(network, clamps, temperatures.size(), options))
    return {EngineKind::Gibbs,
            gibbs::scan(network, clamps, temperatures, options.schedule, options.effort())};

  const auto note = std::exchange(options.on_note, nullptr);
  options.on_estimate = nullptr;
  options.on_progress = nullptr;
  Scan result;
  for (const double temperature : temperatures) result.points.push_back({temperature});
  const bool has_spins = std::ranges::count(network.state_counts, 2) > 0;
  add_moments(network, clamps, result.points, has_spins, options);
  result.engine = add_log_z(network, clamps, result.points, options);
  if (!has_spins) return result;
  if (const Levels levels = list_levels(network, clamps); !levels.empty()) {
    add_higher_moments(levels, result.points, options.job);
  } else if (note) {
    note(fmt::format("this exact engine gives no {}m4, binder or abs_m; {} samples them",
                     std::isnan(result.points.front().value.m2) ? "m2, " : "", option("engine", "gibbs")));
  }
  return result;
}

void write_scan(Fields& fields, const Scan& result) {
  const auto write = [&](const Thermal& thermal) {
    for (const auto& [name, field] : kThermalFields) fields.number(name, if_known(thermal.*field));
  };
  fields.text("engine", name_of(result.engine));
  fields.flag("exact", result.exact());
  fields.array("points", [&] {
    for (const ThermalPoint& point : result.points) {
      fields.object("", [&] {
        fields.number("temperature", point.temperature);
        write(point.value);
        if (!result.exact()) fields.object("stderr", [&] { write(point.error); });
      });
    }
  });
}

}  // namespace bmc
