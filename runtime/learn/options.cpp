#include "runtime/learn/options.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "runtime/learn/features.hpp"
#include "runtime/learn/information.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/option_names.hpp"

namespace bmc::learn {
namespace {

void require(bool condition, const std::string& rule) {
  if (!condition) throw UsageError(rule);
}

void check_method(const TrainOptions& options, bool step_was_given, const Task& task) {
  const Method method = options.method;
  const bool searches = options.searches();
  const std::string flag = option("method", name_of(method));
  require(method != Method::Lbfgs || task.teacher.is_exact(),
          flag + " needs exact gradients, but these are sampled; use adam, gd or sign");
  require(method != Method::ConjugateGradient || task.judge.is_exact(),
          flag + " needs an exact loss, but this one is sampled; use adam, gd or sign");
  require(!searches || !step_was_given,
          flag + fmt::format(" finds its own steps, so {} does not apply", option("step")));
  require(!searches || (!options.noisy() && !options.stop_frozen),
          fmt::format("{} and {} need {}, sign or adam", option("noise"), option("stop_frozen"),
                      option("method", "gd")));
  require(
      std::ranges::max(options.l1) == 0 || (method != Method::ConjugateGradient && method != Method::Sign),
      flag + fmt::format(" cannot reach the zeros that {} is for; use lbfgs, gd or adam", option("l1")));
}

void check_penalties(const TrainOptions& options, const Task& task) {
  const bool several = options.penalties().size() > 1;
  require(!several || options.selection != Selection::Default || task.validation != nullptr,
          fmt::format("several penalties need {}, ebic or cv, or {}, to choose among them",
                      option("select", "bic"), option("validation", "FILE")));
  require(options.selection == Selection::Default || options.penalties()[0].any(),
          fmt::format("{} chooses among penalties; list some with {} or {}", option("select"), option("l1"),
                      option("l2")));
  require((options.selection != Selection::Bic && options.selection != Selection::Ebic) ||
              std::ranges::max(options.l1) > 0,
          fmt::format("{} and ebic count the edges that {} leaves; for {} alone, use {}",
                      option("select", "bic"), option("l1"), option("l2"), option("select", "cv")));
  require(
      options.selection == Selection::Default || task.judge.data().weight_kind != WeightKind::Distribution,
      fmt::format("{} allows for chance in a sample, but an exact distribution has none; use {}",
                  option("select"), option("validation", "FILE")));
  require(!options.refit || std::ranges::max(options.l1) > 0,
          fmt::format("{} keeps the edges that {} leaves, so it needs {}", option("refit"), option("l1"),
                      option("l1")));
}

void check_standard_errors(const TrainOptions& options, const Task& task) {
  require(!options.penalties()[0].any() || options.refit,
          fmt::format("a penalised fit has no standard errors; drop the penalty, or add {} to {}",
                      option("refit"), option("l1")));
  require(task.validation == nullptr || options.refit,
          fmt::format("weights kept by {} are no optimum, so they have no standard errors",
                      option("validation")));
  require(task.teacher.is_exact() || task.exact_refit,
          fmt::format("{} needs an exact engine", option("standard_errors")));
  require(task.judge.data().weight_kind != WeightKind::Distribution,
          "an exact distribution is no sample, so a fit to it has no standard errors");
  if (!options.refit && task.judge.evaluator().network().values.size() > kMostInformationAxes) {
    throw InputError(
        fmt::format("this passes the limit of {} parameters for standard errors", kMostInformationAxes));
  }
}

// Hidden units that start alike tend to stay alike, so they start as far apart as they can without
// saturating.
double default_init_scale(const Network& network) {
  if (std::ranges::count(network.roles, Role::Hidden) == 0) return 0.1;
  std::vector<std::size_t> degrees(network.unit_count());
  for_joined_sets(network, [&](std::span<const Feature> set) {
    for (const Literal literal : set[0].literals) ++degrees[literal.unit];
  });
  return std::min(0.5, 1.3 / std::sqrt(1 + std::ranges::max(degrees)));
}

}  // namespace

std::string_view name_of(Method method) {
  return std::array{"auto", "lbfgs", "cg", "gd", "sign", "adam", "pseudo", "persistent"}.at(
      static_cast<std::size_t>(method));
}

std::string_view name_of(StopReason reason) {
  return std::array{"converged", "stalled", "iterations", "gain", "frozen", "annealing", "interrupted"}.at(
      static_cast<std::size_t>(reason));
}

std::vector<Penalty> TrainOptions::penalties() const {
  std::vector<Penalty> all;
  for (const double first : l1) {
    for (const double second : l2) all.push_back({first, second});
  }
  std::ranges::sort(all, std::greater{}, [](Penalty penalty) { return std::pair(penalty.l1, penalty.l2); });
  return all;
}

void Task::validate(const std::vector<double>& params, TracePoint& point) const {
  if (validation == nullptr) return;
  const Sum held_out = validation->loss(params.data(), false);
  point.validation_loss = held_out.total;
  point.validation_error = held_out.total_error;
}

TrainOptions resolve(const TrainOptions& given, const Task& task) {
  TrainOptions options = settle_defaults(given, task);
  check_method(options, given.step.has_value(), task);
  check_penalties(options, task);
  if (options.standard_errors) check_standard_errors(options, task);
  if ((options.stop_gain || options.stop_annealing > 0) && task.judge.has_missing_cells()) {
    throw InputError(fmt::format("{} and {} need complete rows, but some cells are missing",
                                 option("stop_gain"), option("stop_annealing")));
  }
  return options;
}

TrainOptions settle_defaults(TrainOptions options, const Task& task) {
  if (options.method == Method::Default)
    options.method = task.teacher.is_exact() && !options.noisy() ? Method::Lbfgs : Method::Adam;
  if (!options.init_scale) options.init_scale = default_init_scale(task.judge.evaluator().network());
  if (!options.iterations)
    options.iterations = options.searches() ? 2 * kDefaultSmallSteps : kDefaultSmallSteps;
  if (!options.step) options.step = options.method == Method::Adam ? 0.05 : 0.1;
  if (!options.check_every) options.check_every = task.judge.is_exact() ? 1 : kDefaultSampledCheck;
  if (options.samples == 0) options.samples = gibbs::kLeastSamples;
  return options;
}

}  // namespace bmc::learn
