#include "runtime/solve/reference/pruned_sweep.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>

#include "runtime/parallel/float_environment.hpp"
#include "runtime/solve/reference/frontier_table.hpp"
#include "runtime/solve/reference/pattern_trie.hpp"

namespace bmc {
namespace {

using Entry = FrontierTable::Entry;
using Pattern = PatternTrie::Pattern;

constexpr double kSecondsForEntry = 5e-8;
constexpr double kSecondsForVisit = 7e-9;
constexpr double kBytesForEntry = 2.5 * sizeof(Entry);  // with its copy, or with its pattern and its nodes
constexpr double kMostEntries = 1e9;                    // so that places have 32 bits
constexpr std::size_t kEntriesInTask = 1024;
constexpr std::size_t kMostStepsUnpruned = 8;

// What beats a state is nearly always close to it, and to miss it costs only time.
constexpr std::uint64_t kVisitsToPrune = 256;

class Sweeps {
 public:
  Sweeps(const Query& query, bool on_grid, double most_seconds)
      : query_(query),
        on_grid_(on_grid),
        middle_((1 + query.network.off_value()) / 2),
        span_(1 - query.network.off_value()),
        seconds_left_(most_seconds) {}

  void go_there() {
    FrontierTable table(query_, on_grid_);
    const double share = query_.plan.work() / static_cast<double>(query_.plan.steps.size());
    std::size_t survivors = 0;
    for (std::size_t step = 0; step < query_.plan.steps.size(); ++step) {
      set(table, step);
      if (query_.on_step) query_.on_step(static_cast<std::size_t>(std::min(share, 1e18)));
      if (table.entries.size() <= 2 * survivors && step % kMostStepsUnpruned != 0) continue;
      drop_the_beaten(table);
      survivors = table.entries.size();
      kept_[step] = {table.frontier, patterns_of(table)};
      held_bytes_ += static_cast<double>(survivors * sizeof(Pattern));
    }
    bar_ = table.entries[0].best.exponent.value() - rounding_of(table) - (on_grid_ ? 0.25 : 0);
  }

  Maximum come_back(std::vector<double>* state) {
    FrontierTable table(query_, on_grid_);
    std::vector<std::vector<std::uint32_t>> origins(query_.plan.steps.size());
    for (std::size_t step = origins.size(); step-- > 0;) {
      set(table, step);
      if (const auto kept = kept_.extract(step - 1)) keep_the_best(table, kept.mapped());
      for (const Entry& entry : table.entries) origins[step].push_back(entry.origin);
      held_bytes_ += static_cast<double>(origins[step].capacity() * sizeof(std::uint32_t));
    }
    if (state != nullptr) {
      state->assign(query_.clamps.begin(), query_.clamps.end());
      for (std::size_t step = 0, place = 0; step < origins.size(); place = origins[step++][place] / 2)
        (*state)[query_.plan.steps[step].unit] = table.value_of(origins[step][place], 0);
    }
    table.entries[0].best.exponent += query_.clamped_terms();
    return table.entries[0].best;
  }

 private:
  struct Survivors {
    std::vector<UnitId> frontier;
    std::vector<Pattern> patterns;
  };

  // More than all that a search can lose in its sums.
  static double rounding_of(const FrontierTable& table) {
    return (0x1p-44 * table.size()) + std::numeric_limits<double>::min();
  }

  void spend(double seconds) {
    query_.job.throw_if_cancelled();
    if (seconds_left_ -= seconds; seconds_left_ < 0) throw PrunedSweep::GaveUp();
  }

  void set(FrontierTable& table, std::size_t step) {
    const double entries = 2 * static_cast<double>(table.entries.size());
    if (entries > kMostEntries || held_bytes_ + (kBytesForEntry * entries) > query_.memory)
      throw PrunedSweep::GaveUp();
    spend(kSecondsForEntry * entries);
    table.set(query_.plan.steps[step].unit);
  }

  // Scores count the edges ahead too, as if the units there were halfway between their values.
  [[nodiscard]] std::vector<Pattern> patterns_of(const FrontierTable& table) const {
    std::vector<Pattern> patterns(table.entries.size());
    std::ranges::transform(table.entries, patterns.begin(), [](const Entry& entry) {
      return Pattern{entry.bits, entry.best.exponent.value()};
    });
    for (std::size_t bit = 0; bit < table.frontier.size() && middle_ != 0; ++bit) {
      double field = 0;
      for (const FrontierTable::Arm& arm : table.arms_ahead(table.frontier[bit]))
        field += arm.weight * middle_;
      for (auto& [bits, score] : patterns) score += field * table.value_of(bits, bit);
    }
    return patterns;
  }

