// A network under one row's clamps and parameters, put together from its pieces.
#pragma once

#include "runtime/solve/planar/removals.hpp"

namespace bmc::planar {

// Of the network's units, in its own coding. Those that were not asked for are NaN.
struct Averages {
  double log_z = 0;
  std::vector<double> means;
  std::vector<double> correlations;  // of the edges
};

// Each question lays the spins out anew if the layout is null or does not suit it, and throws NoAnswer if
// that is not possible.
class Row {
 public:
  struct Setting {
    const double* params;
    double temperature;  // 0 for the ground state
    double memory;
    Job job;
  };

  Row(const Network& network, std::span<const double> clamps, const Setting& setting,
      std::shared_ptr<const Layout> layout)
      : network_(network),
        clamps_(clamps),
        setting_(setting),
        form_(network, clamps, setting.params),
        layout_(std::move(layout)) {}

  // The lists mark the units and edges that are asked for.
  Averages averages(std::vector<bool> means, const std::vector<bool>& correlations);
  std::array<double, 2> energy_moments();  // the mean and the variance
  double magnetization();                  // its mean
  std::vector<double> ground_state();
  std::vector<std::vector<double>> draw(std::span<const std::uint64_t> seeds);

 private:
  [[nodiscard]] bool suits(const Demands& demands) const;
  void prepare(const std::vector<bool>& measured, Surfaces surfaces = Surfaces::PlaneOrTorus);
  [[nodiscard]] std::vector<double> values_in(const Piece& piece) const;
  [[nodiscard]] Spins spins_in(const Piece& piece) const;
  // For each link, the mean of s s'; and last log Z.
  [[nodiscard]] std::vector<double> sum_pieces(const std::vector<bool>& measured) const;
  // `of_pieces` has each one's spins. `is_up(field)` decides the others, and whether to flip a piece.
  [[nodiscard]] std::vector<double> state_of(const std::vector<Signs>& of_pieces, const auto& is_up) const;

  const Network& network_;
  std::span<const double> clamps_;
  Setting setting_;
  SpinForm form_;
  std::shared_ptr<const Layout> layout_;

  // After the layout's removals.
  std::vector<Coupling> couplings_;
  Coupling removed_;
};

}  // namespace bmc::planar
