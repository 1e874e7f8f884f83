// Menger's theorem: the fewest vertices that part two sets are as many as the disjoint paths between them.
#include <algorithm>

#include "runtime/graph/distances.hpp"
#include "runtime/graph/heuristics.hpp"

namespace bmc::plan {
namespace {

// Each vertex is two nodes, an entrance and an exit, with room for one path between them.
class DisjointPaths {
 public:
  DisjointPaths(const Graph& graph, std::span<const Vertex> sources, std::span<const Vertex> sinks)
      : graph_(graph), sources_(sources), is_sink_(graph.size()), before_(graph.size(), kNone) {
    for (const Vertex sink : sinks) is_sink_[sink] = true;
  }

  // Adds one path, rerouting others if need be. Returns false if there is no room.
  bool add_path() {
    came_from_.assign(2 * graph_.size(), kNone);
    queue_.clear();
    for (const Vertex source : sources_) reach(entrance(source), kOutside);
    for (std::size_t next = 0; next < queue_.size();) {
      const Node node = queue_[next++];
      const Vertex vertex = node / 2;
      if (node == entrance(vertex)) {
        if (before_[vertex] != kOutside)
          reach(exit(before_[vertex] == kNone ? vertex : before_[vertex]), node);
      } else if (is_sink_[vertex]) {
        reroute_to(node);
        return true;
      } else {
        if (before_[vertex] != kNone) reach(entrance(vertex), node);
        for (const Vertex neighbour : graph_[vertex]) reach(entrance(neighbour), node);
      }
    }
    return false;
  }

  // The vertices that stopped the last search.
  [[nodiscard]] std::vector<Vertex> bottleneck() const {
    std::vector<Vertex> full;
    for (Vertex vertex = 0; vertex < graph_.size(); ++vertex) {
      if (came_from_[entrance(vertex)] != kNone && came_from_[exit(vertex)] == kNone) full.push_back(vertex);
    }
    return full;
  }

 private:
  using Node = std::uint32_t;
  static constexpr Node kOutside = kNone - 1;

  static Node entrance(Vertex vertex) { return 2 * vertex; }
  static Node exit(Vertex vertex) { return (2 * vertex) + 1; }

  void reach(Node node, Node from) {
    if (came_from_[node] != kNone) return;
    came_from_[node] = from;
    queue_.push_back(node);
  }

  void reroute_to(Node end) {
    for (Node node = end; node != kOutside; node = came_from_[node]) {
      const Vertex vertex = node / 2;
      const Node from = came_from_[node];
      if (node != entrance(vertex)) continue;
      before_[vertex] = from == exit(vertex) ? kNone : from / 2;
      if (from == kOutside) before_[vertex] = kOutside;
    }
  }

  const Graph& graph_;
  std::span<const Vertex> sources_;
  std::vector<bool> is_sink_;
  std::vector<Vertex> before_;  // on the path through each vertex; kNone if there is none
  std::vector<Node> came_from_;
  std::vector<Node> queue_;
};

}  // namespace

std::optional<std::vector<Vertex>> separator(const Graph& graph, Vertex start, std::uint32_t max_size,
                                             RandomStream& random, double& effort) {
  std::vector<int> leaning = distances_from(graph, start);
  std::vector<Vertex> line;
  for (Vertex vertex = 0; vertex < graph.size(); ++vertex) {
    if (leaning[vertex] < std::ssize(graph)) line.push_back(vertex);
  }
  const std::vector<int> from_other = distances_from(graph, line[random.below(line.size())]);
  for (const Vertex vertex : line) leaning[vertex] -= from_other[vertex];
  std::ranges::stable_sort(line, {}, [&](Vertex vertex) { return leaning[vertex]; });

  const std::size_t end = 1 + (line.size() / 6) + random.below(line.size() / 5);
  DisjointPaths paths(graph, std::span(line).first(end), std::span(line).last(end));
  const double links = link_count(graph);
  effort += 10 * links;
  for (std::uint32_t size = 0; paths.add_path(); ++size) {
    effort += 3 * links;
    if (size == max_size) return std::nullopt;
  }
  return paths.bottleneck();
}

}  // namespace bmc::plan
