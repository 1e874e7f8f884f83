#include "runtime/learn/lasso.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace bmc::learn {
namespace {

double squared(double number) {
  return number * number;
}

}  // namespace

void Lasso::add_axis(double strength, bool starts_group) {
  strengths_.push_back(strength);
  (starts_group ? ends_.emplace_back() : ends_.back()) = size();
}

double Lasso::length(std::span<const double> point, std::size_t first, std::size_t end) const {
  if (end == first + 1) return strengths_[first] * std::abs(point[first]);
  double squares = 0;
  for (std::size_t axis = first; axis < end; ++axis) squares += squared(strengths_[axis] * point[axis]);
  return std::sqrt(squares);
}

double Lasso::value(std::span<const double> point) const {
  double sum = 0;
  for (std::size_t first = 0; const std::size_t end : ends_)
    sum += length(point, std::exchange(first, end), end);
  return sum;
}

double Lasso::steepness(std::span<const double> point, std::span<const double> slope) const {
  double steepest = 0;
  for (std::size_t axis = size(); axis < slope.size(); ++axis)
    steepest = std::max(steepest, std::abs(slope[axis]));
  for (std::size_t first = 0; const std::size_t end : ends_) {
    const double reach = length(point, first, end);
    double pull = 0;  // in squared units of what the penalty can hold
    for (std::size_t axis = first; axis < end; ++axis) pull += squared(slope[axis] / strengths_[axis]);
    for (std::size_t axis = std::exchange(first, end); axis < end; ++axis) {
      const double strength = strengths_[axis];
      const double left = reach > 0 ? slope[axis] + (strength * (strength * point[axis] / reach))
                                    : slope[axis] * (1 - (1 / std::sqrt(std::max(1.0, pull))));
      steepest = std::max(steepest, std::abs(left));
    }
  }
  return steepest;
}

void Lasso::shrink(std::span<double> point, std::span<const double> steps) const {
  for (std::size_t first = 0; const std::size_t end : ends_)
    shrink(point, steps, std::exchange(first, end), end);
}

// If the group's length comes out as r, each axis keeps the share r / (r + step * strength^2). So r makes the
// sum of (strength * point / (r + step * strength^2))^2 equal 1. Newton's method on its inverse root rises to
// that r.
void Lasso::shrink(std::span<double> point, std::span<const double> steps, std::size_t first,
                   std::size_t end) const {
  if (end == first + 1) {
    point[first] = std::copysign(std::max(0.0, std::abs(point[first]) - (steps[first] * strengths_[first])),
                                 point[first]);
    return;
  }
  const auto drag = [&](std::size_t axis) { return steps[axis] * squared(strengths_[axis]); };
  double reach = 0;
  for (std::size_t axis = first; axis < end; ++axis)
    reach += steps[axis] == 0 ? squared(strengths_[axis] * point[axis]) : 0;
  reach = std::sqrt(reach);
  for (int round = 0; round < 50; ++round) {
    double sum = 0;
    double fall = 0;
    for (std::size_t axis = first; axis < end; ++axis) {
      if (point[axis] == 0) continue;
      const double inverse = 1 / (reach + drag(axis));
      const double share = squared(strengths_[axis] * point[axis] * inverse);
      sum += share;
      fall += share * inverse;
    }
    if (sum <= 1 + 1e-14) break;
    reach += (std::sqrt(sum) - 1) * sum / fall;
  }
  for (std::size_t axis = first; axis < end; ++axis)
    point[axis] = reach > 0 ? point[axis] * reach / (reach + drag(axis)) : 0;
}

}  // namespace bmc::learn
