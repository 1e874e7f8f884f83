#include "runtime/solve/planar/layout.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/graph/components.hpp"
#include "runtime/support/compensated.hpp"
#include "runtime/support/random.hpp"

namespace bmc::planar {
namespace {

// A field that is this small beside its terms is only their rounding, as when 0/1 units stand for spins.
constexpr double kCancelled = 5e-16;

std::optional<Layout> with_links(const Network& network, std::vector<bool> links, Surfaces surfaces) {
  const auto bias = static_cast<Vertex>(network.unit_count());
  if (std::ranges::count(links, true) > 3 * std::int64_t{bias + 1}) return std::nullopt;
  std::vector<std::uint32_t> present;
  std::vector<Vertex> ends;
  std::vector<bool> is_linked(bias + 1);
  for (std::uint32_t link = 0; link < links.size(); ++link) {
    if (!links[link]) continue;
    present.push_back(link);
    const bool is_edge = link < network.edges.size();
    is_linked[ends.emplace_back(is_edge ? network.edges[link].a : link - network.edges.size())] = true;
    is_linked[ends.emplace_back(is_edge ? network.edges[link].b : bias)] = true;
  }
  const DartGraph whole(bias + 1, std::move(ends));

  Layout layout{std::move(links), {}, std::vector<Layout::Place>(bias + 1)};
  for (const std::vector<Vertex>& members :
       components(whole, is_linked, [&](Dart dart) { return whole.head(dart); })) {
    for (Vertex vertex = 0; vertex < members.size(); ++vertex)
      layout.places[members[vertex]] = {static_cast<std::uint32_t>(layout.pieces.size()), vertex};
    std::vector<std::uint32_t> own;
    std::vector<Vertex> tails;
    for (const Vertex member : members) {
      for (const Dart dart : whole[member]) {
        if (dart % 2 != 0) continue;
        own.push_back(present[dart / 2]);
        tails.insert(tails.end(), {layout.places[member].vertex, layout.places[whole.head(dart)].vertex});
      }
    }
    DartGraph graph(members.size(), std::move(tails));
    std::optional<Embedding> embedding = embed_in_plane(graph);
    if (!embedding && surfaces == Surfaces::PlaneOrTorus) embedding = embed_in_torus(graph);
    if (!embedding) return std::nullopt;
    Surface surface(std::move(graph), *embedding);
    Dissection dissection(surface);
    layout.pieces.push_back({std::move(surface), std::move(dissection), std::move(own)});
  }
  return layout;
}

}  // namespace

Recoding::Recoding(const Network& network, double clamp)
    : middle(std::isnan(clamp) ? (1 + network.off_value()) / 2 : clamp),
      half(std::isnan(clamp) ? 1 - middle : 0) {}

SpinForm::SpinForm(const Network& network, std::span<const double> clamps, const double* params) {
  Compensated fixed{-network.offset};
  std::vector<Compensated> fields(network.unit_count());
  std::vector<double> sizes(network.unit_count());
  const auto add_field = [&](UnitId unit, double term) {
    fields[unit] += term;
    sizes[unit] += std::abs(term);
  };
  couplings.reserve(network.edges.size() + network.unit_count());
  for (const Edge& edge : network.edges) {
    const Recoding a(network, clamps[edge.a]);
    const Recoding b(network, clamps[edge.b]);
    const double weight = edge.weight.value(params);
    couplings.push_back(weight * a.half * b.half);
    add_field(edge.a, weight * a.half * b.middle);
    add_field(edge.b, weight * b.half * a.middle);
    fixed += weight * a.middle * b.middle;
  }
  for (UnitId unit = 0; unit < network.unit_count(); ++unit) {
    const Recoding own(network, clamps[unit]);
    const double bias = network.biases[unit].value(params);
    add_field(unit, bias * own.half);
    fixed += bias * own.middle;
    const double field = fields[unit].value();
    couplings.push_back(std::abs(field) <= kCancelled * sizes[unit] ? 0 : field);
  }
  constant = fixed.value();
}

std::vector<bool> SpinForm::nonzero() const {
  return {couplings.begin(), couplings.end()};
}

// What may change is given arbitrary values, at which only those fields cancel that always do.
std::vector<bool> possible_links(const Network& network, const std::vector<bool>& free, bool at_any_params) {
  RandomStream random(0);
  const auto arbitrary = [&] { return 1 + random.uniform(); };
  std::vector<double> clamps(free.size());
  std::transform(free.begin(), free.end(), clamps.begin(),
                 [&](bool is_free) { return is_free ? NAN : arbitrary(); });
  std::vector<double> params = network.values;
  if (at_any_params) std::ranges::generate(params, arbitrary);
  return SpinForm(network, clamps, params.data()).nonzero();
}

std::optional<Layout> lay_out(const Network& network, const std::vector<bool>& free,
                              const std::vector<bool>& needed, Surfaces surfaces) {
  std::vector<bool> all = needed;
  std::transform(network.edges.begin(), network.edges.end(), all.begin(),
                 [&](const Edge& edge) { return free[edge.a] && free[edge.b] && !edge.weight.absent(); });
  std::optional<Layout> layout = with_links(network, all, surfaces);
  return layout || all == needed ? std::move(layout) : with_links(network, needed, surfaces);
}

}  // namespace bmc::planar
