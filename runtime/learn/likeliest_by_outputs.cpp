#include <algorithm>
#include <cmath>

#include "runtime/learn/likeliest.hpp"
#include "runtime/support/error.hpp"

namespace bmc::learn {
namespace {

class OutputSearch {
 public:
  OutputSearch(const Engine& engine, const Workspace& workspace, const Network& network, const Part& part,
               std::span<const double> state, const Effort& effort)
      : engine_(engine),
        network_(network),
        part_(part),
        call_(default_call(network, workspace)),
        outputs_(network.outputs()),
        state_(state.begin(), state.end()),
        cells_(outputs_.size()),
        means_(state.size()),
        starts_(network.state_starts()),
        marginals_(network.is_ising() ? 0 : starts_.back()) {
    for (const UnitId unit : network.inputs()) inputs_.push_back(state[unit]);
    call_.inputs = inputs_.data();
    call_.outputs = cells_.data();
    call_.seed = effort.seed;
    call_.samples = effort.samples;
    call_.values = &log_mass_;
    call_.means = means_.data();
    if (!marginals_.empty()) call_.marginals = marginals_.data();
  }

  bool run(double most_steps) {
    double log_total = 0;
    for (std::size_t step = 0; static_cast<double>(step) < most_steps; ++step) {
      std::ranges::transform(outputs_, cells_.begin(), [&](UnitId unit) { return state_[unit]; });
      try {
        engine_.evaluate(Quantity::LogZ, call_);
      } catch (const ForbiddenError&) {
        if (step == 0) throw;
        log_mass_ = -HUGE_VAL;
      }
      if (step == 0) log_total = log_mass_;
      if (descend()) continue;
      if (!backtrack()) return true;
      // No branch that is cut off holds more than the best state, so there are at least 1 / p of them. Where
      // that is far too many, a better state would hardly make up for it.
      if (log_total - log_best_ > std::log(100 * most_steps)) break;
    }
    return false;
  }

  [[nodiscard]] const std::vector<double>& best() const { return best_; }

 private:
  // A less likely value of an output, left for later.
  struct Fork {
    UnitId unit;
    double value;
    double log_mass;
    std::size_t decided_before;
  };

  [[nodiscard]] std::span<const double> chances(UnitId unit) const {
    return std::span(marginals_).subspan(starts_[unit], network_.state_counts[unit]);
  }

  [[nodiscard]] double likelier_value(UnitId unit) const {
    if (!marginals_.empty())
      return network_.value_of(unit, std::ranges::max_element(chances(unit)) - chances(unit).begin());
    return 2 * means_[unit] > 1 + network_.off_value() ? 1 : network_.off_value();
  }

  // The chance of any other value.
  [[nodiscard]] double doubt(UnitId unit) const {
    if (!marginals_.empty()) return std::max(0.0, 1 - std::ranges::max(chances(unit)));
    return std::abs(likelier_value(unit) - means_[unit]) / (1 - network_.off_value());
  }

  // The likelier of them come up first.
  void leave_for_later(UnitId unit, double taken) {
    const std::ptrdiff_t first = std::ssize(forks_);
    for (std::uint32_t state = 0; state < network_.state_counts[unit]; ++state) {
      const double value = network_.value_of(unit, state);
      const double chance = marginals_.empty() ? doubt(unit) : chances(unit)[state];
      if (value != taken) forks_.push_back({unit, value, log_mass_ + std::log(chance), decided_.size()});
    }
    std::ranges::stable_sort(forks_.begin() + first, forks_.end(), {}, &Fork::log_mass);
  }

  void decide(UnitId unit, double value) {
    state_[unit] = value;
    decided_.push_back(unit);
  }

  // Returns whether the branch needs another step.
  bool descend() {
    if (log_mass_ <= log_best_ + kTie) return false;
    const double hopeless = std::exp(log_best_ - log_mass_);
    const std::size_t before = decided_.size();
    std::size_t open = 0;
    UnitId next = kNone;
    for (const UnitId unit : part_.outputs) {
      if (!std::isnan(state_[unit])) continue;
      ++open;
      if (doubt(unit) <= hopeless) {
        decide(unit, likelier_value(unit));
      } else if (next == kNone || doubt(unit) > doubt(next)) {
        next = unit;  // deciding the most doubtful output lowers both bounds the most
      }
    }
    if (next == kNone && decided_.size() > before) return true;
    double log_left = log_mass_;
    if (next != kNone) {
      const double value = likelier_value(next);
      leave_for_later(next, value);
      decide(next, value);
      log_left += std::log1p(-doubt(next));
    }
    if (log_left <= log_best_ + kTie) return false;
    if (open > 1) return true;
    log_best_ = log_left;
    best_ = state_;
    return false;
  }

  // Goes to the last fork that may still hold a better state, and returns whether there is one.
  bool backtrack() {
    while (!forks_.empty() && forks_.back().log_mass <= log_best_ + kTie) forks_.pop_back();
    if (forks_.empty()) return false;
    const Fork fork = forks_.back();
    forks_.pop_back();
    for (; decided_.size() > fork.decided_before; decided_.pop_back()) state_[decided_.back()] = NAN;
    decide(fork.unit, fork.value);
    return true;
  }

  const Engine& engine_;
  const Network& network_;
  const Part& part_;
  bmc_call call_;
  std::vector<UnitId> outputs_;
  std::vector<double> state_;
  std::vector<double> inputs_;
  std::vector<double> cells_;
  std::vector<double> means_;
  std::vector<std::size_t> starts_;
  std::vector<double> marginals_;  // empty for an Ising network, whose means tell them
  double log_mass_ = 0;
  std::vector<UnitId> decided_;
  std::vector<Fork> forks_;
  std::vector<double> best_;
  double log_best_ = -HUGE_VAL;
};

}  // namespace

bool search_outputs(const Engine& engine, const Workspace& workspace, const Network& network,
                    const Part& part, std::span<double> state, const Effort& effort, double most_steps) {
  OutputSearch search(engine, workspace, network, part, state, effort);
  if (!search.run(most_steps)) return false;
  std::ranges::copy(search.best(), state.begin());
  return true;
}

}  // namespace bmc::learn
