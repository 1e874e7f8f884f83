// L-BFGS, and OWL-QN under an L1 penalty, from liblbfgs.
#include <lbfgs.h>

#include <algorithm>
#include <cmath>
#include <exception>
#include <stdexcept>

#include "runtime/learn/monitor.hpp"

namespace bmc::learn {
namespace {

// A round may end because it was asked to, or because its line search failed. How steep the loss then is
// decides what follows. Any other code is a fault.
void check_outcome(int code) {
  switch (code) {
    case LBFGSERR_OUTOFMEMORY: throw std::bad_alloc();
    case LBFGSERR_OUTOFINTERVAL:
    case LBFGSERR_INCORRECT_TMINMAX:
    case LBFGSERR_ROUNDING_ERROR:
    case LBFGSERR_MINIMUMSTEP:
    case LBFGSERR_MAXIMUMSTEP:
    case LBFGSERR_MAXIMUMLINESEARCH:
    case LBFGSERR_WIDTHTOOSMALL:
    case LBFGSERR_INVALIDPARAMETERS:  // a step of 0, along a gradient that overflows
    case LBFGSERR_INCREASEGRADIENT: return;
    default:
      if (code < 0) throw std::logic_error("liblbfgs failed with the code " + std::to_string(code));
  }
}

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
    lbfgs_parameter_t settings;
    lbfgs_parameter_init(&settings);
    settings.m = std::clamp(static_cast<int>(2'000'000 / point_.size()), 6, 24);
    settings.epsilon = 0;
    settings.max_linesearch = 30;
    // Steps are multiples of the direction, and the first is 1 / |slope|. The limit must leave room for it.
    settings.max_step = 1e4 / std::min(1.0, steepness_);
    if (axes_.lasso().size() > 0) {
      settings.orthantwise_c = axes_.lasso().strength(0);
      settings.orthantwise_end = static_cast<int>(axes_.lasso().size());
      settings.linesearch = LBFGS_LINESEARCH_BACKTRACKING;
    }
    const auto size = static_cast<int>(point_.size());
    const std::unique_ptr<double, void (*)(double*)> x(lbfgs_malloc(size), lbfgs_free);
    if (!x) throw std::bad_alloc();
    std::ranges::copy(point_, x.get());
    const int code = lbfgs(size, x.get(), nullptr, on_evaluate, on_progress, this, &settings);
    if (failure_) std::rethrow_exception(failure_);
    check_outcome(code);
  }

  // An exception must not pass through liblbfgs, so it waits here until the round has ended.
  void guarded(const auto& work) {
    try {
      if (!failure_) work();
    } catch (...) {
      failure_ = std::current_exception();
    }
  }

  static double on_evaluate(void* instance, const double* x, double* g, int /*padded_size*/,
                            double /*step*/) {
    auto& search = *static_cast<Search*>(instance);
    const std::size_t size = search.point_.size();
    double value = INFINITY;
    // A model that is flat to rounding can send the search to NaN, which is only a failed step.
    if (!std::all_of(x, x + size, [](double entry) { return std::abs(entry) < 1e100; })) return value;
    search.guarded([&] { value = search.evaluate({x, size}, {g, size}); });
    return value;
  }

  static int on_progress(void* instance, const double* x, const double* g, double value, double /*x_norm*/,
                         double /*g_norm*/, double /*step*/, int /*padded_size*/, int /*iteration*/,
                         int /*evaluations*/) {
    auto& search = *static_cast<Search*>(instance);
    if (!(value < search.value_ + 1e-9))
      return 1;  // NOLINT(readability-simplify-boolean-expr): NaN fails too
    search.guarded([&] {
      search.point_.assign(x, x + search.point_.size());
      search.idle_ = value < search.value_ ? 0 : search.idle_ + 1;
      search.value_ = value;
      search.steepness_ = search.axes_.lasso().steepness(search.point_, {g, search.point_.size()});
      search.going_ = search.monitor_.advance(search.point_, search.loss_);
    });
    return search.going_ && !search.failure_ && search.is_steep() && search.idle_ < 5 ? 0 : 1;
  }

  Monitor& monitor_;
  const Coordinates& axes_;
  std::vector<double> point_;
  double loss_ = 0;  // of the last evaluation
  double value_ = 0;
  double steepness_ = 0;
  int idle_ = 0;  // iterations since the value last fell
  bool going_ = true;
  std::exception_ptr failure_;
};

}  // namespace

Fit minimise_by_lbfgs(Monitor& monitor, std::vector<double> point) {
  if (monitor.coordinates.lasso().has_groups()) return minimise_by_proximal_lbfgs(monitor, std::move(point));
  return Search(monitor, std::move(point)).run();
}

}  // namespace bmc::learn
