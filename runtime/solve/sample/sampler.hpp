// The solver for phases that are too wide to be exact.
#pragma once

#include "runtime/solve/sample/effort.hpp"
#include "runtime/solve/solver.hpp"
#include "runtime/support/estimate.hpp"

namespace bmc::gibbs {

struct Method {
  bool decimate = true;  // sample only the core
  Schedule schedule = Schedule::Adaptive;
};

// Draws and moments throw NoAnswer if the runs disagree or are contradicted. So does a ground state if no
// allowed state is found. All throw ForbiddenError where the clamps plainly leave none.
class Sampler final : public Solver {
 public:
  explicit Sampler(const Network& network, Method method = {}) : network_(network), method_(method) {}

  [[nodiscard]] bool is_exact() const override { return false; }
  [[nodiscard]] int log_z(const bmc_call& call, const Job& job, const Examples& examples) const override;

  // The states follow the distribution, but two of them may share an ancestor if they need an anneal.
  double draw(Clamps clamps, std::size_t count, const Effort& effort, const Consume& consume) const override;

  // The state of least energy that annealing meets. Nothing proves it the least of all.
  [[nodiscard]] GroundState least_energy(Clamps clamps, const Effort& effort) const override;
  [[nodiscard]] MomentsWithErrors moments(Clamps clamps, const Effort& effort) const override;

 private:
  const Network& network_;
  Method method_;
};

// Where each of `count` chains ends when it is annealed on its own, through T and on down to T / 10.
std::vector<std::vector<double>> anneal_chains(const Network& network, std::span<const double> clamps,
                                               const double* params, std::size_t count, std::uint64_t seed);

}  // namespace bmc::gibbs
