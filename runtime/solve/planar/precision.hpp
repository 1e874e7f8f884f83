// Repeats a calculation in ever longer numbers, until it gives the same with and without noise.
#pragma once

#include <functional>

#include "runtime/solve/planar/factorisation.hpp"

namespace bmc::planar {

inline constexpr int kDoubleBits = 53;
inline constexpr int kDoubleDoubleBits = 104;

struct Checked {
  std::vector<double> results;
  Signs reference;  // of the walls that gave them
  int bits = 0;
};

struct Calculation {
  // In numbers with the bits of the run's noise. It may throw LostPrecision.
  std::function<std::vector<double>(const Walls&, Run&)> run;
  // The error that a result may have.
  std::function<double(std::size_t index, double result)> tolerance;
  double numbers = 0;  // that it holds at once
};

Checked calculate(const Spins& spins, const Calculation& calculation);

// S of docs/exact.md, and the accuracy stated there.
double size_of(const Spins& spins);
inline double tolerance_of_chance(double size) {
  return (1e-9 + (1e-15 * size)) / 2;
}

// Calls `work` with a 0 of the kind of number that the run is for.
auto in_numbers_of(const Run& run, const auto& work) {
  if (run.noise.bits() == kDoubleBits) return work(0.0);
  if (run.noise.bits() == kDoubleDoubleBits) return work(DoubleDouble{});
  BigFloat::set_precision(run.noise.bits());
  return work(BigFloat{});
}

}  // namespace bmc::planar
