#include "compiler/search/workbench.hpp"

#include <cmath>

#include "runtime/learn/monitor.hpp"
#include "runtime/solve/reference/lane_engine.hpp"

namespace bmc::search {

void Workbench::fit(Draft& draft, std::size_t most_iterations) {
  Network network = draft.network();
  const LaneEngine engine(network, draft.order);
  const RowEvaluator evaluator(engine, network);
  const Likelihood likelihood(evaluator, problem.data, problem.weights);
  std::vector<learn::Column> columns = problem.columns;
  for (UnitId unit = columns.size(); unit < draft.unit_count(); ++unit)
    columns.push_back({draft.means[unit][0], std::sqrt(draft.means[unit][0] * (1 - draft.means[unit][0]))});
  const learn::Coordinates axes(network, columns, learn::Coordinates::Kind::Standard, {.l2 = problem.l2});

  // Far less than one observation's worth of progress is not worth waiting for.
  constexpr std::size_t kWindow = 8;
  std::vector<double> history;
  learn::TrainOptions options{
      .method = learn::Method::Lbfgs, .iterations = most_iterations, .check_every = 1};
  options.on_progress = [&](std::size_t /*restart*/, const learn::TracePoint& point) {
    history.push_back(point.objective);
  };
  options.interrupted = [&] {
    return problem.must_stop() ||
           (history.size() > kWindow &&
            history[history.size() - 1 - kWindow] - history.back() < 0.2 / problem.observations);
  };
  const learn::Task task{likelihood, likelihood};
  learn::Monitor monitor(task, axes, options, 0);
  const learn::Fit fit = minimise_by_lbfgs(monitor, axes.point_of(network.values));
  network.values = fit.params;
  draft.take_values(network);
  draft.loss = fit.best.loss;
  draft.objective = fit.best.objective;
  work += engine.work_done() +
          (kWorkOfIteration * static_cast<double>(fit.iterations * (fit.params.size() + 100)));
}

void Workbench::validate(Draft& draft) {
  const Network network = draft.network();
  const LaneEngine engine(network, draft.order);
  const RowEvaluator evaluator(engine, network);
  draft.validation_loss = Likelihood(evaluator, problem.validation, problem.validation_weights)
                              .loss(network.values.data(), false)
                              .total;
  work += engine.work_done();
}

}  // namespace bmc::search
