// A network under one row's clamps and parameters, put together from its pieces.
#pragma once

#include <memory>

#include "runtime/solve/planar/layout.hpp"
#include "runtime/solve/planar/spins.hpp"

namespace bmc::planar {

// Of the network's units, in its own coding. Those that were not asked for are NaN.
struct Averages {
  double log_z = 0;
  std::vector<double> means;
  std::vector<double> correlations;  // of the edges
};

class Row {
 public:
  struct Setting {
    const double* params;
    double temperature;
    double memory;
    Job job;
  };

  // Lays the spins out anew if `expected` is null or lacks a link. Throws NoAnswer if that is not possible.
  Row(const Network& network, std::span<const double> clamps, const Setting& setting,
      std::shared_ptr<const Layout> expected, Surfaces surfaces = Surfaces::PlaneOrTorus);

  // The lists mark the units and edges that are asked for.
  [[nodiscard]] Averages averages(std::vector<bool> means, const std::vector<bool>& correlations) const;
  [[nodiscard]] std::array<double, 2> energy_moments() const;  // the mean and the variance
  [[nodiscard]] double magnetization() const;                  // its mean
  [[nodiscard]] std::vector<double> ground_state() const;
  [[nodiscard]] std::vector<std::vector<double>> draw(std::span<const std::uint64_t> seeds) const;

 private:
  [[nodiscard]] bool is_free(UnitId unit) const;
  [[nodiscard]] Spins spins_in(const Piece& piece) const;
  // For each link, the mean of s s'; and last log Z.
  [[nodiscard]] std::vector<double> sum_pieces(const std::vector<bool>& wanted) const;
  // `of_pieces` has each one's spins. `turn` says whether to flip a piece, or a lone spin, that no field
  // holds.
  [[nodiscard]] std::vector<double> state_of(const std::vector<Signs>& of_pieces, const auto& turn) const;

  const Network& network_;
  std::span<const double> clamps_;
  Setting setting_;
  SpinForm form_;
  std::shared_ptr<const Layout> layout_;
};

}  // namespace bmc::planar
