// Simulated annealing on elimination trees. A rotation swaps a vertex with its parent. That changes the width
// of only one step, and rotations lead from any tree of a graph to any other.
#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "runtime/graph/heuristics.hpp"

namespace bmc::plan {
namespace {

using Word = std::uint64_t;
constexpr std::size_t kWordBits = 64;

// Its vertices are the steps of the order that it starts from.
class RotatingTree {
 public:
  explicit RotatingTree(const OrderedGraph& graph)
      : size_(graph.size()),
        words_((size_ + kWordBits - 1) / kWordBits),
        edges_(size_ * words_),
        neighbours_(size_ * words_),
        trial_(words_),
        nodes_(size_ + 1) {
    const EliminationTree tree(graph);
    for (Vertex vertex = 0; vertex < size_; ++vertex) {
      for (const Vertex other : graph[vertex]) flip(row(edges_, vertex), other);
      for (const Vertex other : tree.neighbours(vertex)) flip(row(neighbours_, vertex), other);
      nodes_[vertex].width = tree.neighbours(vertex).size();
      attach(vertex, tree.parent(vertex) == kNone ? size_ : tree.parent(vertex));
    }
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::uint32_t width(Vertex vertex) const { return nodes_[vertex].width; }
  [[nodiscard]] bool is_root(Vertex vertex) const { return nodes_[vertex].parent == size_; }
  [[nodiscard]] double effort() const { return static_cast<double>(sets_read_ * (6 + words_)); }

  // The width that would take the place of this vertex's if it rose above its parent.
  std::uint32_t try_rotation(Vertex vertex) {
    const Vertex parent = nodes_[vertex].parent;
    const Word* edges = row(edges_, parent);
    const Word* above = row(neighbours_, parent);
    for (std::size_t word = 0; word < words_; ++word) trial_[word] = edges[word] & above[word];
    flip(trial_.data(), vertex);
    for (const Vertex holder : {parent, vertex}) {
      for (Vertex child = nodes_[holder].first_child; child != kNone; child = nodes_[child].next_sibling) {
        ++sets_read_;
        if (child == vertex || !touches(child, parent)) continue;
        const Word* handed = row(neighbours_, child);
        for (std::size_t word = 0; word < words_; ++word) trial_[word] |= handed[word];
      }
    }
    trial_[parent / kWordBits] &= ~bit(parent);
    sets_read_ += 3;
    trial_width_ = 0;
    for (const Word word : trial_) trial_width_ += std::popcount(word);
    return trial_width_;
  }

  // Makes the rotation that was last tried. The parent takes over those children that touch it.
  void rotate(Vertex vertex) {
    const Vertex parent = nodes_[vertex].parent;
    for (Vertex child = nodes_[vertex].first_child, next = 0; child != kNone; child = next) {
      next = nodes_[child].next_sibling;
      if (touches(child, parent)) move(child, parent);
    }
    move(vertex, nodes_[parent].parent);
    move(parent, vertex);
    std::copy_n(row(neighbours_, parent), words_, row(neighbours_, vertex));
    std::ranges::copy(trial_, row(neighbours_, parent));
    nodes_[vertex].width = std::exchange(nodes_[parent].width, trial_width_);
    sets_read_ += 3;
  }

  // Children come before their parents, and each subtree is in one piece.
  [[nodiscard]] std::vector<Vertex> order() const {
    std::vector<Vertex> order;
    for (std::vector<Vertex> waiting{static_cast<Vertex>(size_)}; !waiting.empty();) {
      const Vertex vertex = waiting.back();
      waiting.pop_back();
      if (vertex != size_) order.push_back(vertex);
      for (Vertex child = nodes_[vertex].first_child; child != kNone; child = nodes_[child].next_sibling)
        waiting.push_back(child);
    }
    std::ranges::reverse(order);
    return order;
  }

 private:
  struct Node {
    Vertex parent = kNone;
    Vertex first_child = kNone;
    Vertex next_sibling = kNone;
    Vertex previous_sibling = kNone;
    std::uint32_t width = 0;
  };

  static Word bit(Vertex vertex) { return Word{1} << (vertex % kWordBits); }
  static void flip(Word* set, Vertex vertex) { set[vertex / kWordBits] ^= bit(vertex); }
  Word* row(std::vector<Word>& sets, Vertex vertex) const { return &sets[vertex * words_]; }
  bool touches(Vertex vertex, Vertex other) {
    return (row(neighbours_, vertex)[other / kWordBits] & bit(other)) != 0;
  }

  void attach(Vertex vertex, Vertex parent) {
    Node& node = nodes_[vertex];
    node.parent = parent;
    node.previous_sibling = kNone;
    node.next_sibling = std::exchange(nodes_[parent].first_child, vertex);
    if (node.next_sibling != kNone) nodes_[node.next_sibling].previous_sibling = vertex;
  }

  void move(Vertex vertex, Vertex parent) {
    const Node& node = nodes_[vertex];
    if (node.next_sibling != kNone) nodes_[node.next_sibling].previous_sibling = node.previous_sibling;
    (node.previous_sibling == kNone ? nodes_[node.parent].first_child
                                    : nodes_[node.previous_sibling].next_sibling) = node.next_sibling;
    attach(vertex, parent);
  }

  std::size_t size_;
  std::size_t words_;  // in a set of vertices
  std::vector<Word> edges_;
  std::vector<Word> neighbours_;  // at each vertex's turn
  std::vector<Word> trial_;
  std::uint32_t trial_width_ = 0;
  std::vector<Node> nodes_;  // the last holds the roots
  std::size_t sets_read_ = 0;
};

// In units of the mean work of a step. A short anneal starts cooler, since it has no time to rebuild a tree.
constexpr double kHottest = 15;
constexpr double kCoolestStart = 2;
constexpr double kColdest = 0.3;
constexpr double kEffortForDegree = 3000;  // for each vertex
// The steps of a clique can go in any order, so a vertex must rise far before anything changes.
constexpr std::size_t kLongestRise = 20;

// Lets each vertex rise once, on average, for as long as the Metropolis rule allows.
void sweep(RotatingTree& tree, double temperature, RandomStream& random) {
  for (std::size_t turn = 0; turn < tree.size(); ++turn) {
    const Vertex vertex = random.below(tree.size());
    double allowed = -temperature * std::log(1 - random.uniform());
    for (std::size_t rises = 1 + random.below(kLongestRise); rises > 0 && !tree.is_root(vertex); --rises) {
      allowed -= step_work(tree.try_rotation(vertex)) - step_work(tree.width(vertex));
      if (allowed < 0) break;
      tree.rotate(vertex);
    }
  }
}

}  // namespace

Order annealed(const Graph& graph, const Order& start, double effort, std::uint64_t seed) {
  RotatingTree tree(OrderedGraph(graph, graph.size(), start.vertices));
  RandomStream random(seed);
  Order best = start;
  const auto size = static_cast<double>(tree.size());
  const double hottest = std::clamp(effort / size / kEffortForDegree, kCoolestStart, kHottest);
  double work = start.work;
  while (tree.effort() < effort) {
    const double heat = hottest * std::pow(kColdest / hottest, tree.effort() / effort);
    sweep(tree, heat * work / size, random);

    Order now;
    for (Vertex vertex = 0; vertex < tree.size(); ++vertex) now.count_step(tree.width(vertex));
    work = now.work;
    if (now.cost() >= best.cost()) continue;
    for (const Vertex step : tree.order()) now.vertices.push_back(start.vertices[step]);
    best = std::move(now);
  }
  return best;
}

}  // namespace bmc::plan
