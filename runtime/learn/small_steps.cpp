// The methods that need no loss: the Boltzmann learning rule, its fixed-size form, and Adam (Kingma and Ba).
#include <algorithm>
#include <cmath>

#include "runtime/learn/monitor.hpp"

namespace bmc::learn {
namespace {

class Adam {
 public:
  explicit Adam(std::size_t size) : means_(size), squares_(size) {}

  // Replaces the slope by its running mean, and returns each axis's step per unit of it. The steps shrink to
  // nothing over the run, which averages the noise away.
  std::vector<double> smooth(std::vector<double>& slope, double step, std::size_t iteration,
                             std::size_t iterations) {
    const auto count = static_cast<double>(iteration + 1);
    step *= 1 - (static_cast<double>(iteration) / static_cast<double>(iterations));
    std::vector<double> steps(slope.size());
    for (std::size_t axis = 0; axis < slope.size(); ++axis) {
      means_[axis] += 0.1 * (slope[axis] - means_[axis]);
      squares_[axis] += 0.02 * ((slope[axis] * slope[axis]) - squares_[axis]);
      slope[axis] = means_[axis] / (1 - std::pow(0.9, count));
      steps[axis] = step / (std::sqrt(squares_[axis] / (1 - std::pow(0.98, count))) + 1e-6);
    }
    return steps;
  }

 private:
  std::vector<double> means_;
  std::vector<double> squares_;
};

// Noisy steps keep nudging off 0 the edges that an L1 penalty should hold there, and each would count as
// kept. Over the last third of a run the noise averages out, and the mean slopes show which edges those are.
class Pruner {
 public:
  explicit Pruner(std::size_t size) : sums_(size) {}

  void watch(std::span<const double> point, std::span<const double> slope) {
    // In standard coordinates the curvature is about 1, so this is where the loss alone would put the weight.
    for (std::size_t axis = 0; axis < sums_.size(); ++axis) sums_[axis] += point[axis] - slope[axis];
    ++count_;
  }

  void prune(const Coordinates& axes, std::span<double> point) const {
    if (count_ == 0) return;
    std::vector<double> left = sums_;
    axes.lasso().shrink(left, std::vector<double>(left.size(), count_));
    for (std::size_t axis = 0; axis < axes.lasso().size(); ++axis) {
      if (left[axis] == 0) point[axis] = 0;
    }
  }

 private:
  std::vector<double> sums_;
  double count_ = 0;
};

}  // namespace

Fit minimise_by_small_steps(Monitor& monitor, std::vector<double> point) {
  const Coordinates& axes = monitor.coordinates;
  const TrainOptions& options = monitor.options;
  const Loss& teacher = monitor.task.teacher;
  const bool exact = teacher.is_exact() && !options.noisy();
  Adam adam(point.size());
  Pruner pruner(point.size());
  std::vector<std::size_t> calm(point.size());  // iterations in a row in which both phases nearly agreed

  while (true) {
    const std::vector<double> params = axes.params_at(point);
    const Sum loss = exact ? teacher.loss(params.data(), true) : Sum{};
    if (!monitor.advance(point, exact ? std::optional(loss.total) : std::nullopt)) break;
    const std::vector<double> gradient = exact ? loss.gradient : monitor.teacher_gradient(params);
    std::vector<double> slope = axes.slope(gradient, point);
    if (exact && steepest(slope) <= kFlatSlope) break;
    if (!exact && 3 * monitor.iterations() >= 2 * options.iterations.value()) pruner.watch(point, slope);

    std::vector<double> steps(point.size(), options.step.value());
    if (options.method == Method::Adam)
      steps = adam.smooth(slope, options.step.value(), monitor.iterations(), options.iterations.value());
    for (std::size_t axis = 0; axis < point.size(); ++axis) {
      if (options.stop_frozen && calm[axis] < options.freeze_after) {
        const double disagreement = gradient[axes.parameter(axis)] * teacher.network().temperature;
        calm[axis] = std::abs(disagreement) < *options.stop_frozen ? calm[axis] + 1 : 0;
      }
      if (calm[axis] == options.freeze_after) steps[axis] = 0;
      const double pull =
          options.method == Method::Sign && slope[axis] != 0 ? std::copysign(1.0, slope[axis]) : slope[axis];
      point[axis] -= steps[axis] * pull;
    }
    axes.lasso().shrink(point, steps);
    if (monitor.iterations() + 1 == options.iterations.value()) pruner.prune(axes, point);
    if (options.stop_frozen && std::ranges::count(calm, options.freeze_after) == std::ssize(calm))
      return monitor.finish(StopReason::Frozen);
  }
  return monitor.finish(StopReason::Converged);
}

}  // namespace bmc::learn
