// The lightest T-join is made of shortest paths that pair off the odd vertices (Edmonds and Johnson). Only
// near pairs are offered to the matching. Its dual solution then either proves it best among all pairs, or
// shows which to add.
#include "runtime/graph/t_join.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "runtime/graph/lemon.hpp"
// After the header above.
#include <lemon/matching.h>

namespace bmc {
namespace {

using Length = std::int64_t;
using Matching = lemon::MaxWeightedPerfectMatching<lemon::SmartGraph, lemon::SmartGraph::EdgeMap<Length>>;

constexpr Length kFar = std::numeric_limits<Length>::max();
constexpr Vertex kNoVertex = std::numeric_limits<Vertex>::max();
constexpr std::size_t kNearest = 8;

// Dijkstra's method, from any number of sources.
class Search {
 public:
  struct Label {
    Length distance = kFar;
    Dart last = kNoDart;
    Vertex source = kNoVertex;
  };

  Search(const DartGraph& graph, const std::vector<Length>& lengths)
      : labels(graph.size()), graph_(graph), lengths_(lengths) {}

  void clear() {
    for (const Vertex vertex : touched_) labels[vertex] = {};
    touched_.clear();
    heap_.clear();
  }

  void reach(Vertex vertex, Label label) {
    if (label.distance >= labels[vertex].distance) return;
    if (labels[vertex].distance == kFar) touched_.push_back(vertex);
    labels[vertex] = label;
    heap_.emplace_back(label.distance, vertex);
    std::ranges::push_heap(heap_, std::greater{}, &Entry::first);
  }

  // Visits the vertices, nearest first, until `is_enough(vertex)`.
  void run(const auto& is_enough) {
    while (!heap_.empty()) {
      std::ranges::pop_heap(heap_, std::greater{}, &Entry::first);
      const auto [distance, vertex] = heap_.back();
      heap_.pop_back();
      if (distance > labels[vertex].distance) continue;
      if (is_enough(vertex)) return;
      for (const Dart dart : graph_[vertex])
        reach(graph_.head(dart), {distance + lengths_[dart / 2], dart, labels[vertex].source});
    }
  }

  std::vector<Label> labels;

 private:
  using Entry = std::pair<Length, Vertex>;

  const DartGraph& graph_;
  const std::vector<Length>& lengths_;
  std::vector<Vertex> touched_;
  std::vector<Entry> heap_;
};

// A matching's dual solution. Each odd vertex has a radius, and two may be nearer than the sum of their radii
// only by what the blossoms that hold both allow.
class Moats {
 public:
  Moats(const Matching& matching, std::size_t count) : radii(count), places_(count, kNoVertex), allowed_(1) {
    for (Vertex vertex = 0; vertex < count; ++vertex) radii[vertex] = -matching.nodeValue(node_of(vertex));
    // Outer blossoms come last, and each lists its vertices so that those of an inner one are consecutive.
    std::vector<Length>& after = allowed_[0];
    after.resize(count);
    Vertex placed = 0;
    for (int blossom = matching.blossomNum(); blossom-- > 0;) {
      Matching::BlossomIt member(matching, blossom);
      Vertex& first = places_[lemon::SmartGraph::id(member)];
      if (first == kNoVertex) {
        for (; member != lemon::INVALID; ++member) places_[lemon::SmartGraph::id(member)] = placed++;
      }
      after[first] += matching.blossomValue(blossom);
      after[first + matching.blossomSize(blossom) - 1] -= matching.blossomValue(blossom);
    }
    std::partial_sum(after.begin(), after.end(), after.begin());
    for (std::size_t half = 1; 2 * half <= placed; half *= 2) {
      std::vector<Length> least(placed + 1 - (2 * half));
      for (std::size_t at = 0; at < least.size(); ++at)
        least[at] = std::min(allowed_.back()[at], allowed_.back()[at + half]);
      allowed_.push_back(std::move(least));
    }
  }

  [[nodiscard]] Length allowed(Vertex a, Vertex b) const {
    const auto [first, last] = std::minmax(places_[a], places_[b]);
    if (last == kNoVertex) return 0;
    const std::vector<Length>& least = allowed_[std::bit_width(last - first) - 1];
    return std::min(least[first], least[last - std::bit_floor(last - first)]);
  }

  std::vector<Length> radii;

 private:
  std::vector<Vertex> places_;
  std::vector<std::vector<Length>> allowed_;  // between neighbouring places: the least of each 1, 2, 4, ...
};

class Pairing {
 public:
  Pairing(const DartGraph& graph, std::vector<Length> lengths, const std::vector<Vertex>& odd)
      : graph_(graph), lengths_(std::move(lengths)), odd_(odd), search_(graph, lengths_) {
    // So that all are in the units of the dual solution.
    for (Length& length : lengths_) length *= Matching::dualScale;
  }

