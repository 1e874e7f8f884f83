#pragma once

#include <span>
#include <string>

#include "runtime/rules/rules.hpp"

namespace bmc::formula {

// One gain of a decimation_rule in the paper's form, such as "log(cosh(a + b) / cosh(a - b)) / 2".
std::string print_gain(const Rule& rule, unsigned set, Coding coding,
                       std::span<const std::string> input_names);

}  // namespace bmc::formula
