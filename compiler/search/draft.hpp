// A network in a form that is easy to edit.
#pragma once

#include <algorithm>
#include <map>

#include "runtime/model/network.hpp"

namespace bmc::search {

using Pair = std::pair<UnitId, UnitId>;  // ascending

inline Pair pair_of(UnitId a, UnitId b) {
  return std::minmax(a, b);
}

// A number for each slot of a unit: each of its states but the first, or a real input's value. An edge has
// one for each pair of its ends' slots, with the second end's fastest.
using Numbers = std::vector<double>;

// Its units are those of a base network, inputs first, and then the hidden ones.
struct Draft {
  explicit Draft(const Network& visible);

  [[nodiscard]] UnitId unit_count() const { return biases.size(); }
  [[nodiscard]] std::size_t hidden_count() const { return unit_count() - base->unit_count(); }
  [[nodiscard]] std::size_t size() const { return edges.size() + hidden_count(); }  // terms that are a choice
  [[nodiscard]] std::size_t slots(UnitId unit) const { return biases[unit].size(); }
  [[nodiscard]] std::size_t weights(Pair pair) const { return slots(pair.first) * slots(pair.second); }
  [[nodiscard]] std::size_t extra_weights() const;  // beyond one for each edge
  [[nodiscard]] bool is_free(UnitId unit) const { return unit >= input_count; }
  [[nodiscard]] bool is_hidden(UnitId unit) const { return unit >= base->unit_count(); }
  [[nodiscard]] std::vector<UnitId> neighbours(UnitId unit) const;

  // These keep each end's field as it was on average.
  void add_edge(Pair pair) {
    edges.try_emplace(pair, weights(pair));
  }  // with weights of 0, unless it is there
  void add_to_edge(Pair pair, const Numbers& amounts, double factor = 1);
  void remove_edge(Pair pair);

  UnitId add_hidden();
  // Those with fewer than two edges, which can only act as a bias.
  void drop_idle_hidden();

  [[nodiscard]] Network network() const;
  void take_values(const Network& trained);

  const Network* base;
  UnitId input_count;
  std::map<Pair, Numbers> edges;
  std::vector<Numbers> biases;
  std::vector<Numbers> means;  // of each unit over the data, as last seen

  // From the last fit.
  std::vector<UnitId> order;  // of the free units, but for any added since
  double loss = 0;
  double objective = 0;  // with the penalty
  double validation_loss = 0;
};

}  // namespace bmc::search
