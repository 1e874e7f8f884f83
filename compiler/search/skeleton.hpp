// The edges among a draft's free units, with an order that proves what they cost.
#pragma once

#include <cmath>
#include <optional>

#include "compiler/search/draft.hpp"

namespace bmc::search {

struct Bound {
  // On each unit's neighbours at its turn: their number, and their joint states. Any one is always allowed.
  std::uint32_t width;
  double states;
  double cost;  // on the joint states of all steps, each with its own unit

  // With room for so many more two-state neighbours everywhere, or fewer.
  [[nodiscard]] Bound widened(int steps) const {
    return {static_cast<std::uint32_t>(std::max(0, static_cast<int>(width) + steps)),
            std::ldexp(states, steps), std::ldexp(cost, steps)};
  }
};

class Skeleton {
 public:
  // With no edges, and the draft's last order.
  Skeleton(const Draft& draft, Bound bound);

  // With all the draft's edges, in the cheapest order that is quickly found.
  static std::optional<Skeleton> of(const Draft& draft, Bound bound);

  // Adds the edge if the bound allows it in this order, or with `reorder` in a new one.
  bool try_add(Pair pair, bool reorder);

  [[nodiscard]] const std::vector<UnitId>& order() const { return order_; }  // of the free units
  [[nodiscard]] double cost() const { return cost_; }

  // A unit with its neighbours at its turn. A new unit that joins only these adds no other edges.
  [[nodiscard]] std::vector<UnitId> bag(UnitId unit) const;

  [[nodiscard]] double effort() const { return effort_; }  // in min_fill's lookups

 private:
  using Steps = std::vector<std::uint32_t>;

  // Of a step with these neighbours; infinite if the bound does not allow them.
  [[nodiscard]] double cost_of(const std::vector<UnitId>& order, std::size_t step, const Steps& later) const;
  bool try_join(UnitId a, UnitId b);
  bool adopt(std::vector<UnitId> order, double most_cost);
  bool find_order(std::uint64_t seed, double most_cost);

  UnitId first_;  // free unit
  Bound bound_;
  std::vector<double> states_;
  Graph graph_;
  std::vector<UnitId> order_;
  std::vector<std::uint32_t> step_of_;
  std::vector<Steps> later_;  // each step's neighbours at its turn, ascending
  double cost_ = 0;
  double effort_ = 0;
};

}  // namespace bmc::search
