// Thermodynamics over a range of temperatures, from as few anneals as can be trusted.
#pragma once

#include <cmath>

#include "runtime/solve/sample/sampler.hpp"

namespace bmc {

// NaN stands for what is not known or not defined. M is the sum of the two-state units.
struct Thermal {
  double log_z = NAN;
  double energy = NAN;
  double heat_capacity = NAN;  // var(H) / T^2
  double m = NAN;
  double m2 = NAN;
  double m4 = NAN;
  double binder = NAN;
  double abs_m = NAN;
};

struct ThermalPoint {
  double temperature = 0;
  Thermal value;
  Thermal error;  // if it was sampled
};

inline double binder_cumulant(double m2, double m4) {
  return m2 > 0 ? 1 - (m4 / m2 / m2 / 3) : NAN;
}

namespace gibbs {

// A point for each temperature, in the order given. Throws NoAnswer where the sampler would at any one of
// them.
std::vector<ThermalPoint> scan(const Network& network, Solver::Clamps clamps,
                               std::span<const double> temperatures, Schedule schedule, const Effort& effort);

}  // namespace gibbs
}  // namespace bmc
