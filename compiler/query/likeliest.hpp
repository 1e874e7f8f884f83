// Chooses, row by row, how to search for the likeliest outputs of a network with hidden units.
#pragma once

#include <map>

#include "compiler/query/engines.hpp"
#include "runtime/learn/likeliest.hpp"

namespace bmc {

class LikeliestOutputs {
 public:
  // The engine must give means, with any outputs missing.
  LikeliestOutputs(const Network& network, const Engine& engine, EngineOptions options);

  // Fills in the outputs that are NaN among a value for each unit. Throws NoAnswer past the limit of work.
  void complete(std::span<double> state);

 private:
  void complete(const learn::Part& part, std::span<double> state);
  [[nodiscard]] bool by_outputs(const learn::Part& part, std::span<double> state, double most_steps) const;
  const std::optional<Plan>& plan_among(const std::vector<UnitId>& outputs);

  const Network& network_;
  const Engine& engine_;
  EngineOptions options_;
  Adjacency adjacency_;
  Workspace workspace_;
  double output_step_cost_;
  std::map<std::vector<UnitId>, std::optional<Plan>> plans_;
};

}  // namespace bmc
