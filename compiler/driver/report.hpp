// Results laid out for people.
#pragma once

#include <ostream>
#include <span>
#include <string>
#include <vector>

#include "compiler/query/fields.hpp"

namespace bmc::driver {

using TextTable = std::vector<std::vector<std::string>>;

// With columns aligned on the left.
void print_table(std::ostream& out, const TextTable& table);

// Twelve digits, which is what exact engines promise.
std::string shown(double number);

// With its standard error, unless that is 0.
std::string shown(double number, double error);

// A titled table of named numbers after an empty line; nothing if there are none. `errors` may be empty.
void print_numbers(std::ostream& out, std::string_view what, std::string_view title,
                   std::span<const double> values, std::span<const double> errors, const NameOf& name_of);

}  // namespace bmc::driver
