// Where no free unit has a field, flipping them all changes no energy. Half the states then tell everything.
#pragma once

#include "runtime/solve/solver.hpp"

namespace bmc {

// For draws, ground states and moments. `half` is asked with the unit clamped off. The network must outlive
// it.
std::unique_ptr<Solver> with_mirror_images(const Network& network, UnitId unit, std::unique_ptr<Solver> half);

}  // namespace bmc
