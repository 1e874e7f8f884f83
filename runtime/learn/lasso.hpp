// The L1 penalty in an optimiser's coordinates: over groups of axes, the sum of the lengths of strength * x.
// With more than one axis to a group, that is the group lasso of Yuan and Lin.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace bmc::learn {

class Lasso {
 public:
  // The penalised axes come first, and group by group.
  void add_axis(double strength, bool starts_group);

  [[nodiscard]] std::size_t size() const { return strengths_.size(); }
  [[nodiscard]] double strength(std::size_t axis) const { return strengths_[axis]; }
  [[nodiscard]] bool has_groups() const { return ends_.size() < size(); }

  [[nodiscard]] double value(std::span<const double> point) const;

  // The steepest slope along an axis, with the penalty's added. At 0 that holds a group against any slope
  // below its strength.
  [[nodiscard]] double steepness(std::span<const double> point, std::span<const double> slope) const;

  // Moves to the least of the penalty plus the sum of (x - point)^2 / (2 step). A step of 0 holds its axis.
  void shrink(std::span<double> point, std::span<const double> steps) const;

 private:
  [[nodiscard]] double length(std::span<const double> point, std::size_t first, std::size_t end) const;
  void shrink(std::span<double> point, std::span<const double> steps, std::size_t first,
              std::size_t end) const;

  std::vector<double> strengths_;
  std::vector<std::size_t> ends_;  // of the groups
};

}  // namespace bmc::learn
