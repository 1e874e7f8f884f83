#include "compiler/query/kept.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "runtime/model/structure.hpp"
#include "runtime/solve/planar/spin_form.hpp"

namespace bmc {
namespace {

using plan::Workload;

constexpr std::size_t kMostKept = 16;

// The number of rows changes the strategy only of a job that takes longer than this.
constexpr double kSecondsOfShortJob = 1;

auto counts_of(const Workload& workload) {
  return std::tie(workload.rows, workload.patterns, workload.rows_with_free_outputs);
}

// The whole description rather than a hash of it, so that two networks are never mistaken for each other.
std::string key_of(const Network& network, const Workload& workload, const EngineOptions& options) {
  std::string key;
  const auto add = [&](auto... numbers) {
    (key.append(reinterpret_cast<const char*>(&numbers), sizeof numbers), ...);
  };
  const auto add_weight = [&](Weight weight) {
    add(weight.parameter, weight.coefficient, weight.value(network.values.data()) == 0);
  };
  add(options.choice, options.max_memory.value_or(0), options.samples, options.schedule,
      options.job.ranks->size(), options.goal.seconds.value_or(0));
  add(workload.asks, workload.missing_outputs, workload.means, workload.per_row_params, workload.single_row,
      workload.only_first_phase, workload.zero_edges, workload.pairs, workload.needs_exact);
  visit_structure(network, add, [&](const auto& array) { add(array.size()); }, add_weight);
  for (const Parameter& parameter : network.parameters) add(parameter.given);
  // The planar solver also counts on the fields that cancel when 0/1 units become spins.
  if (network.coding == Coding::Binary && network.is_ising() &&
      workload.zero_edges != Workload::ZeroEdges::MayChange) {
    std::vector<bool> free(network.unit_count());
    std::transform(network.roles.begin(), network.roles.end(), free.begin(), std::not_fn(is_input));
    for (const bool is_there : planar::possible_links(network, free, false)) add(is_there);
  }
  return key;
}

Prepared carry_out(const Network& network, plan::Strategy strategy, const EngineOptions& options) {
  if (strategy.workload.asks == Workload::Asks::Derivatives)
    return {.built = build_engine(network, strategy, options)};
  auto contractions = strategy.contracted ? make_contractions(strategy.contracted) : nullptr;
  return {.strategy = std::move(strategy), .contractions = std::move(contractions)};
}

}  // namespace

std::shared_ptr<const Prepared> prepare(const Network& network, const Workload& workload,
                                        const EngineOptions& options) {
  if (options.kept != nullptr) return options.kept->lend(network, workload, options);
  return std::make_shared<Prepared>(carry_out(network, admit(network, workload, options), options));
}

double KeptPlans::Entry::exact_seconds_for(const Workload& other) const {
  const auto growth = [&](double Workload::* count) { return other.*count / std::max(1.0, workload.*count); };
  return exact_seconds * std::max({1.0, growth(&Workload::rows), growth(&Workload::patterns),
                                   growth(&Workload::rows_with_free_outputs)});
}

std::list<KeptPlans::Entry>::iterator KeptPlans::find(const std::string& key, const Workload& workload) {
  return std::ranges::find_if(idle_, [&](const Entry& entry) {
    return entry.key == key && (counts_of(entry.workload) == counts_of(workload) ||
                                entry.exact_seconds_for(workload) < kSecondsOfShortJob);
  });
}

double KeptPlans::exact_seconds(const Network& network, const Workload& workload,
                                const EngineOptions& options) {
  const std::string key = key_of(network, workload, options);
  const std::scoped_lock lock(mutex_);
  const auto found = find(key, workload);
  return found == idle_.end() ? HUGE_VAL : found->exact_seconds_for(workload);
}

std::shared_ptr<const Prepared> KeptPlans::lend(const Network& network, const Workload& workload,
                                                const EngineOptions& options) {
  std::string key = key_of(network, workload, options);
  std::list<Entry> taken;
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = find(key, workload); found != idle_.end()) taken.splice(taken.end(), idle_, found);
  }
  if (taken.empty()) {
    Entry& made = taken.emplace_back(Entry{.key = std::move(key), .workload = workload, .network = network});
    EngineOptions recording = options;
    recording.on_note = [&made](const std::string& note) { made.notes.push_back(note); };
    plan::Strategy strategy = admit(made.network, workload, recording);
    made.exact_seconds = strategy.exact() ? strategy.seconds : HUGE_VAL;
    made.prepared = carry_out(made.network, std::move(strategy), options);
  }
  Entry& entry = taken.front();
  if (options.on_note) std::ranges::for_each(entry.notes, options.on_note);
  entry.network.values = network.values;
  entry.network.temperature = network.temperature;
  if (entry.prepared.built.engine) entry.prepared.built.engine->job = options.job;
  return {&entry.prepared, [this, lent = std::move(taken)](const Prepared* /*prepared*/) mutable {
            const std::scoped_lock lock(mutex_);
            idle_.splice(idle_.begin(), lent);
            if (idle_.size() > kMostKept) idle_.pop_back();
          }};
}

}  // namespace bmc
