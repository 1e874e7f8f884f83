// L-BFGS, and OWL-QN under an L1 penalty, from liblbfgs.
#include <algorithm>
#include <cmath>

#include "runtime/learn/liblbfgs.hpp"
#include "runtime/learn/monitor.hpp"

namespace bmc::learn {
namespace {

class Search {
 public:
  Search(Monitor& monitor, std::vector<double> point)
      : monitor_(monitor), axes_(monitor.coordinates), point_(std::move(point)) {}

  Fit run() {
    std::vector<double> slope(point_.size());
    const auto value_of = [&](const std::vector<double>& at) {
      return evaluate(at, slope) + axes_.lasso().value(at);
    };
    const auto report = [&] {
      value_ = value_of(point_);
      going_ = monitor_.advance(point_, loss_);
      steepness_ = axes_.lasso().steepness(point_, slope);
    };
    report();
    if (going_ && retreat(point_, value_of)) report();
    // A line search can fail for want of a fresh start, so a round that gained something gets another.
    for (double before = INFINITY; going_ && is_steep() && value_ < before - 1e-12;) {
      before = value_;
      run_round();
    }
    return monitor_.finish_at(steepness_);
  }

 private:
  [[nodiscard]] bool is_steep() const { return steepness_ > monitor_.options.flat_slope; }

  double evaluate(std::span<const double> point, std::span<double> slope) {
    Sum loss = monitor_.task.teacher.loss(axes_.params_at(point).data(), true);
    std::ranges::copy(axes_.slope(std::move(loss.gradient), point), slope.begin());
    loss_ = loss.total;
    return loss.total + axes_.l2_penalty(point);
  }

  void run_round() {
    lbfgs_parameter_t settings = lbfgs_settings(point_.size());
    // Steps are multiples of the direction, and the first is 1 / |slope|. The limit must leave room for it.
    settings.max_step = 1e4 / std::min(1.0, steepness_);
    if (axes_.lasso().size() > 0) {
      settings.orthantwise_c = axes_.lasso().strength(0);
      settings.orthantwise_end = static_cast<int>(axes_.lasso().size());
      settings.linesearch = LBFGS_LINESEARCH_BACKTRACKING;
    }
    run_lbfgs(point_, settings,
              {std::bind_front(&Search::evaluate, this), std::bind_front(&Search::goes_on, this)});
  }

  bool goes_on(Point point, Point slope, double value) {
    if (!(value < value_ + 1e-9)) return false;  // NOLINT(readability-simplify-boolean-expr): NaN fails too
    point_.assign(point.begin(), point.end());
    idle_ = value < value_ ? 0 : idle_ + 1;
    value_ = value;
    steepness_ = axes_.lasso().steepness(point_, slope);
    going_ = monitor_.advance(point_, loss_);
    return going_ && is_steep() && idle_ < 5;
  }

  Monitor& monitor_;
  const Coordinates& axes_;
  std::vector<double> point_;
  double loss_ = 0;  // of the last evaluation
  double value_ = 0;
  double steepness_ = 0;
  int idle_ = 0;  // iterations since the value last fell
  bool going_ = true;
};

}  // namespace

Fit minimise_by_lbfgs(Monitor& monitor, std::vector<double> point) {
  if (monitor.coordinates.lasso().has_groups()) return minimise_by_proximal_lbfgs(monitor, std::move(point));
  return Search(monitor, std::move(point)).run();
}

}  // namespace bmc::learn
