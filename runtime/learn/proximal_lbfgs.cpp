// L-BFGS under a group lasso, which OWL-QN cannot take: the proximal Newton method of Lee, Sun and Saunders.
// Each step minimises the penalty plus a quadratic model of the loss, which costs no pass over the data.
#include <Eigen/Core>
#include <cmath>
#include <deque>

#include "runtime/learn/monitor.hpp"

namespace bmc::learn {
namespace {

using Eigen::VectorXd;

constexpr std::size_t kMostChanges = 24;
constexpr int kMostStepsInModel = 300;
constexpr double kLongestStep = 10;  // along one axis; beyond that its unit is saturated

std::span<double> span_of(VectorXd& vector) {
  return {vector.data(), static_cast<std::size_t>(vector.size())};
}

// The BFGS estimate of the loss's curvature, as scale * I + gains * gains' - losses * losses'.
class Curvature {
 public:
  explicit Curvature(Eigen::Index size) : gains_(size, 0), losses_(size, 0) {}

  [[nodiscard]] bool is_blank() const { return changes_.empty(); }
  [[nodiscard]] double bound() const { return bound_; }  // on its greatest eigenvalue
  [[nodiscard]] VectorXd times(const VectorXd& vector) const { return times(vector, gains_.cols()); }

  void learn(const VectorXd& step, const VectorXd& turn) {
    if (step.dot(turn) <= 1e-8 * step.norm() * turn.norm()) return;  // the loss is not convex here
    if (changes_.size() == kMostChanges) changes_.pop_front();
    changes_.emplace_back(step, turn);
    scale_ = turn.squaredNorm() / step.dot(turn);
    gains_.resize(Eigen::NoChange, std::ssize(changes_));
    losses_.resize(Eigen::NoChange, std::ssize(changes_));
    for (Eigen::Index index = 0; const auto& [moved, turned] : changes_) {
      const VectorXd expected = times(moved, index);
      losses_.col(index) = expected / std::sqrt(moved.dot(expected));
      gains_.col(index++) = turned / std::sqrt(moved.dot(turned));
    }
    bound_ = scale_ + gains_.transpose().lazyProduct(gains_).norm();
  }

 private:
  [[nodiscard]] VectorXd times(const VectorXd& vector, Eigen::Index changes) const {
    VectorXd product = scale_ * vector;
    for (Eigen::Index index = 0; index < changes; ++index) {
      product += (gains_.col(index).dot(vector) * gains_.col(index)) -
                 (losses_.col(index).dot(vector) * losses_.col(index));
    }
    return product;
  }

  std::deque<std::pair<VectorXd, VectorXd>> changes_;  // of the point and of the slope
  Eigen::MatrixXd gains_;
  Eigen::MatrixXd losses_;
  double scale_ = 1;
  double bound_ = 1;
};

struct Place {
  VectorXd point;
  VectorXd slope;
  double loss = 0;
  double penalty = 0;  // of the lasso
  double value = 0;
};

// Near the least of the model, by Beck and Teboulle's accelerated steps, which start afresh when they
// overshoot.
VectorXd least_of_model(const Place& place, const Curvature& curvature, const Lasso& lasso) {
  const double step = 1 / curvature.bound();
  const std::vector<double> steps(lasso.size(), step);
  VectorXd point = place.point;
  VectorXd ahead = point;
  double first_move = 0;
  for (int count = 0, run = 0; count < kMostStepsInModel; ++count) {
    VectorXd next = ahead - (step * (place.slope + curvature.times(ahead - place.point)));
    lasso.shrink(span_of(next), steps);
    const double move = (next - ahead).norm();
    if (count == 0) first_move = move;
    run = (ahead - next).dot(next - point) > 0 ? 0 : run + 1;
    ahead = next + (run / (run + 3.0) * (next - point));
    point = std::move(next);
    if (move <= 0.01 * first_move) break;
  }
  return point;
}

}  // namespace

Fit minimise_by_proximal_lbfgs(Monitor& monitor, std::vector<double> point) {
  const Coordinates& axes = monitor.coordinates;
  const Lasso& lasso = axes.lasso();
  const auto vector_of = [](const std::vector<double>& numbers) -> VectorXd {
    return Eigen::Map<const VectorXd>(numbers.data(), std::ssize(numbers));
  };
  const auto evaluate = [&](VectorXd at) {
    const std::span<const double> cells = span_of(at);
    Sum loss = monitor.task.teacher.loss(axes.params_at(cells).data(), true);
    const double penalty = lasso.value(cells);
    return Place{at, vector_of(axes.slope(std::move(loss.gradient), cells)), loss.total, penalty,
                 loss.total + axes.l2_penalty(cells) + penalty};
  };
  Place here = evaluate(vector_of(point));
  const auto report = [&] { return monitor.advance(span_of(here.point), here.loss); };
  const auto steepness = [&] { return lasso.steepness(span_of(here.point), span_of(here.slope)); };
  const auto search_line = [&](VectorXd target) -> std::optional<Place> {
    const VectorXd way = target - here.point;
    const double promise = here.slope.dot(way) + lasso.value(span_of(target)) - here.penalty;
    if (!way.allFinite() || promise >= 0) return std::nullopt;
    double share = std::min(1.0, kLongestStep / way.lpNorm<Eigen::Infinity>());
    for (int tries = 0; tries < 20; ++tries, share /= 3) {
      // Only the target itself has its zeros exactly.
      Place there = evaluate(share == 1 ? target : here.point + (share * way));
      if (there.value <= here.value + (1e-4 * share * promise)) return there;
      if (here.value + (share * promise) == here.value) break;
    }
    return std::nullopt;
  };

  bool going = report();
  if (going && retreat(point, [&](const std::vector<double>& at) { return evaluate(vector_of(at)).value; })) {
    here = evaluate(vector_of(point));
    going = report();
  }
  Curvature curvature(here.point.size());
  for (int idle = 0; going && idle < 5 && steepness() > monitor.options.flat_slope;) {
    std::optional<Place> there = search_line(least_of_model(here, curvature, lasso));
    if (!there) {
      if (curvature.is_blank()) break;
      curvature = Curvature(here.point.size());
      continue;
    }
    curvature.learn(there->point - here.point, there->slope - here.slope);
    idle = there->value < here.value ? 0 : idle + 1;
    here = std::move(*there);
    going = report();
  }
  return monitor.finish_at(steepness());
}

}  // namespace bmc::learn