  std::vector<bool> run(const Job& job) {
    offer_nearest(job);
    for (;;) {
      job.throw_if_cancelled();
      std::ranges::sort(offers_);
      offers_.erase(std::ranges::unique(offers_, {}, &Offer::ends).begin(), offers_.end());
      std::vector<Vertex> ends;
      for (const Offer& each : offers_) ends.insert(ends.end(), {each.ends.first, each.ends.second});
      lemon::SmartGraph offered;
      fill(offered, odd_.size(), ends);
      lemon::SmartGraph::EdgeMap<Length> gains(offered);
      for (int edge = 0; const Offer& each : offers_)
        gains[lemon::SmartGraph::edgeFromId(edge++)] = -each.length / Matching::dualScale;
      Matching matching(offered, gains);
      matching.run();
      if (!offer_overlaps(Moats(matching, odd_.size()))) return paths_of(matching);
    }
  }

 private:
  // Two positions in `odd_`, and at least their distance.
  struct Offer {
    std::pair<Vertex, Vertex> ends;
    Length length;
    auto operator<=>(const Offer&) const = default;
  };

  void offer(Vertex a, Vertex b, Length length) { offers_.push_back({std::minmax(a, b), length}); }

  void search_from(Vertex position, const auto& is_enough) {
    search_.clear();
    search_.reach(odd_[position], {0});
    search_.run(is_enough);
  }

  void offer_nearest(const Job& job) {
    std::vector<Vertex> position_of(graph_.size(), kNoVertex);
    for (Vertex position = 0; position < odd_.size(); ++position) position_of[odd_[position]] = position;
    for (Vertex position = 0; position < odd_.size(); ++position) {
      job.throw_if_cancelled();
      std::size_t found = 0;
      search_from(position, [&](Vertex vertex) {
        if (position_of[vertex] == kNoVertex || position_of[vertex] == position) return false;
        offer(position, position_of[vertex], search_.labels[vertex].distance);
        return ++found == kNearest;
      });
    }
    // With these there is a perfect matching at all.
    const Length longest = std::reduce(lengths_.begin(), lengths_.end());
    for (Vertex position = 0; position < odd_.size(); position += 2) offer(position, position + 1, longest);
  }

  // Gives each vertex to the odd one whose radius covers it most deeply. If any two overlap by more than is
  // allowed, then so do two whose regions touch, on the way between them. Returns whether there are such.
  bool offer_overlaps(const Moats& moats) {
    search_.clear();
    for (Vertex position = 0; position < odd_.size(); ++position)
      search_.reach(odd_[position], {-moats.radii[position], kNoDart, position});
    search_.run([](Vertex /*vertex*/) { return false; });
    bool found = false;
    const auto judge = [&](Vertex a, Vertex b, Length gap) {
      if (a == b || gap + moats.allowed(a, b) >= 0) return;
      offer(a, b, gap + moats.radii[a] + moats.radii[b]);
      found = true;
    };
    for (Dart dart = 0; dart < graph_.dart_count(); dart += 2) {
      const Search::Label& a = search_.labels[graph_.tail(dart)];
      const Search::Label& b = search_.labels[graph_.head(dart)];
      judge(a.source, b.source, a.distance + lengths_[dart / 2] + b.distance);
    }
    for (Vertex position = 0; position < odd_.size(); ++position) {
      const Search::Label& own = search_.labels[odd_[position]];
      judge(own.source, position, own.distance - moats.radii[position]);
    }
    return found;
  }

  std::vector<bool> paths_of(const Matching& matching) {
    std::vector<bool> join(graph_.edge_count());
    for (Vertex position = 0; position < odd_.size(); ++position) {
      const Vertex mate = lemon::SmartGraph::id(matching.mate(node_of(position)));
      if (mate < position) continue;
      search_from(position, [&](Vertex vertex) { return vertex == odd_[mate]; });
      for (Dart dart = search_.labels[odd_[mate]].last; dart != kNoDart;
           dart = search_.labels[graph_.tail(dart)].last)
        join[dart / 2].flip();
    }
    return join;
  }

  const DartGraph& graph_;
  std::vector<Length> lengths_;
  const std::vector<Vertex>& odd_;
  Search search_;
  std::vector<Offer> offers_;
};

}  // namespace

std::vector<bool> lightest_t_join(const DartGraph& graph, const std::vector<std::int64_t>& lengths,
                                  const std::vector<Vertex>& odd, const Job& job) {
  return odd.empty() ? std::vector<bool>(graph.edge_count()) : Pairing(graph, lengths, odd).run(job);
}

}  // namespace bmc
