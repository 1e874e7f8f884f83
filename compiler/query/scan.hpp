// One query: the thermodynamics of a network under some clamps, at many temperatures.
#pragma once

#include <array>

#include "compiler/query/engines.hpp"
#include "compiler/query/fields.hpp"
#include "runtime/solve/sample/scan.hpp"

namespace bmc {

struct Scan {
  EngineKind engine = EngineKind::Decimation;
  std::vector<ThermalPoint> points;

  [[nodiscard]] bool exact() const { return engine != EngineKind::Gibbs; }
};

// `clamps` has a value for each unit, NaN where it is free. The points are in the order of the temperatures.
Scan scan(const Network& network, std::span<const double> clamps, std::span<const double> temperatures,
          EngineOptions options);

inline constexpr std::array kThermalFields{std::pair{"log_z", &Thermal::log_z},
                                           std::pair{"energy", &Thermal::energy},
                                           std::pair{"heat_capacity", &Thermal::heat_capacity},
                                           std::pair{"m", &Thermal::m},
                                           std::pair{"m2", &Thermal::m2},
                                           std::pair{"m4", &Thermal::m4},
                                           std::pair{"binder", &Thermal::binder},
                                           std::pair{"abs_m", &Thermal::abs_m}};

inline std::optional<double> if_known(double number) {
  return std::isnan(number) ? std::nullopt : std::optional(number);
}

void write_scan(Fields& fields, const Scan& result);

}  // namespace bmc
