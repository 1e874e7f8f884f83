#include "runtime/learn/selection.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "runtime/learn/folds.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/random.hpp"

namespace bmc::learn {
namespace {

// A path of bmc's own ends once so many weaker penalties have added edges to no avail.
constexpr double kPathRatio = 0.8;
constexpr double kFinestRatio = 0.99;
constexpr std::size_t kPathPatience = 3;
constexpr std::size_t kLongestPath = 60;

// The fits by pseudolikelihood that the exact likelihood may still prefer.
constexpr double kContendersMargin = 20;
constexpr std::size_t kMostContenders = 3;

double criterion_of(const Candidate& candidate) {
  return candidate.criterion.value;
}

Candidate describe(const Path& path, Penalty penalty, const Fit& fit, bool by_pseudolikelihood) {
  Candidate candidate{penalty,
                      path.groups().kept(fit.params),
                      {fit.best.loss, fit.best.loss_error},
                      {fit.merit, fit.best.validation_error},
                      fit.is_unjudged && !by_pseudolikelihood};
  if (path.options().selection == Selection::Default) return candidate;
  const double scale = 2 * path.observations();
  candidate.criterion = {(scale * fit.best.loss) + path.price_of(fit.params, by_pseudolikelihood),
                         scale * fit.best.loss_error};
  return candidate;
}

// Whether a step has passed over models that deserve a look. A search that prunes reaches those anyway.
bool is_leap(const Path& path, std::size_t edges_before) {
  const std::size_t usual = std::max(edges_before / 2, 2 + (path.task().judge.network().unit_count() / 4));
  return !path.options().finds_edges && path.edges_before_refit() > edges_before + usual;
}

std::vector<Fits> walk(Path& path, std::vector<Candidate>& candidates) {
  const TrainOptions& options = path.options();
  std::vector<Fits> fits;
  const auto add = [&](Penalty penalty) {
    if (!fits.empty() && all_must_stop(path.task(), options)) return false;
    if (is_cut_short(options, [&] { fits.push_back(path.fit(penalty)); })) return false;
    candidates.push_back(describe(path, penalty, fits.back()[best_of(fits.back())], path.is_pseudo()));
    return true;
  };
  if (!options.makes_own_path()) {
    for (const Penalty penalty : options.penalties()) {
      if (!add(penalty)) break;
    }
    return fits;
  }
  Penalty penalty = options.penalties()[0];
  penalty.l1 = path.strongest_l1();
  double best = INFINITY;
  double ratio = kPathRatio;
  for (std::size_t idle = 0, edges = 0; fits.size() < kLongestPath && idle < kPathPatience && add(penalty);) {
    if (fits.size() > 1 && ratio < kFinestRatio && is_leap(path, edges)) {
      fits.pop_back();
      candidates.pop_back();
      ratio = std::sqrt(ratio);
      penalty.l1 /= ratio;
      continue;
    }
    const bool grew = path.edges_before_refit() > std::exchange(edges, path.edges_before_refit());
    if (options.refit && edges == path.groups().size()) break;
    const double criterion = criterion_of(candidates.back());
    idle = criterion < best - 1 ? 0 : idle + (grew || edges == path.groups().size() ? 1 : 0);
    best = std::min(best, criterion);
    ratio = std::max(kPathRatio, ratio * ratio);
    penalty.l1 *= ratio;
  }
  return fits;
}

// Each candidate's mean loss on observations that its fit has not seen.
std::vector<Estimate> cross_validate(const Task& task, TrainOptions options,
                                     const std::vector<Candidate>& candidates) {
  const Observations all(task.judge.data());
  options.keep_trace = false;
  options.checkpoint_every = 0;
  std::vector<Estimate> losses(candidates.size());
  for (const Observations& part : all.deal(options.folds, derive_seed(options.seed, options.restarts))) {
    const std::vector<double> held_out = part.row_weights();
    const std::vector<double> kept = all.without(part).row_weights();
    if (std::ranges::max(held_out) == 0 || std::ranges::max(kept) == 0) {
      throw InputError(fmt::format("there are too few observations for {} folds", options.folds));
    }
    const ReweightedTask fold(task, kept);
    const auto test = task.judge.reweighted(held_out);
    Path path(fold.task, options);
    for (std::size_t index = 0; index < losses.size() && !all_must_stop(task, options); ++index) {
      const Fits fits = path.fit(candidates[index].penalty);
      const Sum loss = test->loss(fits[best_of(fits)].params.data(), false);
      const double share = test->total_weight() / task.judge.total_weight();
      losses[index].value += share * loss.total;
      losses[index].error += share * loss.total_error;  // the folds share a seed, so their errors may add up
    }
  }
  return losses;
}

// Refits the best few sets of edges by exact likelihood, and chooses again among those that are narrow
// enough.
void choose_exactly(const Path& path, const std::vector<Fits>& fits, Training& result) {
  const Task& task = path.task();
  std::vector<Candidate>& candidates = result.candidates;
  std::vector<std::size_t> order(candidates.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t index) {
    return std::pair(index != result.chosen, criterion_of(candidates[index]));
  });
  const bool by_loss =
      path.options().selection == Selection::Bic || path.options().selection == Selection::Ebic;
  std::vector<std::vector<bool>> tried;
  for (const std::size_t index : order) {
    Candidate& candidate = candidates[index];
    if (tried.size() == (by_loss ? kMostContenders : 1) ||
        criterion_of(candidate) > criterion_of(candidates[order[0]]) + kContendersMargin)
      return;
    const Fit& rough = fits[index][best_of(fits[index])];
    const std::vector<bool> dropped = path.groups().dropped(rough.params);
    if (std::ranges::find(tried, dropped) != tried.end()) continue;
    tried.push_back(dropped);
    const std::shared_ptr<const Loss> exact = task.exact_refit(task.judge, rough.params, false);
    if (!exact && index == order[0]) return;
    if (!exact) continue;
    Fit fit = path.refit(rough, 0, exact.get());
    if (fit.stop_reason == StopReason::Interrupted) return;
    const Candidate judged = describe(path, candidate.penalty, fit, false);
    candidate.exact = {judged.loss.value, by_loss ? std::optional(criterion_of(judged)) : std::nullopt};
    if (index != order[0] && candidate.exact->criterion >= candidates[result.chosen].exact.value().criterion)
      continue;
    result.chosen = index;
    result.restarts = {std::move(fit)};
  }
}

}  // namespace

Training choose_fit(Path& path, const TrainOptions& given) {
  const Task& task = path.task();
  const TrainOptions& options = path.options();
  Training result{.method = options.method,
                  .weight_kind = task.judge.data().weight_kind,
                  .observations = path.observations()};
  const std::vector<Fits> fits = walk(path, result.candidates);
  if (fits.empty()) throw Cancelled();
  if (options.selection == Selection::CrossValidation) {
    std::vector<Estimate> losses;
    is_cut_short(options, [&] { losses = cross_validate(task, given, result.candidates); });
    for (std::size_t index = 0; index < fits.size() && !all_must_stop(task, options); ++index)
      result.candidates[index].criterion = losses[index];
  }
  result.chosen = std::ranges::min_element(result.candidates, {}, criterion_of) - result.candidates.begin();
  result.restarts = fits[result.chosen];
  if (path.is_pseudo() && options.refit && !all_must_stop(task, options)) {
    if (task.exact_refit) is_cut_short(options, [&] { choose_exactly(path, fits, result); });
    if (!result.candidates[result.chosen].exact)
      result.restarts = {path.refit(result.restarts[best_of(result.restarts)], 0)};
  }
  result.best = best_of(result.restarts);
  return result;
}

}  // namespace bmc::learn
