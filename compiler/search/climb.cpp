#include "compiler/search/climb.hpp"

#include <algorithm>
#include <cmath>

#include "compiler/plan/phases.hpp"
#include "compiler/search/chooser.hpp"

namespace bmc::search {
namespace {

constexpr double kWork = 2.2e11;
constexpr double kShareForRising = 0.3;        // of the work; each step costs about as much as all before it
constexpr double kShareForSimplifying = 0.15;  // beyond the rest
constexpr double kLargestOverrun = 0.3;        // at which fits are cut short
constexpr double kPatience = 100;              // moves without a better validation loss
constexpr double kLeastGain = 0.5;             // in nats of total log-likelihood
constexpr std::size_t kMovesBetweenPrices = 16;
constexpr std::size_t kLeastDealtBatch = 4;
constexpr std::uint32_t kAnyWidth = 64;

Limits limits_of(const Problem& problem, const SearchOptions& options) {
  const std::uint32_t width = options.max_width.value_or(kAnyWidth);
  // Among so many pairs, chance alone makes the best seem worth about the logarithm of their number.
  const auto units = static_cast<double>(problem.visible.unit_count());
  return {{width, std::ldexp(1.0, static_cast<int>(std::max(kLeastTableWidth, width))),
           static_cast<double>(options.max_cost.value_or(options.max_width ? kMostCost : kUsualCost))},
          options.max_hidden,
          options.max_hidden_states.value_or(options.max_width ? 2 : kMaxStates),
          (2 + std::log(units * units / 2)) / problem.observations};
}

// With the means of the columns.
Draft empty_draft(const Problem& problem) {
  Draft draft(problem.visible);
  for (UnitId unit = 0; unit < draft.unit_count(); ++unit) {
    const learn::Column& column = problem.columns[unit];
    draft.means[unit][0] = column.mean;
    if (!column.shares.empty()) draft.means[unit].assign(column.shares.begin() + 1, column.shares.end());
  }
  return draft;
}

class Climb {
 public:
  Climb(const Workbench& bench, const SearchOptions& options)
      : bench_(bench),
        problem_(bench.problem),
        options_(options),
        limits_(limits_of(problem_, options)),
        budget_(most_work(options)),
        current_(empty_draft(problem_)),
        best_(current_),
        chooser_(options.seed) {}

  Draft run(Found& found) {
    Mover first(bench_, current_, limits_, 0);
    first.plant_tree();
    work_ = first.bench.work;
    adopt(first.draft);
    raise_bound();
    dissolve_needless_hubs();
    trim_needless_edges();
    while (!bench_.must_stop() && work_ < budget_ && !is_settled()) {
      if (moves_ >= next_bargain_) try_lower_price();
      try_moves(chooser_.draw(current_, limits_, moves_ - last_kept_));
    }
    found.stop_reason = is_settled() ? StopReason::Settled : StopReason::Effort;
    merge_needless_hidden();
    trim_needless_edges();
    found.path = path_;
    found.moves = moves_;
    return best_;
  }

 private:
  // The bound doubles at each step, which goes to edges or to hidden states, since nothing fits into a graph
  // that is full.
  void raise_bound() {
    const Bound top = limits_.bound;
    const auto has_room = [&](Bound bound) {
      return bound.width > 0 && bound.cost > 4 * static_cast<double>(current_.order.size()) &&
             Skeleton::of(current_, bound);
    };
    int steps = 0;
    while (has_room(top.widened(-steps - 1))) ++steps;
    for (; steps >= 0 && work_ < budget_ && !bench_.must_stop(); --steps) {
      limits_.bound = top.widened(-steps);
      try_moves({Move::Grow, Move::Hub, Move::Split});
      if (work_ > kShareForRising * budget_) break;
    }
    chooser_.forget_gains();  // which were the bound's doing
  }

  [[nodiscard]] bool is_settled() const {
    return static_cast<double>(moves_ - last_better_) > kPatience * options_.effort &&
           work_ > (1 + (options_.effort / 2)) * work_at_last_better_;
  }

