#include "compiler/search/search.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numeric>
#include <utility>

#include "compiler/plan/phases.hpp"
#include "compiler/search/moves.hpp"
#include "compiler/search/problem.hpp"
#include "runtime/solve/reference/lane_engine.hpp"

namespace bmc::search {
namespace {

constexpr double kWork = 1e12;          // about three minutes on two cores
constexpr std::size_t kPatience = 100;  // moves without a better validation loss
constexpr std::size_t kMovesAtOnce = 2;
constexpr std::array kMoves{Move::Overgrow, Move::Thin, Move::Rewire, Move::Hub, Move::Twins, Move::Bags};

class Search {
 public:
  Search(const Problem& problem, const SearchOptions& options)
      : problem_(problem),
        options_(options),
        current_(problem.visible),
        best_(current_),
        random_(options.seed) {
    for (UnitId unit = 0; unit < current_.unit_count(); ++unit) {
      const learn::Column& column = problem.columns[unit];
      current_.means[unit][0] = column.mean;
      if (!column.shares.empty()) current_.means[unit].assign(column.shares.begin() + 1, column.shares.end());
    }
    // Among so many pairs, chance alone makes the best seem worth about the logarithm of their number.
    const auto units = static_cast<double>(problem.visible.unit_count());
    limits_ = {
        options.max_width, options.max_hidden, (2 + std::log(units * units / 2)) / problem.observations,
        std::ldexp(1.0, static_cast<int>(kLeastTableWidth - std::min(kLeastTableWidth, options.max_width))),
        static_cast<double>(
            std::ranges::max(std::span(problem.visible.state_counts).subspan(current_.input_count)))};
  }

  Draft run(Found& found) {
    Mover first(problem_, current_, limits_, 0);
    first.plant_tree();
    first.bench.validate(first.draft);
    adopt(first.draft);
    // Width is spent a step at a time, on edges or on a hub, since nothing fits into a graph that is full.
    for (limits_.width = std::min(1U, options_.max_width); !problem_.must_stop(); ++limits_.width) {
      try_moves({Move::Grow, Move::Hub});
      if (limits_.width == options_.max_width) break;
    }
    while (!problem_.must_stop() && work_ < kWork * options_.effort && !is_settled()) {
      if (moves_ % 16 == 0) try_lower_price();
      std::vector<Move> moves(kMovesAtOnce);
      std::ranges::generate(moves, [&] { return pick_move(); });
      try_moves(moves);
    }
    found.stop_reason = is_settled() ? StopReason::Settled : StopReason::Effort;
    merge_needless_hidden();
    found.path = path_;
    found.moves = moves_;
    return best_;
  }

 private:
  // Each kind of move is tried in proportion to what it has lately gained for its work.
  struct Record {
    double gain = 0;
    double work = 0;
  };

  [[nodiscard]] bool is_settled() const {
    return static_cast<double>(moves_ - last_better_) > kPatience * options_.effort;
  }

  [[nodiscard]] double criterion(const Draft& draft) const {
    return draft.objective + (limits_.price * static_cast<double>(draft.size())) +
           problem_.price_of_extra(draft.extra_weights());
  }

  Move pick_move() {
    std::array<double, kMoves.size()> chances{};
    std::ranges::transform(kMoves, chances.begin(), [&](Move move) {
      const Record& record = records_[move];
      return record.work > 0 ? record.gain / record.work : 0;
    });
    const double fair = (std::reduce(chances.begin(), chances.end()) / 2 / chances.size()) + 1e-300;
    double rest = random_.uniform() * (std::reduce(chances.begin(), chances.end()) + (fair * chances.size()));
    std::size_t index = 0;
    while (index + 1 < chances.size() && (rest -= chances.at(index) + fair) >= 0) ++index;
    // This move has no chance in it, so a second try would end as the first did.
    if (kMoves.at(index) == Move::Overgrow && std::exchange(has_overgrown_, true)) return Move::Thin;
    return kMoves.at(index);
  }

  // The planner has the last word on width, since it is what `check` and the compiler use.
  [[nodiscard]] bool is_within_width(const Draft& draft) const {
    const std::vector<plan::Phase> phases = plan::plan_phases(draft.network());
    // No rule decimates a unit with many states.
    return width_of(phases) <= options_.max_width &&
           (options_.max_width > kDecimatableWidth || limits_.most_states > 2 || decimatable(phases));
  }

  void try_moves(const std::vector<Move>& moves) {
    std::vector<std::optional<Mover>> movers(moves.size());
    std::vector<double> gains(moves.size());
    tbb::parallel_for(std::size_t{0}, moves.size(), [&](std::size_t index) {
      Mover& mover =
          movers[index].emplace(problem_, current_, limits_, derive_seed(options_.seed, moves_ + index));
      if (mover.make(moves[index]))
        gains[index] = std::max(0.0, criterion(current_) - criterion(mover.draft));
      if (gains[index] > 0 && !is_within_width(mover.draft)) gains[index] = 0;
    });
    for (std::size_t index = 0; index < moves.size(); ++index) {
      Record& record = records_[moves[index]];
      record = {(0.7 * record.gain) + gains[index], (0.7 * record.work) + movers[index]->bench.work};
      work_ += movers[index]->bench.work;
    }
    moves_ += moves.size();
    const auto winner = std::ranges::max_element(gains) - gains.begin();
    if (gains[winner] > 0) adopt(movers[winner]->draft);
    if (options_.on_progress) options_.on_progress(stage_of(best_), moves_);
  }

