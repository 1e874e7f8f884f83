// A network in a form that is easy to edit.
#pragma once

#include <algorithm>
#include <map>

#include "runtime/graph/graph.hpp"
#include "runtime/model/network.hpp"

namespace bmc::search {

using Pair = std::pair<UnitId, UnitId>;  // ascending

inline Pair pair_of(UnitId a, UnitId b) {
  return std::minmax(a, b);
}

// A number for each slot of a unit: each of its states but the first, or a real input's value. An edge has
// one for each pair of its ends' slots, with the second end's fastest.
using Numbers = std::vector<double>;

// Where the weights of each edge, and each unit's biases, start among the parameters of a draft's network.
struct Layout {
  std::vector<std::pair<Pair, std::size_t>> edges;
  std::vector<std::size_t> biases;  // kNone if it has none, or a fixed one
  std::size_t size = 0;
};

// Its units are those of a base network, inputs first, and then the hidden ones.
struct Draft {
  explicit Draft(const Network& visible);

  [[nodiscard]] UnitId unit_count() const { return biases.size(); }
  [[nodiscard]] std::size_t hidden_count() const { return unit_count() - base->unit_count(); }
  [[nodiscard]] std::size_t size() const { return edges.size() + hidden_count(); }  // terms that are a choice
  [[nodiscard]] std::size_t slots(UnitId unit) const { return biases[unit].size(); }
  [[nodiscard]] std::size_t states(UnitId unit) const { return slots(unit) + 1; }
  [[nodiscard]] std::size_t weights(Pair pair) const { return slots(pair.first) * slots(pair.second); }
  [[nodiscard]] bool is_free(UnitId unit) const { return unit >= input_count; }
  [[nodiscard]] bool is_hidden(UnitId unit) const { return unit >= base->unit_count(); }
  [[nodiscard]] bool is_real(UnitId unit) const { return !is_free(unit) && base->state_counts[unit] == 0; }
  // A hidden unit with more than two states. It joins no other hidden unit.
  [[nodiscard]] bool is_latent_class(UnitId unit) const { return is_hidden(unit) && slots(unit) > 1; }
  [[nodiscard]] bool has_latent_class() const;
  [[nodiscard]] std::vector<UnitId> neighbours(UnitId unit) const;
  [[nodiscard]] Numbers chances(UnitId unit) const;  // of all its states, from the means
  [[nodiscard]] Graph graph() const;                 // of all units, with the edges among the free ones

  // Where the weight of two slots lies among those of their edge.
  [[nodiscard]] std::size_t place(UnitId unit, std::size_t slot, UnitId other, std::size_t across) const {
    return unit < other ? (slot * slots(other)) + across : (across * slots(unit)) + slot;
  }

  // With weights of 0, unless it is there.
  void add_edge(Pair pair) { edges.try_emplace(pair, weights(pair)); }
  // These two keep each end's field as it was on average.
  void add_to_edge(Pair pair, const Numbers& amounts, double factor = 1);
  void remove_edge(Pair pair);

  UnitId add_hidden();
  // Adds a state to a hidden unit that has only visible neighbours. It takes half the chance of another.
  void copy_state(UnitId hidden, std::size_t state);
  // In each latent class, one state takes the place of all that have less than this chance.
  void merge_rare_states(double least_chance);
  // Those with fewer than two edges, which can only act as a bias.
  void drop_idle_hidden();

  [[nodiscard]] Network network() const;
  [[nodiscard]] Layout layout() const;
  void take_values(const std::vector<double>& params);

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
