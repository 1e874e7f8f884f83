#include "compiler/query/kept.hpp"

#include <algorithm>

namespace bmc {
namespace {

constexpr std::size_t kMostKept = 16;

// The whole description rather than a hash of it, so that two networks are never mistaken for each other.
std::string key_of(std::string_view use, const Network& network, const EngineOptions& options) {
  std::string key;
  const auto add = [&](auto... numbers) {
    (key.append(reinterpret_cast<const char*>(&numbers), sizeof numbers), ...);
  };
  const auto add_weight = [&](Weight weight) {
    add(weight.parameter, weight.coefficient, weight.value(network.values.data()) == 0);
  };
  add(options.choice, options.max_memory.value_or(0), options.samples, options.schedule,
      options.job.ranks->size());
  add(network.coding, network.objective, network.offset, network.values.size(), network.unit_count(),
      network.edges.size());
  for (const Role role : network.roles) add(role);
  for (const Parameter& parameter : network.parameters) add(parameter.given);
  std::ranges::for_each(network.biases, add_weight);
  for (const Edge& edge : network.edges) {
    add(edge.a, edge.b);
    add_weight(edge.weight);
  }
  return key.append(use);
}

// An engine may refer to its network, and the caller's may be gone before the next query.
struct EngineWithNetwork {
  Network network;
  BuiltEngine built;
};

}  // namespace

std::shared_ptr<void> KeptPlans::borrow(std::string_view use, const Network& network,
                                        const EngineOptions& options, const Make& make) {
  std::string key = key_of(use, network, options);
  std::list<Entry> taken;
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = std::ranges::find(idle_, key, &Entry::key); found != idle_.end())
      taken.splice(taken.end(), idle_, found);
  }
  if (taken.empty()) {
    if (!make) return nullptr;
    Entry& entry = taken.emplace_back(std::move(key));
    EngineOptions recording = options;
    recording.on_note = [&entry](const std::string& note) { entry.notes.push_back(note); };
    entry.thing = make(recording);
  }
  if (make && options.on_note) std::ranges::for_each(taken.front().notes, options.on_note);
  void* thing = taken.front().thing.get();
  return {thing, [this, lent = std::move(taken)](void* /*thing*/) mutable {
            const std::scoped_lock lock(mutex_);
            idle_.splice(idle_.begin(), lent);
            if (idle_.size() > kMostKept) idle_.pop_back();
          }};
}

std::shared_ptr<const BuiltEngine> engine_for(std::string_view use, const Network& network,
                                              const EngineOptions& options, const BuildEngine& build) {
  if (options.kept == nullptr)
    return build ? std::make_shared<BuiltEngine>(build(network, options)) : nullptr;
  const auto make = [&](const EngineOptions& recording) {
    auto made = std::make_shared<EngineWithNetwork>(network);
    made->built = build(made->network, recording);
    return made;
  };
  const auto lent = std::static_pointer_cast<EngineWithNetwork>(
      options.kept->borrow(use, network, options, build ? KeptPlans::Make(make) : nullptr));
  if (!lent) return nullptr;
  lent->network.values = network.values;
  lent->network.temperature = network.temperature;
  lent->built.engine->job = options.job;
  return {lent, &lent->built};
}

}  // namespace bmc
