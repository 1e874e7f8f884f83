// From one row of a network to the system that is sampled, and back.
#pragma once

#include <functional>

#include "runtime/model/network.hpp"
#include "runtime/solve/sample/population.hpp"

namespace bmc::gibbs {

struct Fringe;

class Reduction {
 public:
  using IsOn = std::function<bool(std::size_t spin)>;

  // One unit's taking another state.
  struct Change {
    double log_odds;
    double energy;
    double magnetization;
  };

  Reduction() = default;
  Reduction(const Reduction&) = delete;
  Reduction& operator=(const Reduction&) = delete;
  virtual ~Reduction() = default;

  [[nodiscard]] virtual const System& core() const = 0;

  // log Z of the row, less that of the core.
  [[nodiscard]] double log_factor() const { return log_factor_; }

  // The value of each unit that can have only one, and NaN for the others.
  [[nodiscard]] virtual std::span<const double> known() const = 0;
  // Whether every unknown unit's mean is 0.
  [[nodiscard]] virtual bool is_symmetric() const { return false; }

  // From the core's moments to the means of all units and then all edges, in the network's coding. Unless it
  // is an Ising network, there follow the mean of each term's unknown literals and the chance of each state.
  [[nodiscard]] virtual std::vector<double> recover(std::span<const double> core_moments) const = 0;

  // Completes a state whose core spins are given.
  [[nodiscard]] virtual std::vector<double> complete(const IsOn& is_on, RandomStream& random) const = 0;

  // The core's spins for these values of the units, any of which may be NaN.
  [[nodiscard]] virtual Means spins_of(std::span<const double> values) const = 0;

  // Those that lead from a whole state to an allowed one.
  virtual void list_changes(std::span<const double> state, std::vector<Change>& changes) const = 0;

 protected:
  double log_factor_ = 0;
};

// Keeps what rows with the same clamped units share.
class Reducer {
 public:
  // Without `decimate`, all unknown units are sampled.
  Reducer(const Network& network, bool decimate);

  // `clamps` has a value for each unit, NaN where it is free. The result lasts no longer than they do, nor
  // beyond the next call. Throws ForbiddenError if the clamps plainly leave no state.
  std::unique_ptr<Reduction> reduce(std::span<const double> clamps, const double* params, double temperature);

 private:
  const Network& network_;
  bool is_ising_;
  bool decimate_;
  std::shared_ptr<const Fringe> fringe_;
};

}  // namespace bmc::gibbs
