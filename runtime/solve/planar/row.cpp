#include "runtime/solve/planar/row.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "runtime/model/recoding.hpp"
#include "runtime/support/compensated.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/random.hpp"

namespace bmc::planar {
namespace {

// A correlation that no edge of a piece gives.
struct Distant {
  VertexPair pair;
  std::uint32_t link;
  auto operator<=>(const Distant&) const = default;
};

// Paths from one vertex share their work, so each pair begins with the end that is in more of them.
void group_by_hub(std::vector<Distant>& pairs, std::size_t vertices) {
  std::vector<std::uint32_t> counts(pairs.empty() ? 0 : vertices);
  for (const auto& [pair, link] : pairs) {
    ++counts[pair.first];
    ++counts[pair.second];
  }
  for (auto& [pair, link] : pairs) {
    if (counts[pair.second] > counts[pair.first]) std::swap(pair.first, pair.second);
  }
  std::ranges::sort(pairs);
}

}  // namespace

bool Row::suits(const Demands& demands) const {
  if (!layout_ || layout_->free != demands.free) return false;
  for (std::size_t link = 0; link < demands.links.size(); ++link) {
    if (demands.links[link] && !layout_->links[link]) return false;
  }
  const auto is_removed = [&](Vertex spin) { return layout_->places[spin].is_removed; };
  for (std::size_t link = 0; link < demands.measured.size() && !layout_->removals.empty(); ++link) {
    if (demands.measured[link] && layout_->is_distant(network_, link) &&
        std::ranges::any_of(ends_of(network_, link), is_removed))
      return false;
  }
  return true;
}

void Row::prepare(const std::vector<bool>& measured, Surfaces surfaces) {
  const Demands demands{free_units(clamps_), form_.nonzero(), measured, surfaces};
  if (!suits(demands)) {
    std::optional<Layout> own = lay_out(network_, demands);
    if (!own) {
      throw NoAnswer(
          fmt::format("'{}' is not planar for this row: its clamps put fields on their neighbours, or it "
                      "asks for the means of units that must be decimated",
                      network_.name));
    }
    layout_ = std::make_shared<const Layout>(std::move(*own));
  }
  couplings_.assign(layout_->links.size(), {});
  std::ranges::transform(form_.couplings, couplings_.begin(),
                         [](double value) { return Coupling{value, value}; });
  removed_ = remove_all(layout_->removals, setting_.temperature, couplings_);
}

std::vector<double> Row::values_in(const Piece& piece) const {
  std::vector<double> values(piece.surface.edge_count());
  std::ranges::transform(piece.links, values.begin(),
                         [&](std::uint32_t link) { return couplings_[link].value; });
  return values;
}

Spins Row::spins_in(const Piece& piece) const {
  return {piece.surface,        piece.dissection(), values_in(piece),
          setting_.temperature, setting_.memory,    setting_.job};
}

std::vector<double> Row::sum_pieces(const std::vector<bool>& measured) const {
  const Layout& layout = *layout_;
  std::vector<std::vector<Distant>> distant(layout.pieces.size());
  bool of_edges = false;
  for (std::uint32_t link = 0; link < measured.size(); ++link) {
    of_edges = of_edges || (measured[link] && layout.links[link]);
    if (!measured[link] || !layout.is_distant(network_, link)) continue;
    const auto [a, b] = ends_of(network_, link);
    distant[layout.places[a].piece].push_back({{layout.places[a].vertex, layout.places[b].vertex}, link});
  }
  std::vector<double> results(couplings_.size());
  Compensated log_z{(form_.constant / setting_.temperature) + removed_.value};
  for (std::size_t index = 0; index < distant.size(); ++index) {
    const Piece& piece = layout.pieces[index];
    group_by_hub(distant[index], piece.surface.graph.size());
    std::vector<VertexPair> pairs(distant[index].size());
    std::ranges::transform(distant[index], pairs.begin(), &Distant::pair);
    const Sums sums = sum_states(spins_in(piece), of_edges, pairs);
    log_z += sums.log_z;
    auto next = sums.correlations.begin();
    for (std::size_t edge = 0; of_edges && edge < piece.links.size(); ++edge)
      results[piece.links[edge]] = *next++;
    for (const Distant& each : distant[index]) results[each.link] = *next++;
  }
  if (of_edges) recover_means(layout.removals, setting_.temperature, couplings_, results);
  // A lone spin has two states, and the bias only one.
  double doublings = layout.places.back().piece == kNone ? 0 : -1;
  for (UnitId unit = 0; unit < clamps_.size(); ++unit) {
    if (layout.free[unit] && layout.places[unit].piece == kNone && !layout.places[unit].is_removed)
      ++doublings;
  }
  results.push_back((log_z += doublings * M_LN2).value());
  return results;
}

Averages Row::averages(std::vector<bool> means, const std::vector<bool>& correlations) {
  const std::vector<Edge>& edges = network_.edges;
  const auto recoded = [&](UnitId unit) { return Recoding(network_, clamps_[unit]); };
  for (std::size_t index = 0; index < edges.size(); ++index) {
    if (correlations[index] && recoded(edges[index].b).middle != 0) means[edges[index].a] = true;
    if (correlations[index] && recoded(edges[index].a).middle != 0) means[edges[index].b] = true;
  }
  std::vector<bool> measured = correlations;
  measured.insert(measured.end(), means.begin(), means.end());
  prepare(measured);
  const std::vector<double> of_spins = sum_pieces(measured);

  const auto deviation = [&](UnitId unit) { return recoded(unit).half * of_spins[edges.size() + unit]; };
  Averages result{of_spins.back(), std::vector<double>(means.size(), NAN),
                  std::vector<double>(edges.size(), NAN)};
  for (UnitId unit = 0; unit < means.size(); ++unit) {
    if (means[unit]) result.means[unit] = recoded(unit).middle + deviation(unit);
  }
  for (std::size_t index = 0; index < edges.size(); ++index) {
    if (!correlations[index]) continue;
    const Recoding a = recoded(edges[index].a);
    const Recoding b = recoded(edges[index].b);
    result.correlations[index] = (a.middle * (b.middle + deviation(edges[index].b))) +
                                 (b.middle * deviation(edges[index].a)) + (a.half * b.half * of_spins[index]);
  }
  return result;
}

std::array<double, 2> Row::energy_moments() {
  prepare({});
  std::array<double, 2> moments{0 - form_.constant - removed_.slope, removed_.curvature};
  for (const Piece& piece : layout_->pieces) {
    std::vector<Coupling> own(piece.surface.edge_count());
    std::ranges::transform(piece.links, own.begin(), [&](std::uint32_t link) { return couplings_[link]; });
    const auto [first, second] = thermal_derivatives(spins_in(piece), own);
    moments = {moments[0] - first, moments[1] + second};
  }
  return {moments[0], std::max(moments[1], 0.0)};
}

double Row::magnetization() {
  const std::size_t edges = network_.edges.size();
  std::vector<bool> measured(edges);
  measured.resize(form_.couplings.size(), true);
  prepare(measured);
  const std::vector<double> of_spins =
      layout_->places.back().component == kNone ? std::vector<double>(measured.size()) : sum_pieces(measured);
  Compensated sum;
  for (UnitId unit = 0; unit < clamps_.size(); ++unit) {
    const Recoding own(network_, clamps_[unit]);
    if (network_.state_counts[unit] == 2) sum += own.middle + (own.half * of_spins[edges + unit]);
  }
  return sum.value();
}

std::vector<double> Row::state_of(const std::vector<Signs>& of_pieces, const auto& is_up) const {
  const std::vector<Layout::Place>& places = layout_->places;
  std::vector<bool> kept(of_pieces.size());
  std::generate(kept.begin(), kept.end(), [&] { return is_up(0); });
  if (places.back().piece != kNone)
    kept[places.back().piece] = of_pieces[places.back().piece][places.back().vertex] > 0;
  Signs spins(places.size(), 1);
  for (UnitId unit = 0; unit < clamps_.size(); ++unit) {
    const Layout::Place& place = places[unit];
    if (place.piece == kNone ? !is_up(0) : (of_pieces[place.piece][place.vertex] > 0) != kept[place.piece])
      spins[unit] = -1;
  }
  for (const Removal& removal : std::views::reverse(layout_->removals))
    spins[removal.spin] = is_up(field_on(removal, couplings_, spins)) ? 1 : -1;
  std::vector<double> state(clamps_.begin(), clamps_.end());
  for (UnitId unit = 0; unit < state.size(); ++unit) {
    if (layout_->free[unit]) state[unit] = spins[unit] > 0 ? 1 : network_.off_value();
  }
  return state;
}

std::vector<double> Row::ground_state() {
  prepare({}, Surfaces::Plane);
  std::vector<Signs> of_pieces;
  for (const Piece& piece : layout_->pieces)
    of_pieces.push_back(
        spins_of(piece.surface.graph, best_bonds(piece.surface, values_in(piece), setting_.job)));
  return state_of(of_pieces, [](double field) { return field >= 0; });
}

std::vector<std::vector<double>> Row::draw(std::span<const std::uint64_t> seeds) {
  prepare({});
  std::vector<std::vector<Signs>> drawn(seeds.size());
  std::vector<std::uint64_t> own(seeds.size());
  for (std::size_t index = 0; index < layout_->pieces.size(); ++index) {
    std::ranges::transform(seeds, own.begin(), [&](std::uint64_t seed) { return derive_seed(seed, index); });
    for (std::size_t at = 0; Signs & spins : draw_states(spins_in(layout_->pieces[index]), own))
      drawn[at++].push_back(std::move(spins));
  }
  std::vector<std::vector<double>> states;
  for (const std::uint64_t seed : seeds) {
    RandomStream random(seed);
    states.push_back(state_of(drawn[states.size()], [&](double field) {
      return 2 * random.uniform() < 1 + std::tanh(field / setting_.temperature);
    }));
  }
  return states;
}

}  // namespace bmc::planar
