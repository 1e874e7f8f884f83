#include "runtime/learn/liblbfgs.hpp"

#include <algorithm>
#include <cmath>
#include <exception>
#include <memory>
#include <stdexcept>
#include <string>

namespace bmc::learn {
namespace {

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

struct Round {
  const LbfgsCallbacks& callbacks;
  std::size_t size;
  std::exception_ptr failure;

  // An exception must not pass through liblbfgs, so it waits here until the round has ended.
  void guarded(const auto& work) {
    try {
      if (!failure) work();
    } catch (...) {
      failure = std::current_exception();
    }
  }
};

double on_evaluate(void* instance, const double* x, double* g, int /*padded_size*/, double /*step*/) {
  Round& round = *static_cast<Round*>(instance);
  double value = INFINITY;
  // A model that is flat to rounding can send the search to NaN, which is only a failed step.
  if (std::all_of(x, x + round.size, [](double entry) { return std::abs(entry) < 1e100; }))
    round.guarded([&] { value = round.callbacks.evaluate({x, round.size}, {g, round.size}); });
  return value;
}

int on_progress(void* instance, const double* x, const double* g, double value, double /*x_norm*/,
                double /*g_norm*/, double /*step*/, int /*padded_size*/, int /*iteration*/,
                int /*evaluations*/) {
  Round& round = *static_cast<Round*>(instance);
  bool goes_on = false;
  round.guarded([&] { goes_on = round.callbacks.goes_on({x, round.size}, {g, round.size}, value); });
  return goes_on ? 0 : 1;
}

}  // namespace

lbfgs_parameter_t lbfgs_settings(std::size_t size) {
  lbfgs_parameter_t settings;
  lbfgs_parameter_init(&settings);
  settings.m = std::clamp(static_cast<int>(2'000'000 / size), 6, 24);
  settings.epsilon = 0;
  settings.max_linesearch = 30;
  return settings;
}

void run_lbfgs(Point start, lbfgs_parameter_t settings, const LbfgsCallbacks& callbacks) {
  const auto size = static_cast<int>(start.size());
  const std::unique_ptr<double, void (*)(double*)> x(lbfgs_malloc(size), lbfgs_free);
  if (!x) throw std::bad_alloc();
  std::ranges::copy(start, x.get());
  Round round{callbacks, start.size(), nullptr};
  const int code = lbfgs(size, x.get(), nullptr, on_evaluate, on_progress, &round, &settings);
  if (round.failure) std::rethrow_exception(round.failure);
  check_outcome(code);
}

}  // namespace bmc::learn