  // `drops` is given an entry's place, and visits to count down.
  void drop_if(FrontierTable& table, std::uint64_t most_visits,
               const std::function<bool(std::size_t, std::uint64_t&)>& drops) {
    std::atomic<std::uint64_t> visits = 0;
    const auto are_too_many = [&] { return kSecondsForVisit * static_cast<double>(visits) > seconds_left_; };
    tbb::parallel_for(std::size_t{0}, table.entries.size(), kEntriesInTask, [&](std::size_t first) {
      if (query_.job.is_cancelled() || are_too_many()) return;
      const DefaultArithmetic arithmetic;
      std::uint64_t used = 0;
      for (std::size_t place = first; place < std::min(first + kEntriesInTask, table.entries.size());
           ++place) {
        std::uint64_t left = most_visits;
        if (drops(place, left)) table.entries[place].origin = kNone;
        used += most_visits - left;
      }
      visits += used;
    });
    spend(kSecondsForVisit * static_cast<double>(visits));
    std::erase_if(table.entries, [](const Entry& entry) { return entry.origin == kNone; });
  }

  // A bit's stake is the most that the units ahead can gain by it.
  void drop_the_beaten(FrontierTable& table) {
    std::vector<double> stakes;
    for (const UnitId unit : table.frontier) {
      double& stake = stakes.emplace_back();
      for (const FrontierTable::Arm& arm : table.arms_ahead(unit))
        stake += std::abs(arm.weight) * span_ * span_ / 2;
    }
    // On a grid, stakes that lack less than one in all let a tie drop a state too, and ties are common.
    const double discount = on_grid_ ? 0.5 / (1 + std::reduce(stakes.begin(), stakes.end())) : 0;
    for (double& stake : stakes) stake -= discount * stake;
    const std::vector<Pattern> patterns = patterns_of(table);
    const PatternTrie rivals(patterns);
    const double rounding = rounding_of(table);
    drop_if(table, kVisitsToPrune, [&](std::size_t place, std::uint64_t& visits) {
      return rivals.beats({patterns[place].bits, patterns[place].score + rounding}, stakes, visits);
    });
  }

  // The two sweeps have met, and all that neither has counted is the edges between their frontiers.
  void keep_the_best(FrontierTable& table, const Survivors& others) {
    struct Edge {
      std::size_t own_bit, other_bit;
      double weight;
    };
    std::vector<Edge> between;
    for (std::size_t bit = 0; bit < table.frontier.size(); ++bit) {
      for (const FrontierTable::Arm& arm : table.arms_ahead(table.frontier[bit])) {
        const auto other = std::ranges::find(others.frontier, arm.unit) - others.frontier.begin();
        between.push_back({bit, static_cast<std::size_t>(other), arm.weight});
      }
    }
    const PatternTrie partners(others.patterns);
    drop_if(table, UINT64_MAX, [&](std::size_t place, std::uint64_t& visits) {
      const Entry& entry = table.entries[place];
      std::vector<double> fields(others.frontier.size());
      for (const Edge& edge : between)
        fields[edge.other_bit] += edge.weight * (table.value_of(entry.bits, edge.own_bit) - middle_);
      // A partner that follows these fields gains the most, and pays for each bit in which it does not.
      Pattern ideal{0, bar_ - entry.best.exponent.value()};
      for (std::size_t bit = 0; bit < fields.size(); ++bit) {
        ideal.bits |= std::uint64_t{fields[bit] > 0 ? 1U : 0U} << bit;
        ideal.score -= fields[bit] * table.value_of(ideal.bits, bit);
        fields[bit] = span_ * std::abs(fields[bit]);
      }
      return !partners.beats(ideal, fields, visits);
    });
  }

  const Query& query_;
  bool on_grid_;
  double middle_;  // between a unit's values
  double span_;
  double seconds_left_;
  double held_bytes_ = 0;
  std::map<std::size_t, Survivors> kept_;  // after some steps of the first sweep
  double bar_ = 0;                         // the exponent of a ground state passes it
};

}  // namespace

Maximum PrunedSweep::maximum(const Query& query, bool on_grid, std::vector<double>* state) const {
  Sweeps sweeps(query, on_grid, most_seconds_);
  sweeps.go_there();
  return sweeps.come_back(state);
}

}  // namespace bmc
