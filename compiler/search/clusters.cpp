#include "compiler/search/clusters.hpp"

#include <cmath>

#include "runtime/graph/components.hpp"

namespace bmc::search {
namespace {

// The border comes first, as outputs.
std::vector<UnitId> places_in(const Cluster& units, std::size_t unit_count) {
  std::vector<UnitId> places(unit_count, kNone);
  UnitId next = 0;
  for (const UnitId unit : units.border) places[unit] = next++;
  for (const UnitId unit : units.hidden) places[unit] = next++;
  return places;
}

Network network_of(const Cluster& units, const Network& whole) {
  const std::vector<UnitId> places = places_in(units, whole.unit_count());
  const auto is_own = [&](UnitId unit) { return std::ranges::binary_search(units.hidden, unit); };
  Network network{.coding = whole.coding, .values = whole.values};
  for (const UnitId unit : units.border) network.declare("", {}, Role::Output, whole.state_counts[unit]);
  for (const UnitId unit : units.hidden) {
    network.declare("", {}, Role::Hidden, whole.state_counts[unit]);
    network.biases.back() = whole.biases[unit];
  }
  for (const Edge& edge : whole.edges) {
    if (is_own(edge.b)) network.edges.push_back({places[edge.a], places[edge.b], edge.weight});
  }
  for (const Term& term : whole.terms) {
    if (!is_own(term.literals.back().unit)) continue;
    for (Literal& literal : network.terms.emplace_back(term).literals) literal.unit = places[literal.unit];
  }
  return network;
}

std::vector<UnitId> order_of(const Cluster& units, const Draft& draft) {
  const std::vector<UnitId> places = places_in(units, draft.unit_count());
  std::vector<UnitId> order;
  for (const UnitId unit : draft.order) {
    if (draft.is_hidden(unit) && places[unit] != kNone) order.push_back(places[unit]);
  }
  return order;
}

}  // namespace

std::vector<Cluster> clusters_of(const Draft& draft) {
  std::vector<bool> is_hidden(draft.base->unit_count());
  is_hidden.resize(draft.unit_count(), true);
  std::vector<Cluster> clusters;
  std::vector<std::size_t> cluster_of(draft.unit_count());
  for (std::vector<UnitId>& hidden : components(draft.graph(), is_hidden)) {
    std::ranges::sort(hidden);
    for (const UnitId unit : hidden) cluster_of[unit] = clusters.size();
    clusters.push_back({.hidden = std::move(hidden)});
  }
  for (const auto& [pair, weights] : draft.edges) {
    const auto [a, b] = pair;
    if (is_hidden[a] || !is_hidden[b]) continue;
    Cluster& cluster = clusters[cluster_of[b]];
    if (!cluster.border.empty() && cluster.border.back() == a) continue;
    cluster.border.push_back(a);
    cluster.border_states *= draft.is_real(a) ? HUGE_VAL : static_cast<double>(draft.states(a));
  }
  return clusters;
}

SmallCluster::SmallCluster(Cluster units, const Draft& draft, const Network& whole, const Rows& rows)
    : units_(std::move(units)),
      network_(network_of(units_, whole)),
      engine_(network_, order_of(units_, draft)),
      workspace_(engine_),
      pattern_of_row_(rows.complete.rows.size()) {
  auto keys = Eigen::ArrayX<std::uint16_t>::Map(pattern_of_row_.data(), std::ssize(pattern_of_row_));
  for (const UnitId unit : units_.border)
    keys =
        (keys * static_cast<std::uint16_t>(draft.states(unit))) + rows.states.col(unit).cast<std::uint16_t>();
  constexpr std::uint16_t kUnseen = UINT16_MAX;
  std::vector<std::uint16_t> pattern_of_key(static_cast<std::size_t>(units_.border_states), kUnseen);
  for (Eigen::Index row = 0; row < keys.size(); ++row) {
    std::uint16_t& pattern = pattern_of_key[keys[row]];
    if (pattern == kUnseen) {
      pattern = weights_.size();
      weights_.push_back(0);
      for (const UnitId unit : units_.border) patterns_.push_back(rows.states(row, unit));
    }
    weights_[keys[row] = pattern] += rows.complete.weights[row];
  }
}

bmc_call SmallCluster::call_with(const double* params) const {
  bmc_call call = default_call(network_, workspace_);
  call.params = params;
  call.rows = weights_.size();
  call.outputs = patterns_.data();
  call.row_weights = weights_.data();
  return call;
}

void SmallCluster::add_to(Sum& sum, const double* params) const {
  Sum own{.gradient = std::vector<double>(network_.values.size())};
  bmc_call call = call_with(params);
  call.total = &own.total;
  call.gradient = own.gradient.data();
  throw_if_failed(engine_.try_evaluate(Quantity::LogZ, call));
  sum.add(own);
}

void SmallCluster::write_means(const double* params, std::span<const UnitId> first_moment,
                               Products& means) const {
  const std::vector<std::size_t> starts = network_.state_starts();
  Products chances(weights_.size(), starts.back());
  bmc_call call = call_with(params);
  call.marginals = chances.data();
  throw_if_failed(engine_.try_evaluate(Quantity::LogZ, call));
  const Eigen::Index first_hidden = first_moment.back() - means.cols();
  for (std::size_t place = units_.border.size(); const UnitId unit : units_.hidden) {
    auto state = static_cast<Eigen::Index>(starts[place++]);
    for (Eigen::Index moment = first_moment[unit]; moment < first_moment[unit + 1]; ++moment)
      means.col(moment - first_hidden) = chances(pattern_of_row_, ++state);
  }
}

}  // namespace bmc::search
