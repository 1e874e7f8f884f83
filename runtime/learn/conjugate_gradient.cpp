// Polak-Ribière conjugate gradients. The line search uses values alone, so the gradient may be sampled while
// the loss is exact, as in section 4 of Rüger, Weinberger and Wittchen.
#include <boost/math/tools/minima.hpp>
#include <numeric>

#include "runtime/learn/monitor.hpp"

namespace bmc::learn {
namespace {

double dot(const std::vector<double>& a, const std::vector<double>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

// The distance to a minimum along a line and the value there; a distance of 0 if the line does not descend.
std::pair<double, double> search_line(const std::function<double(double)>& value_at, double start_value,
                                      double guess) {
  constexpr double kFarthest = 100;
  double middle = guess;
  double value = value_at(middle);
  double near = 0;
  double far = 0;
  while (value >= start_value) {
    if (middle < 1e-10) return {0, start_value};
    far = std::exchange(middle, middle / 4);
    value = value_at(middle);
  }
  while (far == 0) {
    const double further = middle * 2.5;
    const double further_value = value_at(further);
    if (further_value >= value || further > kFarthest) {
      far = further;
    } else {
      near = std::exchange(middle, further);
      value = further_value;
    }
  }
  // Brent's tolerance is absolute near 0, so it works on multiples of the best distance so far.
  std::uintmax_t most_evaluations = 30;
  const auto [multiple, least] =
      boost::math::tools::brent_find_minima([&](double times) { return value_at(times * middle); },
                                            near / middle, far / middle, 12, most_evaluations);
  return least < value ? std::pair(multiple * middle, least) : std::pair(middle, value);
}

}  // namespace

Fit minimise_by_conjugate_gradient(Monitor& monitor, std::vector<double> point) {
  const Coordinates& axes = monitor.coordinates;
  const auto value_of = [&](const std::vector<double>& at) {
    return monitor.task.judge.loss(axes.params_at(at).data(), false).total + axes.l2_penalty(at);
  };
  double value = value_of(point);
  double distance = 1;
  std::vector<double> direction(point.size());
  std::vector<double> previous;  // the last slope; empty to start afresh
  while (monitor.advance(point, value - axes.l2_penalty(point))) {
    if (monitor.iterations() == 0 && retreat(point, value_of)) {
      value = value_of(point);
      continue;
    }
    const std::vector<double> slope = axes.slope(monitor.teacher_gradient(axes.params_at(point)), point);
    if (steepest(slope) <= kFlatSlope) break;
    const double carry =
        previous.empty()
            ? 0
            : std::max(0.0, (dot(slope, slope) - dot(slope, previous)) / dot(previous, previous));
    for (std::size_t axis = 0; axis < point.size(); ++axis)
      direction[axis] = (carry * direction[axis]) - slope[axis];

    const double length = std::sqrt(dot(direction, direction));
    const auto moved = [&](double by) {
      std::vector<double> at = point;
      for (std::size_t axis = 0; axis < at.size(); ++axis) at[axis] += by * direction[axis] / length;
      return at;
    };
    const auto [found, least] = search_line([&](double by) { return value_of(moved(by)); }, value, distance);
    if (found > 0) {
      point = moved(found);
      value = least;
      distance = found;
      previous = slope;
    } else if (carry == 0 && monitor.task.teacher.is_exact()) {
      return monitor.finish_at(steepest(slope));
    } else {
      previous.clear();
    }
  }
  return monitor.finish(StopReason::Converged);
}

}  // namespace bmc::learn