  // On the validation data, by twice what chance would give.
  [[nodiscard]] bool is_clearly_better(const Draft& richer, const Draft& plainer) const {
    const double chance =
        std::sqrt(2 * std::max(0.0, plainer.objective - richer.objective) / problem_.validation_observations);
    return richer.validation_loss < plainer.validation_loss - (2 * chance);
  }

  void try_lower_price() {
    Limits cheaper = limits_;
    cheaper.price /= 2;
    if (cheaper.price * problem_.observations < 1) return;
    Mover mover(problem_, current_, cheaper, 0);
    mover.make(Move::Grow);
    work_ += mover.bench.work;
    if (!is_clearly_better(mover.draft, current_) || mover.draft.size() <= current_.size() ||
        !is_within_width(mover.draft))
      return;
    limits_ = cheaper;
    adopt(mover.draft);
  }

  // A hidden unit can stand in for a few plain edges, and the validation loss is too noisy to tell them
  // apart. Edges of many weights can differ by enough to show.
  void merge_needless_hidden() {
    for (UnitId unit = best_.unit_count() - 1; best_.is_hidden(unit) && !problem_.must_stop();
         unit = std::min(unit, best_.unit_count()) - 1) {
      Mover mover(problem_, best_, limits_, 0);
      if (mover.merge(unit) && mover.draft.size() <= best_.size() &&
          criterion(mover.draft) < criterion(best_) &&
          (best_.extra_weights() == 0 || !is_clearly_better(best_, mover.draft)) &&
          is_within_width(mover.draft)) {
        best_ = mover.draft;
        path_.push_back(stage_of(best_));
      }
      ++moves_;
      if (options_.on_progress) options_.on_progress(stage_of(best_), moves_);
    }
  }

  static Stage stage_of(const Draft& draft) {
    return {draft.edges.size(), draft.hidden_count(), draft.validation_loss};
  }

  void adopt(const Draft& draft) {
    current_ = draft;
    has_overgrown_ = false;
    const auto merit = [&](const Draft& any) {
      return any.validation_loss + (static_cast<double>(any.size()) / problem_.observations);
    };
    const double progress = path_.empty() ? INFINITY : merit(best_) - merit(draft);
    if (progress > 0) best_ = draft;
    if (progress > 1 / problem_.observations) last_better_ = moves_;
    path_.push_back(stage_of(draft));
  }

  const Problem& problem_;
  const SearchOptions& options_;
  Limits limits_;
  Draft current_;
  Draft best_;
  RandomStream random_;
  std::map<Move, Record> records_;
  std::vector<Stage> path_;
  bool has_overgrown_ = false;  // the current draft
  double work_ = 0;
  std::size_t moves_ = 0;
  std::size_t last_better_ = 0;
};

}  // namespace

std::string_view name_of(StopReason reason) {
  return std::array{"settled", "effort", "time_limit", "interrupted"}.at(static_cast<std::size_t>(reason));
}

double expected_seconds(const Network& visible, const Dataset& data, const SearchOptions& options) {
  constexpr double kForCell = 6e-4;  // of a distinct row
  constexpr double kForAllWork = 500;
  return options.effort *
         std::min(kForAllWork, kForCell * static_cast<double>(data.size() * slot_starts(visible).back()));
}

Found find_network(Network visible, const Dataset& data, const Dataset* validation,
                   const SearchOptions& options) {
  const auto start = std::chrono::steady_clock::now();
  const auto interrupted = [&] { return options.interrupted && options.interrupted(); };
  const auto out_of_time = [&] {
    return options.seconds &&
           std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() > *options.seconds;
  };
  Problem problem(std::move(visible), data, validation, options.seed);
  if (options.on_note && !problem.note_of_weights().empty()) options.on_note(problem.note_of_weights());
  problem.must_stop = [&] { return interrupted() || out_of_time(); };

  Found found;
  Draft best = Search(problem, options).run(found);
  if (out_of_time()) found.stop_reason = StopReason::TimeLimit;
  found.validation_loss = best.validation_loss;

  problem.use_all_rows();
  problem.must_stop = interrupted;
  Workbench bench(problem);
  bench.fit(best, found.stop_reason == StopReason::TimeLimit ? 30 : 300);
  if (interrupted()) found.stop_reason = StopReason::Interrupted;
  if (validation != nullptr) {
    bench.validate(best);
    found.validation_loss = best.validation_loss;
  }
  found.loss = best.loss;
  found.edges = best.edges.size();
  found.network = best.network();
  found.network.origin.searched = true;
  found.width = width_of(plan::plan_phases(found.network));
  return found;
}

}  // namespace bmc::search
