// Chooses and builds the engine for a job.
#pragma once

#include <memory>

#include "compiler/codegen/compile.hpp"

namespace bmc {

class KeptPlans;

enum class EngineChoice : std::uint8_t { Auto, Exact, Decimation, Table, Gibbs };

struct EngineOptions {
  EngineChoice choice = EngineChoice::Auto;
  std::optional<double> max_memory;  // bytes, for the whole process; by default half of what it may use
  std::uint64_t seed = 0;
  std::size_t samples = 0;
  gibbs::Schedule schedule = gibbs::Schedule::Adaptive;
  bool per_row_params = false;  // whether calls may give each row its own

  Job job;
  std::function<void(const std::string&)> on_note;   // told when a phase falls to sampling
  std::function<void(double fraction)> on_progress;  // of one row's wide tables
  KeptPlans* kept = nullptr;  // if later queries are to use this one's plans and kernels

  [[nodiscard]] double memory_for_tables(const Network& network) const;
  [[nodiscard]] plan::PlanOptions planning(const Network& network) const;
  [[nodiscard]] gibbs::Effort effort() const { return {seed, samples, 0, job}; }
  [[nodiscard]] gibbs::Method method() const { return {choice != EngineChoice::Gibbs, schedule}; }
  [[nodiscard]] bool may_sample() const {
    return choice == EngineChoice::Auto || choice == EngineChoice::Gibbs;
  }
};

// A phase with no plan is to be sampled. Throws InputError if decimation was asked for and the network is
// not decimatable, and NoAnswer if the network alone passes the memory budget.
std::vector<plan::Phase> plan_network(const Network& network, const EngineOptions& options);
std::vector<plan::Phase> plan_network(const Network& network, const EngineOptions& options,
                                      const plan::PlanOptions& planning);

// Why a phase has no plan. A solver that is slower than compiled tables has limits that much lower.
std::string why_not_exact(const Network& network, const plan::Phase& phase, const EngineOptions& options,
                          double slowdown = 1);

// Tells of each phase that will be sampled unasked, or throws NoAnswer if the options forbid that.
void admit_sampling(const Network& network, const std::vector<plan::Phase>& phases,
                    const EngineOptions& options, double slowdown = 1);

// The kernel for the phases that have a plan, within the memory budget or else NoAnswer.
codegen::Kernel make_kernel(const Network& network, const std::vector<plan::Phase>& phases,
                            const EngineOptions& options, codegen::KernelOptions wanted);

// What a job will ask of its engine, besides log Z and gradients for shared parameters.
struct Needs {
  bool missing_outputs = false;
  bool means = false;
  bool single_row = false;
};

struct BuiltEngine {
  std::shared_ptr<Engine> engine;
  EngineKind kind = EngineKind::Decimation;

  [[nodiscard]] bool exact() const { return kind != EngineKind::Gibbs; }
};

// The network must outlive the engine.
BuiltEngine build_engine(const Network& network, const std::vector<plan::Phase>& phases,
                         const EngineOptions& options, Needs needs);

}  // namespace bmc
