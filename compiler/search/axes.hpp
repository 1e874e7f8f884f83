// The coordinates that a fit moves in. They come from the joint distribution of each edge's ends, so that the
// loss curves about alike along all of them, even for rare states and for units that nearly copy each other.
#pragma once

#include <span>

#include "compiler/search/draft.hpp"
#include "compiler/search/problem.hpp"

namespace bmc::search {

class Axes {
 public:
  // `moments` is the gradient of the clamped phase. The draft's means must agree with it.
  Axes(const Problem& problem, const Draft& draft, const Layout& layout, const std::vector<double>& moments);

  [[nodiscard]] std::size_t size() const { return scales_.size(); }

  // The change of the parameters for a step, and the slope along each axis for a gradient by parameter.
  [[nodiscard]] std::vector<double> change_for(std::span<const double> step) const;
  [[nodiscard]] std::vector<double> slope_of(const std::vector<double>& gradient) const;

  // The most that a step changes any log odds by, before centring.
  [[nodiscard]] double reach_of(std::span<const double> step) const;

 private:
  // The map is a list of these, run over the parameters and some working values after them.
  struct Shift {
    std::uint32_t from;
    std::uint32_t to;
    double factor;
  };

  std::uint32_t add_axis(double curvature);
  void shift(std::size_t from, std::size_t to, double factor);
  void shift_bias(std::size_t from, UnitId unit, std::size_t state, double factor);
  void add_biases(UnitId unit);
  void add_edge(Pair pair, std::size_t start, const double* moments);
  void add_real_edge(Pair pair, std::size_t start);

  const Problem& problem_;
  const Draft& draft_;
  const Layout& layout_;
  std::uint32_t value_count_;
  std::vector<std::uint32_t> places_;  // of each axis among the values
  std::vector<double> scales_;
  std::vector<Shift> shifts_;
};

}  // namespace bmc::search
