#include "runtime/learn/bootstrap.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "runtime/learn/folds.hpp"
#include "runtime/learn/selection.hpp"
#include "runtime/support/random.hpp"

namespace bmc::learn {
namespace {

constexpr double kTail = 0.025;

// Interpolated between neighbours, as NumPy's and R's are by default.
double quantile(const std::vector<double>& sorted, double share) {
  const double place = share * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  return std::lerp(sorted[below], sorted[below + 1], place - std::floor(place));
}

// A fit is kept as a 1 and then each parameter that is not 0, with its number, since most may be 0.
std::vector<double> packed(const std::vector<double>& params) {
  std::vector<double> numbers{1};
  for (std::size_t index = 0; index < params.size(); ++index) {
    if (params[index] != 0) numbers.insert(numbers.end(), {static_cast<double>(index), params[index]});
  }
  return numbers;
}

Bootstrap summarise(const std::vector<std::vector<double>>& fits, std::size_t parameters) {
  Bootstrap result{fits.size()};
  std::vector<std::size_t> next(fits.size(), 1);
  std::vector<double> values(fits.size());
  for (std::size_t index = 0; index < parameters; ++index) {
    for (std::size_t fit = 0; fit < fits.size(); ++fit) {
      const bool has = next[fit] < fits[fit].size() && fits[fit][next[fit]] == static_cast<double>(index);
      values[fit] = has ? fits[fit][(next[fit] += 2) - 1] : 0;
    }
    std::ranges::sort(values);
    result.lower.push_back(quantile(values, kTail));
    result.upper.push_back(quantile(values, 1 - kTail));
    result.kept.push_back(static_cast<double>(std::ssize(values) - std::ranges::count(values, 0)) /
                          static_cast<double>(values.size()));
  }
  return result;
}

}  // namespace

std::optional<Bootstrap> bootstrap(const Task& task, const TrainOptions& given,
                                   const std::vector<double>& fitted) {
  TrainOptions options = given;
  options.restarts = 1;
  options.restart_ranks = &one_process();
  options.keep_trace = false;
  options.checkpoint_every = 0;
  options.on_progress = nullptr;
  // Hidden units must go on meaning what they do in the fit.
  if (task.judge.network().has(Role::Hidden) || !options.is_sparse()) options.start = fitted;

  const Observations all(task.judge.data());
  std::atomic<std::size_t> done = 0;
  const auto fit_resample = [&](std::size_t index) {
    std::vector<double> numbers;
    TrainOptions own = options;
    own.seed = derive_seed(~options.seed, index);
    is_cut_short(own, [&] {
      if (all_must_stop(task, own)) return;
      ReweightedTask resample(task, all.resampled(own.seed).row_weights());
      if (own.method == Method::Pseudo)
        resample.task.exact_refit = nullptr;  // whose compiling would take most of the time
      Path path(resample.task, own);
      Training training = choose_fit(path, own);
      if (own.finds_edges) path.bound_runaway_weights(training.restarts[training.best]);
      if (!all_must_stop(task, own)) numbers = packed(training.fit().params);
    });
    if (given.on_resample) given.on_resample(done += given.restart_ranks->size());
    return numbers;
  };
  std::vector<std::vector<double>> fits(given.bootstrap);
  if (task.judge.ranks().size() > 1) {
    for (std::size_t index = 0; index < fits.size(); ++index) fits[index] = fit_resample(index);
  } else {
    fits = spread(*given.restart_ranks, fits.size(), fit_resample);
  }
  std::erase(fits, std::vector<double>{});
  return fits.size() < 2 ? std::nullopt : std::optional(summarise(fits, fitted.size()));
}

}  // namespace bmc::learn
