#include "runtime/learn/restarts.hpp"

#include <algorithm>
#include <utility>

namespace bmc::learn {
namespace {

// A fit without its arrays.
struct Summary {
  std::size_t restart;
  TracePoint best;
  double merit;
  std::size_t iterations;
  StopReason stop_reason;
  bool is_unjudged;
  std::optional<Mismatch> mismatch;
  std::size_t trace_size;
};

void share_fits(const Ranks& ranks, std::size_t parameter_count, std::vector<Fit>& fits) {
  std::vector<Summary> summaries;
  std::vector<double> params;
  std::vector<TracePoint> traces;
  for (std::size_t restart = ranks.rank(); restart < fits.size(); restart += ranks.size()) {
    const Fit& fit = fits[restart];
    summaries.push_back({restart, fit.best, fit.merit, fit.iterations, fit.stop_reason, fit.is_unjudged,
                         fit.mismatch, fit.trace.size()});
    std::ranges::copy(fit.params, std::back_inserter(params));
    std::ranges::copy(fit.trace, std::back_inserter(traces));
  }
  params = gathered(ranks, params);
  traces = gathered(ranks, traces);
  auto next_param = params.begin();
  auto next_point = traces.begin();
  for (const Summary& summary : gathered(ranks, summaries)) {
    const auto first_param =
        std::exchange(next_param, next_param + static_cast<std::ptrdiff_t>(parameter_count));
    const auto first_point =
        std::exchange(next_point, next_point + static_cast<std::ptrdiff_t>(summary.trace_size));
    fits[summary.restart] = {{first_param, next_param},
                             summary.best,
                             summary.merit,
                             summary.iterations,
                             summary.stop_reason,
                             {first_point, next_point},
                             summary.is_unjudged,
                             false,
                             summary.mismatch};
  }
}

}  // namespace

std::vector<Fit> run_restarts(const Task& task, const TrainOptions& options,
                              const std::function<Fit(std::size_t restart)>& run) {
  std::vector<Fit> fits(options.restarts);
  in_step(task.judge.ranks(), fits.size(), [&](std::size_t restart) {
    if (options.restart_ranks->owns(restart)) fits[restart] = run(restart);
  });
  if (options.restart_ranks->size() > 1)
    share_fits(*options.restart_ranks, task.judge.network().values.size(), fits);
  return fits;
}

}  // namespace bmc::learn
