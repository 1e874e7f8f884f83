// The questions about whole states, for a query with no sliced units. The slices of any other are summed
// above it.
#pragma once

#include "runtime/solve/reference/query.hpp"
#include "runtime/solve/slices.hpp"
#include "runtime/solve/solver.hpp"

namespace bmc {

// The largest exponent, -H/T, and how many states reach it.
struct Maximum {
  static constexpr int kCountStep = 400;

  Compensated exponent;
  double count = 1;  // times 2^(kCountStep * count_steps), since 2000 free spins overflow a double
  int count_steps = 0;
};

// A sum of states, with the spread over them of two quantities that add up term by term.
struct Mixture {
  Compensated log_weight;
  Compensated mean_exponent;  // when cold, the differences between these are far below their size
  double exponent_variance = 0;
  Spread units;
};

inline double log_of(const Maximum& entry) {
  return entry.exponent.high;
}
inline double log_of(const Mixture& entry) {
  return entry.log_weight.high;
}

// Throws ForbiddenError if the sum over all states is 0.
inline void require_some_state(double log_weight) {
  if (log_weight < kLeastLogWeight) throw_if_failed(BMC_ERROR_FORBIDDEN);
}

// This one interprets the plan. Compiled code takes its place for wide ones.
class SliceSolver {
 public:
  SliceSolver() = default;
  SliceSolver(const SliceSolver&) = delete;
  SliceSolver& operator=(const SliceSolver&) = delete;
  virtual ~SliceSolver() = default;

  [[nodiscard]] virtual Compensated log_z(const Query& query) const;
  [[nodiscard]] virtual Mixture mixture(const Query& query) const;

  // Entry [unit * count + draw] is a free unit's state.
  [[nodiscard]] virtual std::vector<std::uint8_t> draw(const Query& query, std::size_t count,
                                                       std::uint64_t seed) const;

  // States are counted only `on_grid`, where the terms are whole numbers but for rounding. A state that is
  // asked for gets a value for every unit.
  virtual Maximum maximum(const Query& query, bool on_grid, std::vector<double>* state) const;
};

// Collective: the ranks take the slices in turn.
template <typename Arithmetic>
typename Arithmetic::Entry total_of_slices(const Query& query, const auto& total_of,
                                           const OnChoice<Arithmetic>& on_choice = {}) {
  const Ranks& ranks = query.sliced.empty() ? one_process() : *query.job.ranks;
  std::vector<typename Arithmetic::Entry> round;
  const auto entry_of = [&](std::size_t slice) {
    if (slice % ranks.size() == 0) {
      round.clear();
      if (slice + ranks.rank() < query.slice_count())
        round.push_back(query.in_slice(slice + ranks.rank(), total_of));
      round = gathered(ranks, round);
    }
    return round[slice % ranks.size()];
  };
  return sum_slices<Arithmetic>(query.slice_count(), entry_of, on_choice);
}

}  // namespace bmc
