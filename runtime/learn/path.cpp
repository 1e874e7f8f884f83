#include "runtime/learn/path.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/learn/folds.hpp"
#include "runtime/learn/pseudo/rough_fit.hpp"
#include "runtime/learn/restarts.hpp"

namespace bmc::learn {

std::size_t best_of(const Fits& fits) {
  const auto rank = [](const Fit& fit) {
    return std::pair(fit.stop_reason != StopReason::Annealing, fit.merit);
  };
  return std::ranges::min_element(fits, {}, rank) - fits.begin();
}

Path::Path(const Task& task, const TrainOptions& given)
    : task_(task),
      given_(given),
      options_(settle_defaults(given, task)),
      network_(task.judge.network()),
      pseudo_(dynamic_cast<const Pseudolikelihood*>(&task.teacher)),
      observations_(Observations(task.judge.data()).effective_count()),
      columns_(describe_columns(task.judge)),
      groups_(network_, columns_, given.finds_edges) {
  if (is_pseudo()) multiplicities_ = pseudo_->multiplicities(columns_);
  options_.on_checkpoint = [this, tell = given.on_checkpoint](const Fit& fit) {
    const std::scoped_lock lock(checkpoint_mutex_);
    if (fit.merit >= checkpoint_merit_) return;
    checkpoint_merit_ = fit.merit;
    tell(fit);
  };
}

Run Path::run_of(std::size_t restart, const Loss* validation) const {
  return {{task_.judge, task_.teacher, validation}, options_, columns_, restart};
}

// With hidden units the slopes at 0 vanish, so there it is the largest covariance that two units can have.
double Path::strongest_l1() {
  if (network_.has(Role::Hidden) || !task_.teacher.is_exact() || !options_.searches())
    return std::pow(1 - network_.off_value(), 2) / 4 / network_.temperature;
  const std::vector<double> zeros(network_.values.size());
  Fit fit = run_of(0, nullptr).fit({}, groups_.dropped(zeros), zeros);
  if (fit.is_blank) throw Cancelled();
  warm_start_ = std::move(fit.params);
  const std::vector<double> pulls = groups_.pulls(task_.teacher.loss(warm_start_.data(), true).gradient);
  return std::max(1e-9, pulls.empty() ? 0 : 1.001 * std::ranges::max(pulls));
}

// Only the edges whose slopes could overcome the penalty take part, until no other's can.
Fit Path::fit_screened(const Run& run, Penalty penalty, std::vector<double> start) const {
  std::vector<bool> dropped = groups_.dropped(start);
  const auto admits_more = [&](const std::vector<double>& params) {
    const std::vector<double> pulls = groups_.pulls(pseudo_->loss(params.data(), true).gradient);
    const std::vector<bool> before = dropped;
    for (std::size_t index = 0; index < pulls.size(); ++index)
      dropped[index] = dropped[index] && pulls[index] <= penalty.l1;
    return dropped != before;
  };
  admits_more(start);
  Fit fit = run.fit(penalty, dropped, std::move(start));
  is_cut_short(options_, [&] {
    while ((fit.stop_reason == StopReason::Converged || fit.stop_reason == StopReason::Stalled) &&
           admits_more(fit.params))
      fit = continued(fit, run.fit(penalty, dropped, fit.params));
  });
  return fit;
}

Fits Path::fit(Penalty penalty) {
  // Both halves of a refit run to their optimum, so validation data only judge it afterwards.
  const Loss* validation = options_.refit ? nullptr : task_.validation;
  checkpoint_merit_ = INFINITY;
  Fits fits = run_restarts(task_, options_, [&](std::size_t restart) {
    Run run = run_of(restart, validation);
    // A refit needs only to know the edges, and one that prunes them only roughly.
    if (is_pseudo() && options_.refit)
      run.options.flat_slope = (options_.finds_edges ? 10 : 1) * negligible_slope(task_.judge.data());
    std::vector<double> start = restart == 0 && !warm_start_.empty() ? warm_start_ : run.start(penalty);
    return is_pseudo() && penalty.l1 > 0 ? fit_screened(run, penalty, std::move(start))
                                         : run.fit(penalty, {}, std::move(start));
  });
  std::erase_if(fits, [](const Fit& fit) { return fit.is_blank; });
  if (fits.empty()) throw Cancelled();
  const std::vector<double>& best = fits[best_of(fits)].params;
  edges_before_refit_ = groups_.kept(best);
  // A hidden unit that a stronger penalty has cut off would never come back, and validation could keep the
  // last penalty's weights as this one's. Sampled steps would gain no time by it.
  if (!network_.has(Role::Hidden) && validation == nullptr && !options_.stop_gain &&
      task_.teacher.is_exact() && !options_.noisy() && options_.method != Method::Persistent)
    warm_start_ = best;
  if (!options_.refit || all_must_stop(task_, options_)) return fits;
  return run_restarts(task_, options_, [&](std::size_t restart) {
    if (is_pseudo()) return refit_roughly(fits[restart], restart);
    std::shared_ptr<const Loss> exact;
    is_cut_short(options_, [&] {
      exact = task_.exact_refit ? task_.exact_refit(task_.judge, fits[restart].params, false) : nullptr;
    });
    return refit(fits[restart], restart, exact.get());
  });
}

void Path::validate(Fit& fit) const {
  task_.validate(fit.params, fit.best);
  fit.merit = fit.best.validation_loss.value_or(fit.merit);
}

Fit Path::refit(const Fit& sparse, std::size_t restart, const Loss* exact, Penalty penalty) const {
  Run run{exact != nullptr ? Task{*exact, *exact} : Task{task_.judge, task_.teacher}, options_, columns_,
          restart};
  // An exact refit has the defaults of exact training, unless a step was chosen for the sampled fit.
  if (exact != nullptr && (options_.method == Method::Persistent || (!given_.step && !given_.stop_frozen))) {
    TrainOptions own = given_;
    if (is_pseudo() || options_.method == Method::Persistent) own.method = Method::Lbfgs;
    own.on_checkpoint = options_.on_checkpoint;
    run.options = settle_defaults(own, run.task);
  }
  Fit fit = sparse;
  is_cut_short(options_, [&] {
    fit = continued(sparse, run.fit(penalty, groups_.dropped(sparse.params), sparse.params));
    validate(fit);
  });
  return fit;
}

// The pseudolikelihood counts an edge at both its ends.
Penalty Path::prior(bool for_pseudolikelihood) const {
  return {.l2 = (for_pseudolikelihood ? 2 : 1) / (kPriorDeviation * kPriorDeviation * observations_)};
}

Penalty Path::bound_runaway_weights(Fit& fit) const {
  constexpr double kRunaway = 10;
  bool any = false;
  for (std::size_t index = 0; const std::uint32_t group : groups_.of_parameters())
    any = (std::abs(fit.params[index++]) > kRunaway && group != kNone) || any;
  if (!any) return {};
  fit = refit(fit, 0, fit.is_unjudged ? nullptr : task_.exact_refit(task_.judge, fit.params, true).get(),
              prior(fit.is_unjudged));
  return prior(false);
}

// A few iterations show most of the edges that are not worth their price.
Fit Path::refit_roughly(const Fit& sparse, std::size_t restart) const {
  constexpr std::size_t kBeforePruning = 10;
  Run whole = run_of(restart, nullptr);
  whole.options.flat_slope = negligible_slope(task_.judge.data());
  Run brief = whole;
  brief.options.flat_slope *= 5;
  brief.options.iterations = std::min(kBeforePruning, options_.iterations.value());
  Fit fit = sparse;
  const auto go_on = [&](const Run& run, const std::vector<double>& params) {
    fit = continued(fit,
                    run.fit(options_.finds_edges ? prior(true) : Penalty{}, groups_.dropped(params), params));
  };
  is_cut_short(options_, [&] {
    for (std::vector<double> params = sparse.params; options_.finds_edges;) {
      go_on(brief, params);
      params = fit.params;
      if (fit.stop_reason == StopReason::Interrupted || !prune(params)) break;
    }
    go_on(whole, fit.params);
    validate(fit);
  });
  return fit;
}

// EBIC's charge for choosing so many edges. A search takes Chen and Chen's own count of the choices, which is
// as strict about the first edge but less so about the hundredth.
double Path::price_of_choice(std::size_t edges) const {
  if (options_.selection != Selection::Ebic || edges == 0) return 0;
  const auto possible = static_cast<double>(groups_.size());
  const double gamma = options_.ebic_gamma.value_or(options_.finds_edges ? 0.75 : 0.5);
  if (!options_.finds_edges) return 2 * gamma * static_cast<double>(edges) * std::log(possible);
  double choices = 0;
  for (std::size_t chosen = 1; chosen <= std::min(edges, groups_.size() / 2); ++chosen)
    choices += std::log(((possible + 1) / static_cast<double>(chosen)) - 1);
  return 2 * gamma * choices;
}

// For each group, and last for all other parameters.
std::vector<double> Path::prices(bool by_pseudolikelihood, double for_edge) const {
  // Cross-validation is forecast by AIC.
  const double for_parameter = options_.selection == Selection::CrossValidation ? 2 : std::log(observations_);

  std::vector<double> prices(network_.edges.size() + network_.terms.size() + 1);
  for (std::size_t index = 0; const std::uint32_t group : groups_.of_parameters()) {
    double& price = group == kNone ? prices.back() : prices[group];
    const double times = by_pseudolikelihood ? multiplicities_[index++] : 1;
    price += times * (for_parameter + (price == 0 && group != kNone ? for_edge : 0));
  }
  return prices;
}

double Path::price_of(std::span<const double> params, bool by_pseudolikelihood) const {
  const std::size_t edges = std::max<std::size_t>(1, groups_.kept(params));
  std::vector<double> unpaid =
      prices(by_pseudolikelihood, price_of_choice(edges) / static_cast<double>(edges));
  double sum = unpaid.back();
  for (std::size_t index = 0; const std::uint32_t group : groups_.of_parameters())
    sum += params[index++] != 0 && group != kNone ? std::exchange(unpaid[group], 0) : 0;
  return sum;
}

// Drops edges that are not worth their price, and returns whether there were any. Two close calls may stand
// in for each other, so only the weaker half of those go at once.
bool Path::prune(std::vector<double>& params) const {
  const std::span<const std::uint32_t> groups = groups_.of_parameters();
  const std::vector<bool> dropped = groups_.dropped(params);
  const std::vector<double> worths = pseudo_->without(dropped).worths(params, groups, columns_);
  const std::size_t edges = std::max<std::size_t>(1, groups_.kept(params));
  const std::vector<double> price = prices(true, price_of_choice(edges) - price_of_choice(edges - 1));
  std::vector<std::pair<double, std::size_t>> weak;
  for (std::size_t index = 0; index < params.size(); ++index) {
    if (groups[index] == kNone || dropped[index]) continue;
    const double ratio = 2 * observations_ * worths[groups[index]] / price[groups[index]];
    if (ratio < 1) weak.emplace_back(ratio, index);
  }
  if (weak.empty()) return false;
  std::ranges::sort(weak);
  const double bar = std::max(0.7, weak[(weak.size() - 1) / 2].first);
  for (const auto& [ratio, index] : weak) params[index] = ratio <= bar ? 0 : params[index];
  return true;
}

}  // namespace bmc::learn
