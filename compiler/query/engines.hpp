// Chooses and builds the engine for a job.
#pragma once

#include <memory>

#include "compiler/codegen/compile.hpp"

namespace bmc {

enum class EngineChoice : std::uint8_t { Auto, Exact, Decimation, Table, Gibbs };

struct EngineOptions {
  EngineChoice choice = EngineChoice::Auto;
};

// Throws InputError if decimation was asked for and the network is not decimatable.
std::vector<plan::Phase> plan_network(const Network& network, const EngineOptions& options);

// Throws NoAnswer, saying why, unless every phase has a plan.
void require_plans(const Network& network, const std::vector<plan::Phase>& phases);

struct BuiltEngine {
  std::unique_ptr<Engine> engine;
  EngineKind kind = EngineKind::Decimation;
};

// What a job will ask of its engine, besides log Z and gradients for shared parameters.
struct Needs {
  bool missing_outputs = false;
  bool means = false;
};

BuiltEngine build_engine(const Network& network, const std::vector<plan::Phase>& phases, Needs needs);

}  // namespace bmc
