// A phase of a network as spins with no field. The bias is one more spin, and each field a coupling to it.
#pragma once

#include <array>
#include <span>

#include "runtime/model/network.hpp"

namespace bmc::planar {

// -H = constant + the sum of J s s' over the *links*: the network's edges, and then each unit's to the bias.
struct SpinForm {
  // `clamps` is NaN where a unit is free.
  SpinForm(const Network& network, std::span<const double> clamps, const double* params);

  [[nodiscard]] std::vector<bool> nonzero() const;

  double constant = 0;
  std::vector<double> couplings;
};

// The bias has the number after the last unit.
inline std::array<UnitId, 2> ends_of(const Network& network, std::size_t link) {
  if (link < network.edges.size()) return {network.edges[link].a, network.edges[link].b};
  return {static_cast<UnitId>(network.unit_count()), static_cast<UnitId>(link - network.edges.size())};
}

// The links that can be other than 0 with these units free: at any parameters, or at the network's own.
std::vector<bool> possible_links(const Network& network, const std::vector<bool>& free, bool at_any_params);

}  // namespace bmc::planar
