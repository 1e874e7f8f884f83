#include "runtime/solve/sample/reduction.hpp"

#include "runtime/solve/sample/fringe.hpp"
#include "runtime/solve/sample/state_reduction.hpp"

namespace bmc::gibbs {

Reducer::Reducer(const Network& network, bool decimate)
    : network_(network), is_ising_(network.is_ising()), decimate_(decimate) {}

std::unique_ptr<Reduction> Reducer::reduce(std::span<const double> clamps, const double* params,
                                           double temperature) {
  if (!is_ising_) return std::make_unique<StateReduction>(network_, clamps, params, temperature);
  if (!fringe_ || !fringe_->fits(clamps)) fringe_ = std::make_shared<Fringe>(network_, clamps, decimate_);
  return std::make_unique<SpinReduction>(network_, *fringe_, clamps, params, temperature);
}

}  // namespace bmc::gibbs
