#include "runtime/solve/planar/layout.hpp"

#include <algorithm>
#include <map>

#include "runtime/graph/components.hpp"
#include "runtime/graph/decimate.hpp"

namespace bmc::planar {
namespace {

// Some links as a graph of all spins.
struct LinkGraph {
  [[nodiscard]] std::vector<std::vector<Vertex>> connected_parts() const {
    std::vector<bool> is_linked(graph.size());
    for (const Vertex end : graph.tails()) is_linked[end] = true;
    return components(graph, is_linked, [&](Dart dart) { return graph.head(dart); });
  }

  DartGraph graph;
  std::vector<std::uint32_t> links;  // for each edge
};

LinkGraph graph_of(const Network& network, const std::vector<bool>& links) {
  std::vector<std::uint32_t> present;
  std::vector<Vertex> ends;
  for (std::uint32_t link = 0; link < links.size(); ++link) {
    if (!links[link]) continue;
    present.push_back(link);
    std::ranges::copy(ends_of(network, link), std::back_inserter(ends));
  }
  return {{network.unit_count() + 1, std::move(ends)}, std::move(present)};
}

bool try_embed(Layout& layout, const LinkGraph& whole, const std::vector<std::vector<Vertex>>& parts,
               Surfaces surfaces) {
  layout.pieces.clear();
  for (Layout::Place& place : layout.places) place.piece = kNone;
  for (const std::vector<Vertex>& members : parts) {
    for (Vertex vertex = 0; vertex < members.size(); ++vertex) {
      layout.places[members[vertex]].piece = layout.pieces.size();
      layout.places[members[vertex]].vertex = vertex;
    }
    std::vector<std::uint32_t> own;
    std::vector<Vertex> tails;
    for (const Vertex member : members) {
      for (const Dart dart : whole.graph[member]) {
        if (dart % 2 != 0) continue;
        own.push_back(whole.links[dart / 2]);
        tails.insert(tails.end(),
                     {layout.places[member].vertex, layout.places[whole.graph.head(dart)].vertex});
      }
    }
    DartGraph graph(members.size(), std::move(tails));
    std::optional<Embedding> embedding = embed_in_plane(graph);
    if (!embedding && surfaces == Surfaces::PlaneOrTorus) embedding = embed_in_torus(graph);
    if (!embedding) return false;
    layout.pieces.emplace_back(Surface(std::move(graph), *embedding), std::move(own));
  }
  return true;
}

// The ends of a path must stay, and so does the bias.
std::vector<Vertex> order_of_removals(const Network& network, const Layout& layout, const DartGraph& graph,
                                      const std::vector<bool>& measured) {
  std::vector<bool> pinned(graph.size());
  pinned.back() = true;
  for (std::size_t link = 0; link < measured.size(); ++link) {
    if (!measured[link] || !layout.is_distant(network, link)) continue;
    for (const Vertex end : ends_of(network, link)) pinned[end] = true;
  }
  Graph lists(graph.size());
  for (Dart dart = 0; dart < graph.dart_count(); ++dart) lists[graph.tail(dart)].push_back(graph.head(dart));
  std::vector<Vertex> order = plan::decimate(std::move(lists), std::move(pinned)).order;
  std::erase_if(order, [&](Vertex spin) { return graph[spin].empty(); });
  return order;
}

// Returns what is left.
LinkGraph remove_spins(Layout& layout, const LinkGraph& whole, const std::vector<Vertex>& order) {
  std::vector<std::map<Vertex, std::uint32_t>> around(whole.graph.size());
  for (Dart dart = 0; dart < whole.graph.dart_count(); ++dart)
    around[whole.graph.tail(dart)][whole.graph.head(dart)] = whole.links[dart / 2];
  for (const Vertex spin : order) {
    Removal& removal = layout.removals.emplace_back(Removal{spin});
    layout.places[spin].is_removed = true;
    for (std::size_t arm = 0; const auto& [neighbour, link] : around[spin]) {
      removal.neighbours.at(arm) = neighbour;
      removal.arms.at(arm++) = link;
      around[neighbour].erase(spin);
    }
    around[spin].clear();
    for (std::size_t arm = 0; arm < 3; ++arm) {
      const Vertex a = removal.neighbours[(arm + 1) % 3];
      const Vertex b = removal.neighbours[(arm + 2) % 3];
      if (a == kNone || b == kNone) continue;
      const auto [found, is_new] = around[a].try_emplace(b, layout.links.size());
      if (is_new) layout.links.push_back(true);
      removal.across[arm] = around[b][a] = found->second;
    }
  }
  std::vector<std::uint32_t> links;
  std::vector<Vertex> ends;
  for (Vertex spin = 0; spin < around.size(); ++spin) {
    for (auto next = around[spin].upper_bound(spin); next != around[spin].end(); ++next) {
      ends.insert(ends.end(), {spin, next->first});
      links.push_back(next->second);
    }
  }
  return {{around.size(), std::move(ends)}, std::move(links)};
}

std::optional<Layout> with_links(const Network& network, const std::vector<bool>& links,
                                 const Demands& demands) {
  // By Euler's formula, and since a removal takes no more links than this with it.
  if (std::ranges::count(links, true) > 3 * (std::ssize(demands.free) + 1)) return std::nullopt;
  const LinkGraph whole = graph_of(network, links);
  Layout layout{
      .free = demands.free, .links = links, .places = std::vector<Layout::Place>(whole.graph.size())};
  const std::vector<std::vector<Vertex>> parts = whole.connected_parts();
  for (std::uint32_t part = 0; part < parts.size(); ++part) {
    for (const Vertex spin : parts[part]) layout.places[spin].component = part;
  }
  if (try_embed(layout, whole, parts, demands.surfaces)) return layout;

  // Decimation can take away what crosses, or what hides the faces of a torus.
  const std::vector<Vertex> order = order_of_removals(network, layout, whole.graph, demands.measured);
  if (order.empty()) return std::nullopt;
  const LinkGraph core = remove_spins(layout, whole, order);
  if (try_embed(layout, core, core.connected_parts(), demands.surfaces)) return layout;
  return std::nullopt;
}

}  // namespace

const Dissection& Piece::dissection() const {
  std::call_once(*once_, [&] { dissection_ = std::make_unique<const Dissection>(surface); });
  return *dissection_;
}

bool Layout::is_distant(const Network& network, std::size_t link) const {
  const auto [a, b] = ends_of(network, link);
  return !links[link] && places[a].component != kNone && places[a].component == places[b].component;
}

std::optional<Layout> lay_out(const Network& network, const Demands& demands) {
  std::vector<bool> all = demands.links;
  std::transform(network.edges.begin(), network.edges.end(), all.begin(), [&](const Edge& edge) {
    return demands.free[edge.a] && demands.free[edge.b] && !edge.weight.absent();
  });
  std::optional<Layout> layout = with_links(network, all, demands);
  return layout || all == demands.links ? std::move(layout) : with_links(network, demands.links, demands);
}

}  // namespace bmc::planar
