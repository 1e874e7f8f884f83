// Options whose values are written in the language. Mistakes are InputErrors that point into the option.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "compiler/front/sema/elaborate.hpp"

namespace bmc::sema {

// -D NAME=VALUE
Overrides read_overrides(const std::vector<std::string>& arguments);

// --clamp a=1,s[0..3]=-1 gives a value for every unit, NaN where it is free.
std::vector<double> read_clamps(const std::vector<std::string>& arguments, const Model& model);

// Under a conditional objective every input must be clamped.
void require_inputs(const Network& network, const std::vector<double>& clamps);

// --pairs a--b,hub--s gives each pair once, in ascending order. There may be 10^7 of them.
std::vector<std::pair<UnitId, UnitId>> read_pairs(const std::vector<std::string>& arguments,
                                                  const Model& model);

}  // namespace bmc::sema
