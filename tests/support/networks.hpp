// Networks for tests: from text, from tests/cases, and at random.
#pragma once

#include <fmt/core.h>

#include <random>
#include <string>

#include "runtime/model/network.hpp"

namespace bmc::test {

Network parse(const std::string& text);

// The diagnostic for text that must be refused; empty if it is accepted.
std::string diagnostic(const std::string& text);

std::string source_path(const std::string& relative);
Network load_case(const std::string& name);

// Seeded, and the same with every standard library.
class Random {
 public:
  explicit Random(std::uint64_t seed) : bits_(seed) {}
  double uniform(double low = 0, double high = 1) {
    return low + ((high - low) * static_cast<double>(bits_() >> 11U) * 0x1p-53);
  }
  bool chance(double probability) { return uniform() < probability; }
  std::size_t below(std::size_t end) { return bits_() % end; }

 private:
  std::mt19937_64 bits_;
};

// Up to `most_units` units in any coding, objective and mix of roles, with tied, fixed and absent values.
std::string random_network_source(Random& random, std::size_t most_units);

// Likewise, but also with categorical units, terms in up to four units and, if asked, forbidden products.
// Some state is allowed, though maybe not under every clamp.
Network random_general_network(Random& random, std::size_t most_units, bool with_forbidden = true);

// Any value of the unit.
double random_value(Random& random, const Network& network, UnitId unit);

// Every input, and each other unit with that chance.
std::vector<double> random_clamps(Random& random, const Network& network, double chance);

}  // namespace bmc::test
