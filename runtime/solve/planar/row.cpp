#include "runtime/solve/planar/row.hpp"

#include <algorithm>
#include <cmath>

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

Row::Row(const Network& network, std::span<const double> clamps, const Setting& setting,
         std::shared_ptr<const Layout> expected, Surfaces surfaces)
    : network_(network),
      clamps_(clamps),
      setting_(setting),
      form_(network, clamps, setting.params),
      layout_(std::move(expected)) {
  const auto suits = [&] {
    for (std::size_t link = 0; link < form_.couplings.size(); ++link) {
      if (form_.couplings[link] != 0 && !layout_->links[link]) return false;
    }
    for (UnitId unit = 0; unit < clamps.size(); ++unit) {
      if (!is_free(unit) && layout_->places[unit].piece != kNone) return false;
    }
    return true;
  };
  if (layout_ && suits()) return;
  std::vector<bool> free(clamps.size());
  for (UnitId unit = 0; unit < clamps.size(); ++unit) free[unit] = is_free(unit);
  std::optional<Layout> own = lay_out(network, free, form_.nonzero(), surfaces);
  if (!own) {
    throw NoAnswer(
        fmt::format("'{}' is not planar with the clamps of this row, which put fields on their neighbours",
                    network.name));
  }
  layout_ = std::make_shared<const Layout>(std::move(*own));
}

bool Row::is_free(UnitId unit) const {
  return std::isnan(clamps_[unit]);
}

Spins Row::spins_in(const Piece& piece) const {
  std::vector<double> couplings(piece.surface.edge_count());
  std::ranges::transform(piece.links, couplings.begin(),
                         [&](std::uint32_t link) { return form_.couplings[link]; });
  return {piece.surface,        piece.dissection, std::move(couplings),
          setting_.temperature, setting_.memory,  setting_.job};
}

// Spins in different pieces can be flipped apart, so their product has the mean 0.
std::vector<double> Row::sum_pieces(const std::vector<bool>& wanted) const {
  const std::size_t edges = network_.edges.size();
  std::vector<std::vector<Distant>> distant(layout_->pieces.size());
  for (std::uint32_t link = 0; link < wanted.size(); ++link) {
    if (!wanted[link] || layout_->links[link]) continue;
    const Layout::Place a = link < edges ? layout_->places[network_.edges[link].a] : layout_->places.back();
    const Layout::Place b = layout_->places[link < edges ? network_.edges[link].b : link - edges];
    if (a.piece == b.piece && a.piece != kNone) distant[a.piece].push_back({{a.vertex, b.vertex}, link});
  }
  std::vector<double> results(wanted.size());
  Compensated log_z{form_.constant / setting_.temperature};
  for (std::size_t index = 0; index < distant.size(); ++index) {
    const Piece& piece = layout_->pieces[index];
    group_by_hub(distant[index], piece.surface.graph.size());
    std::vector<VertexPair> pairs(distant[index].size());
    std::ranges::transform(distant[index], pairs.begin(), &Distant::pair);
    const bool of_edges = std::ranges::any_of(piece.links, [&](std::uint32_t link) { return wanted[link]; });
    const Sums sums = sum_states(spins_in(piece), of_edges, pairs);
    log_z += sums.log_z;
    auto next = sums.correlations.begin();
    for (std::size_t edge = 0; of_edges && edge < piece.links.size(); ++edge)
      results[piece.links[edge]] = *next++;
    for (const Distant& each : distant[index]) results[each.link] = *next++;
  }
  // A lone spin has two states, and the bias only one.
  double doublings = layout_->places.back().piece == kNone ? 0 : -1;
  for (UnitId unit = 0; unit < clamps_.size(); ++unit)
    doublings += is_free(unit) && layout_->places[unit].piece == kNone ? 1 : 0;
  results.push_back((log_z += doublings * M_LN2).value());
  return results;
}

Averages Row::averages(std::vector<bool> means, const std::vector<bool>& correlations) const {
  const std::vector<Edge>& edges = network_.edges;
  const auto recoded = [&](UnitId unit) { return Recoding(network_, clamps_[unit]); };
  for (std::size_t index = 0; index < edges.size(); ++index) {
    if (correlations[index] && recoded(edges[index].b).middle != 0) means[edges[index].a] = true;
    if (correlations[index] && recoded(edges[index].a).middle != 0) means[edges[index].b] = true;
  }
  std::vector<bool> wanted = correlations;
  wanted.insert(wanted.end(), means.begin(), means.end());
  const std::vector<double> of_spins = sum_pieces(wanted);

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

std::array<double, 2> Row::energy_moments() const {
  std::array<double, 2> moments{0 - form_.constant, 0};
  for (const Piece& piece : layout_->pieces) {
    const auto [mean, variance] = bond_moments(spins_in(piece));
    moments = {moments[0] - mean, moments[1] + variance};
  }
  return moments;
}

double Row::magnetization() const {
  const std::size_t edges = network_.edges.size();
  std::vector<bool> wanted(edges);
  wanted.resize(form_.couplings.size(), true);
  const std::vector<double> of_spins =
      layout_->places.back().piece == kNone ? std::vector<double>(wanted.size()) : sum_pieces(wanted);
  Compensated sum;
  for (UnitId unit = 0; unit < clamps_.size(); ++unit) {
    const Recoding own(network_, clamps_[unit]);
    if (network_.state_counts[unit] == 2) sum += own.middle + (own.half * of_spins[edges + unit]);
  }
  return sum.value();
}

std::vector<double> Row::state_of(const std::vector<Signs>& of_pieces, const auto& turn) const {
  std::vector<bool> turned(of_pieces.size());
  std::generate(turned.begin(), turned.end(), turn);
  if (const Layout::Place bias = layout_->places.back(); bias.piece != kNone)
    turned[bias.piece] = of_pieces[bias.piece][bias.vertex] < 0;
  std::vector<double> state(clamps_.begin(), clamps_.end());
  for (UnitId unit = 0; unit < state.size(); ++unit) {
    if (!is_free(unit)) continue;
    const auto [piece, vertex] = layout_->places[unit];
    const bool is_on = piece == kNone ? !turn() : (of_pieces[piece][vertex] > 0) != turned[piece];
    state[unit] = is_on ? 1 : network_.off_value();
  }
  return state;
}

std::vector<double> Row::ground_state() const {
  std::vector<Signs> of_pieces;
  for (const Piece& piece : layout_->pieces)
    of_pieces.push_back(spins_of(piece.surface.graph, best_bonds(spins_in(piece))));
  return state_of(of_pieces, [] { return false; });
}

std::vector<std::vector<double>> Row::draw(std::span<const std::uint64_t> seeds) const {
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
    states.push_back(state_of(drawn[states.size()], [&] { return random.below(2) == 0; }));
  }
  return states;
}

}  // namespace bmc::planar
