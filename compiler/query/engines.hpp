// Builds the engine that carries out a strategy.
#pragma once

#include <memory>

#include "compiler/codegen/compile.hpp"

namespace bmc {

class KeptPlans;
struct Dataset;

struct EngineOptions {
  EngineChoice choice = EngineChoice::Auto;
  std::optional<double> max_memory;  // bytes, for the whole process; by default half of what it may use
  std::uint64_t seed = 0;
  std::size_t samples = 0;
  gibbs::Schedule schedule = gibbs::Schedule::Adaptive;
  Goal goal;

  Job job;
  std::function<void(const std::string&)> on_note;   // told when a phase falls to sampling
  std::function<void(double seconds)> on_estimate;   // of a job that is about to start, on one core
  std::function<void(double fraction)> on_progress;  // of one row's wide tables
  KeptPlans* kept = nullptr;  // if later queries are to use this one's plans and kernels

  [[nodiscard]] plan::Budget budget() const;
  [[nodiscard]] Effort effort() const { return {seed, samples, 0, job, goal}; }
  [[nodiscard]] gibbs::Method method() const { return {choice != EngineChoice::Gibbs, schedule}; }
};

// One pass over the rows. Collective, if ranks hold shares of them.
plan::Workload workload_of(const Network& network, const Dataset& data);

// Chooses the strategy, and tells of its time and of each phase that is sampled unasked. Throws NoAnswer if
// the options do not allow it.
plan::Strategy admit(const Network& network, const plan::Workload& workload, const EngineOptions& options);

// The kernel for the phases that have a plan, within the memory budget or else NoAnswer.
codegen::Kernel make_kernel(const Network& network, const plan::Strategy& strategy,
                            const EngineOptions& options, codegen::KernelOptions wanted);

struct BuiltEngine {
  std::shared_ptr<Engine> engine;
  EngineKind kind = EngineKind::Decimation;

  [[nodiscard]] bool exact() const { return kind != EngineKind::Gibbs; }
};

// The network must outlive the engine.
BuiltEngine build_engine(const Network& network, const plan::Strategy& strategy,
                         const EngineOptions& options);

inline BuiltEngine build_engine(const Network& network, const plan::Workload& workload,
                                const EngineOptions& options) {
  return build_engine(network, admit(network, workload, options), options);
}

}  // namespace bmc
