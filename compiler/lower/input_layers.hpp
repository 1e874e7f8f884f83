// Finds the dense blocks of weights from inputs to other units, which a kernel takes as matrix products.
#pragma once

#include <vector>

#include "compiler/lower/program.hpp"
#include "runtime/model/adjacency.hpp"

namespace bmc::lower {

// Consecutive inputs that all join the same units, each edge with a parameter of its own. A unit's drive is
// what they add to its field.
struct InputLayer {
  std::uint32_t first_column = 0;
  std::uint32_t inputs = 0;
  std::vector<UnitId> units;         // ascending
  std::vector<std::uint32_t> edges;  // [inputs][units]
  Slot first_drive = 0;

  // Whether the parameters lie in that order too, as they do when the inputs are declared first.
  [[nodiscard]] bool in_order(const Network& network) const;
};

std::vector<InputLayer> find_input_layers(const Network& network);

}  // namespace bmc::lower