  [[nodiscard]] double criterion(const Draft& draft) const {
    double price = limits_.price * static_cast<double>(draft.size());
    for (const auto& [pair, weights] : draft.edges) price += problem_.price_of_extra(draft, pair);
    return draft.objective + price;
  }

  // The prior of a latent class changes with its states, so the validation rows judge those. It makes spare
  // states harmless, so only the first class needs clear evidence.
  [[nodiscard]] double gain_of(Move move, const Draft& moved) const {
    if (move != Move::Split) return criterion(current_) - criterion(moved);
    const bool is_credible = current_.has_latent_class() || is_clearly_better(moved, current_);
    return is_credible ? current_.validation_loss - moved.validation_loss : 0;
  }

  // For one of so many moves that share the work that is left.
  [[nodiscard]] Workbench bench_for(std::size_t moves) const {
    Workbench bench = bench_;
    bench.most_work = (((1 + kLargestOverrun) * budget_) - work_) / static_cast<double>(moves);
    return bench;
  }

  Outcome make(const std::vector<Move>& moves, std::size_t index, const Ranks& ranks,
               std::optional<Mover>& made) const {
    const Move move = moves[index];
    Mover& mover =
        made.emplace(bench_for(moves.size()), current_, limits_, derive_seed(options_.seed, moves_ + index));
    mover.bench.ranks = &ranks;
    const double gain = mover.make(move) ? gain_of(move, mover.draft) : 0;
    return {gain > kLeastGain / problem_.observations && is_within_limits(mover.draft, options_) ? gain : 0,
            mover.bench.work};
  }

  // Ranks take whole moves if there are enough. The best is then made again by all, which is seldom needed.
  void try_moves(const std::vector<Move>& moves) {
    const Ranks& ranks = *bench_.ranks;
    const bool are_dealt = ranks.size() == 1 || moves.size() >= std::max(kLeastDealtBatch, ranks.size());
    std::vector<std::optional<Mover>> movers(moves.size());
    std::vector<Outcome> outcomes;
    for (const std::vector<double>& both :
         spread(ranks, are_dealt ? moves.size() : 0, [&](std::size_t index) {
           const Outcome outcome = make(moves, index, one_process(), movers[index]);
           return std::vector{outcome.gain, outcome.work};
         }))
      outcomes.push_back({both[0], both[1]});
    for (std::size_t index = outcomes.size(); index < moves.size(); ++index)
      outcomes.push_back(make(moves, index, ranks, movers[index]));
    chooser_.record(moves, outcomes);

    const std::size_t winner = std::ranges::max_element(outcomes, {}, &Outcome::gain) - outcomes.begin();
    double gain = outcomes[winner].gain;
    if (gain > 0 && are_dealt && ranks.size() > 1) gain = make(moves, winner, ranks, movers[winner]).gain;
    for (const Outcome& outcome : outcomes) work_ += outcome.work;
    moves_ += moves.size();
    if (gain > 0) adopt(movers[winner].value().draft);
    if (options_.on_progress) options_.on_progress(stage_of(best_), moves_);
  }

  // On the validation data, by twice what chance would give.
  [[nodiscard]] bool is_clearly_better(const Draft& richer, const Draft& plainer) const {
    const double rows = problem_.validation_observations;
    const double chance = std::sqrt(2 * std::max(1 / rows, plainer.loss - richer.loss) / rows);
    return richer.validation_loss < plainer.validation_loss - (2 * chance);
  }

  void try_lower_price() {
    next_bargain_ = (2 * moves_) + kMovesBetweenPrices;
    Limits cheaper = limits_;
    cheaper.price /= 2;
    if (cheaper.price * problem_.observations < 1) return;
    Mover mover(bench_for(1), current_, cheaper, 0);
    const bool made = mover.make(Move::Grow);
    work_ += mover.bench.work;
    if (!made || !is_clearly_better(mover.draft, current_) || mover.draft.size() <= current_.size() ||
        !is_within_limits(mover.draft, options_))
      return;
    limits_ = cheaper;
    next_bargain_ = moves_;
    adopt(mover.draft);
  }

