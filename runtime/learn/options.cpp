#include "runtime/learn/options.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "runtime/learn/features.hpp"
#include "runtime/learn/folds.hpp"
#include "runtime/learn/information.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/option_names.hpp"

namespace bmc::learn {
namespace {

void require(bool condition, const std::string& rule) {
  if (!condition) throw UsageError(rule);
}

void check_method(const TrainOptions& options, const TrainOptions& given, const Task& task) {
  const Method method = options.method;
  const bool searches = options.searches();
  const std::string flag = option("method", name_of(method));
  require(method != Method::Lbfgs || task.teacher.is_exact(),
          flag + " needs exact gradients, but these are sampled; use adam, gd or sign");
  require(method != Method::ConjugateGradient || task.judge.is_exact(),
          flag + " needs an exact loss, but this one is sampled; use adam, gd or sign");
  require(!searches || !given.step,
          flag + fmt::format(" finds its own steps, so {} does not apply", option("step")));
  require((!searches && method != Method::Persistent) || (!options.noisy() && !options.stop_frozen),
          fmt::format("{} and {} need {}, sign or adam", option("noise"), option("stop_frozen"),
                      option("method", "gd")));
  require(!options.is_sparse() || (method != Method::ConjugateGradient && method != Method::Sign),
          flag + fmt::format(" cannot reach the zeros that {} is for; use lbfgs, gd or adam", option("l1")));
  require(method != Method::Pseudo || (!options.stop_gain && options.stop_annealing == 0),
          fmt::format("{} and {} need the likelihood, which {} avoids", option("stop_gain"),
                      option("stop_annealing"), flag));
  require(method == Method::Persistent || given.batch_size == 0,
          fmt::format("{} needs {}", option("batch_size"), option("method", "persistent")));
}

void check_penalties(const TrainOptions& options, const Task& task) {
  const bool several = options.penalties().size() > 1;
  require(!several || options.selection != Selection::Default || task.validation != nullptr,
          fmt::format("several penalties need {}, ebic or cv, or {}, to choose among them",
                      option("select", "bic"), option("validation", "FILE")));
  require(!options.makes_own_path() || !several,
          fmt::format("{} and ebic count the edges that {} leaves; to choose among {} alone, use {}",
                      option("select", "bic"), option("l1"), option("l2"), option("select", "cv")));
  require(
      options.selection == Selection::Default || task.judge.data().weight_kind != WeightKind::Distribution,
      fmt::format("{} allows for chance in a sample, but an exact distribution has none; use {}",
                  option("select"), option("validation", "FILE")));
  require(
      options.bootstrap == 0 || task.judge.data().weight_kind != WeightKind::Distribution,
      fmt::format("an exact distribution is no sample, so {} has nothing to resample", option("bootstrap")));
  require(!options.refit || options.is_sparse(),
          fmt::format("{} keeps the edges that {} leaves, so it needs {}", option("refit"), option("l1"),
                      option("l1")));
}

void check_standard_errors(const TrainOptions& options, const Task& task) {
  require((!options.penalties()[0].any() && !options.is_sparse()) || options.refit,
          fmt::format("a penalised fit has no standard errors; drop the penalty, or add {} to {}",
                      option("refit"), option("l1")));
  require(task.validation == nullptr || options.refit,
          fmt::format("weights kept by {} are no optimum, so they have no standard errors",
                      option("validation")));
  require((task.teacher.is_exact() && task.likelihood() != nullptr && options.method != Method::Persistent) ||
              task.exact_refit,
          fmt::format("{} needs an exact engine and its likelihood; {} gives intervals without them",
                      option("standard_errors"), option("bootstrap")));
  require(task.judge.data().weight_kind != WeightKind::Distribution,
          "an exact distribution is no sample, so a fit to it has no standard errors");
  if (!options.refit && task.judge.network().values.size() > kMostInformationAxes) {
    throw InputError(
        fmt::format("this passes the limit of {} parameters for standard errors", kMostInformationAxes));
  }
}

// Hidden units that start alike tend to stay alike, so they start as far apart as they can without
// saturating.
double default_init_scale(const Network& network) {
  if (!network.has(Role::Hidden)) return 0.1;
  std::vector<std::size_t> degrees(network.unit_count());
  for_joined_sets(network, [&](std::span<const Feature> set) {
    for (const Literal literal : set[0].literals) ++degrees[literal.unit];
  });
  return std::min(0.5, 1.3 / std::sqrt(1 + std::ranges::max(degrees)));
}

constexpr std::size_t kDefaultBatchSize = 100;
constexpr std::size_t kMostUpdatesToMatch = 20'000;

// 200 epochs, or as few as 30 where updates are slow. Repeated rows add little to an epoch.
std::size_t updates_for_hidden(const Loss& rows, std::size_t batch_size) {
  const double epoch =
      std::min(Observations(rows.data()).effective_count(), 4 * static_cast<double>(rows.distinct_rows())) /
      static_cast<double>(batch_size);
  const double affordable = 1.5e11 / static_cast<double>(batch_size * rows.network().edges.size());
  return static_cast<std::size_t>(
      std::clamp(std::clamp(affordable, 30 * epoch, 200 * epoch), 3000.0, 35'000.0));
}

void settle_persistent(TrainOptions& options, const Task& task) {
  const Network& network = task.judge.network();
  const bool has_hidden = network.has(Role::Hidden);
  if (options.batch_size == 0) options.batch_size = has_hidden ? kDefaultBatchSize : gibbs::kLeastSamples;
  if (options.samples == 0) options.samples = has_hidden ? options.batch_size : gibbs::kLeastSamples;
  const auto units = static_cast<double>(network.unit_count());
  // A full step would shake a trained machine out of what it has learnt.
  const bool goes_on = !options.start.empty() || (options.restarts == 1 && has_given_values(network));
  if (!options.step)
    options.step = has_hidden ? std::min(0.1, 8 / units) / (goes_on ? 4 : 1) : 0.06 / std::sqrt(units);
  if (!options.iterations)
    options.iterations =
        has_hidden ? updates_for_hidden(task.judge, options.batch_size) : kMostUpdatesToMatch;
  if (!options.check_every)
    options.check_every =
        task.likelihood() != nullptr
            ? std::max<std::size_t>(kDefaultSampledCheck, *options.iterations / kPersistentChecks)
            : 0;
}

}  // namespace

std::string_view name_of(Method method) {
  return std::array{"auto", "lbfgs", "cg", "gd", "sign", "adam", "pseudo", "persistent"}.at(
      static_cast<std::size_t>(method));
}

std::string_view name_of(StopReason reason) {
  return std::array{"converged", "stalled",   "iterations",  "gain",
                    "frozen",    "annealing", "interrupted", "matched"}
      .at(static_cast<std::size_t>(reason));
}

std::vector<Penalty> TrainOptions::penalties() const {
  std::vector<Penalty> all;
  for (const double first : l1) {
    for (const double second : l2) all.push_back({first, second, finds_edges});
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

ReweightedTask::ReweightedTask(const Task& whole, std::span<const double> weights)
    : judge(whole.judge.reweighted(weights)),
      teacher(&whole.teacher == &whole.judge ? judge : whole.teacher.reweighted(weights)),
      task{*judge, *teacher, nullptr, whole.exact_refit} {}

TrainOptions resolve(const TrainOptions& given, const Task& task) {
  TrainOptions options = settle_defaults(given, task);
  check_method(options, given, task);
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
  if (options.method == Method::Persistent) settle_persistent(options, task);
  if (options.method == Method::Pseudo && !options.init_scale) options.init_scale = 0;
  if (!options.init_scale) options.init_scale = default_init_scale(task.judge.network());
  if (!options.iterations)
    options.iterations = options.searches() ? 2 * kDefaultSmallSteps : kDefaultSmallSteps;
  if (!options.step) options.step = options.method == Method::Adam ? 0.05 : 0.1;
  if (!options.check_every) options.check_every = task.judge.is_exact() ? 1 : kDefaultSampledCheck;
  if (options.samples == 0) options.samples = gibbs::kLeastSamples;
  return options;
}

}  // namespace bmc::learn
