// What can be asked about one phase: one choice of which units are clamped.
#pragma once

#include <optional>
#include <span>
#include <stdexcept>

#include "runtime/solve/engine.hpp"

namespace bmc {

struct Spread {
  double mean = 0;
  double variance = 0;
};

struct Moments {
  Spread energy;
  Spread magnetization;  // the sum of all units but real inputs
};

struct MomentsWithErrors {
  Moments value;
  Moments error;
};

struct GroundState {
  std::vector<double> state;
  // How many states share its energy. Ties can be told only where there is an `energy_grid`.
  std::optional<double> log_count;
  std::optional<std::uint64_t> count;     // if it is below 2^53
  std::optional<double> seconds_to_best;  // of a search that proves nothing
};

struct StateWithEnergy {
  double energy = 0;
  std::vector<double> state;
};

// What ends a search for low energy, which then gives the best state so far.
struct Goal {
  std::optional<double> seconds;
  std::optional<double> energy;  // at or below this
  std::function<bool()> interrupted;
};

struct Effort {
  std::uint64_t seed = 0;
  std::size_t samples = 0;  // chains in all runs; with 0, the default, raised until the runs agree
  std::size_t runs = 0;     // with 0, the default; with 1, a quick run that has no errors
  Job job;                  // its ranks share the runs
  Goal goal;
};

// A solver overrides what it can do, and the strategy asks nothing else of it. `clamps` has a value for each
// unit, NaN where it is free.
class Solver {
 public:
  using Clamps = std::span<const double>;
  using Consume = std::function<void(const std::vector<double>& state)>;

  Solver() = default;
  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;
  virtual ~Solver() = default;

  [[nodiscard]] virtual bool is_exact() const { return true; }
  [[nodiscard]] virtual std::size_t workspace_size() const { return 0; }

  // log Z and its derivatives for a valid call, as a code of the C ABI. BMC_ERROR_CALL declines the call.
  [[nodiscard]] virtual int log_z(const bmc_call& /*call*/, const Job& /*job*/,
                                  const Examples& /*examples*/) const {
    return BMC_ERROR_CALL;
  }

  // Returns the effective sample size: how many independent states would be as good.
  // NOLINTNEXTLINE(modernize-use-nodiscard): the states are the result
  virtual double draw(Clamps /*clamps*/, std::size_t /*count*/, const Effort& /*effort*/,
                      const Consume& /*consume*/) const {
    decline();
  }
  [[nodiscard]] virtual GroundState least_energy(Clamps /*clamps*/, const Effort& /*effort*/) const {
    decline();
  }
  // In ascending order of energy.
  [[nodiscard]] virtual std::vector<StateWithEnergy> lowest_states(Clamps /*clamps*/, std::size_t /*count*/,
                                                                   const Effort& /*effort*/) const {
    decline();
  }
  [[nodiscard]] virtual MomentsWithErrors moments(Clamps /*clamps*/, const Effort& /*effort*/) const {
    decline();
  }

 private:
  [[noreturn]] static void decline() { throw std::logic_error("a solver was asked what it cannot do"); }
};

// The log_z function of a compiled kernel.
class KernelSolver final : public Solver {
 public:
  explicit KernelSolver(std::function<int(const bmc_call&)> function, std::size_t bytes = 0)
      : function_(std::move(function)), bytes_(bytes) {}

  [[nodiscard]] std::size_t workspace_size() const override { return bytes_; }
  [[nodiscard]] int log_z(const bmc_call& call, const Job& /*job*/,
                          const Examples& /*examples*/) const override {
    return function_(call);
  }

 private:
  std::function<int(const bmc_call&)> function_;
  std::size_t bytes_;
};

}  // namespace bmc