  // Takes a simpler draft for the best if that lowers the criterion, unless the validation rows clearly
  // object.
  bool try_simpler(const std::function<bool(Mover&)>& simplify) {
    Mover mover(bench_for(1), best_, limits_, 0);
    if (bench_.must_stop() || mover.bench.most_work < 0) return false;
    const bool is_taken = simplify(mover) && criterion(mover.draft) < criterion(best_) &&
                          !is_clearly_better(best_, mover.draft) && is_within_limits(mover.draft, options_);
    work_ += mover.bench.work;
    ++moves_;
    if (is_taken) path_.push_back(stage_of(current_ = best_ = mover.draft));
    if (options_.on_progress) options_.on_progress(stage_of(best_), moves_);
    return is_taken;
  }

  // The last hidden units come first, since they were added with the least to gain.
  void for_hidden_units(const std::function<bool(UnitId)>& goes_on) {
    for (UnitId unit = best_.unit_count() - 1; best_.is_hidden(unit) && goes_on(unit);)
      unit = std::min(unit, best_.unit_count()) - 1;
  }

  // While the bound was low, a hub may have stood in for the edges that did not fit.
  void dissolve_needless_hubs() {
    for_hidden_units(
        [&](UnitId unit) { return try_simpler([&](Mover& mover) { return mover.dissolve(unit); }); });
  }

  // A hidden unit can also stand in for a few plain edges.
  void merge_needless_hidden() {
    for_hidden_units([&](UnitId unit) {
      if (!best_.is_latent_class(unit))
        try_simpler([&](Mover& mover) { return mover.merge(unit) && mover.draft.size() <= best_.size(); });
      return work_ < (1 + kShareForSimplifying) * budget_;
    });
  }

  // The worth of an edge leaves out what its neighbours could take over, so some are kept that do not pay.
  void trim_needless_edges() {
    for (std::size_t count = 1 + (best_.edges.size() / 32); count > 0 && !best_.edges.empty();) {
      if (!try_simpler([&](Mover& mover) { return mover.trim(count); })) count /= 3;
    }
  }

  static Stage stage_of(const Draft& draft) {
    return {draft.edges.size(), draft.hidden_count(), draft.validation_loss};
  }

  void adopt(const Draft& draft) {
    current_ = draft;
    last_kept_ = moves_;
    const auto merit = [&](const Draft& any) {
      return any.validation_loss + (static_cast<double>(any.size()) / problem_.observations);
    };
    const double progress = path_.empty() ? INFINITY : merit(best_) - merit(draft);
    if (progress > 0) best_ = draft;
    if (progress > 1 / problem_.observations) {
      last_better_ = moves_;
      work_at_last_better_ = work_;
    }
    path_.push_back(stage_of(draft));
  }

  const Workbench& bench_;
  const Problem& problem_;
  const SearchOptions& options_;
  Limits limits_;
  double budget_;
  Draft current_;
  Draft best_;
  Chooser chooser_;
  std::vector<Stage> path_;
  double work_ = 0;
  double work_at_last_better_ = 0;

  std::size_t moves_ = 0;
  std::size_t last_kept_ = 0;
  std::size_t last_better_ = 0;
  std::size_t next_bargain_ = 0;  // the move at which a lower price is next tried
};

}  // namespace

bool is_within_limits(const Draft& draft, const SearchOptions& options) {
  if (!options.max_width && !options.max_cost) return true;
  const Network network = draft.network();
  const std::vector<plan::Phase> phases = plan::plan_phases(network, {.for_kernel = false});
  const std::uint32_t width = options.max_width.value_or(kAnyWidth);
  // No rule decimates a unit with many states.
  const bool has_many_states =
      std::ranges::max(std::span(network.state_counts).subspan(draft.input_count)) > 2;
  return width_of(phases) <= width &&
         phases[0].work <= static_cast<double>(options.max_cost.value_or(kMostCost)) &&
         (width > kDecimatableWidth || has_many_states || decimatable(phases));
}

double most_work(const SearchOptions& options) {
  // The narrowest networks have far less to gain from a long search.
  return options.effort * (options.max_width.value_or(kAnyWidth) <= kDecimatableWidth ? kWork / 4 : kWork);
}

Draft climb(const Workbench& bench, const SearchOptions& options, Found& found) {
  return Climb(bench, options).run(found);
}

}  // namespace bmc::search
