// Builds an order from its end. Once some vertices have their places, what remains falls into parts, and the
// placed vertices beside a part are the neighbours of its last step.
#include <algorithm>

#include "runtime/graph/heuristics.hpp"

namespace bmc::plan {
namespace {

class Dissection {
 public:
  Dissection(const Graph& graph, std::uint32_t max_width, std::uint64_t seed, double& effort)
      : graph_(graph),
        max_width_(max_width),
        random_(seed),
        effort_(effort),
        placed_(graph.size()),
        walk_of_(graph.size()),
        links_to_part_(graph.size()) {}

  std::optional<Order> run(double most_effort) {
    for (Vertex first = 0; first < graph_.size(); ++first) {
      while (!placed_[first]) {
        walk_part(first);
        if (border_.size() > max_width_ || effort_ > most_effort) return std::nullopt;
        if (!border_.empty()) {
          peel();
          continue;
        }
        const auto cut = separator(graph_, part_[random_.below(part_.size())], max_width_, random_, effort_);
        if (!cut) return std::nullopt;
        for (const Vertex vertex : *cut) place(vertex);
      }
    }
    std::ranges::reverse(order_);
    return measure(graph_, std::move(order_), max_width_);
  }

 private:
  void place(Vertex vertex) {
    placed_[vertex] = true;
    order_.push_back(vertex);
  }

  void walk_part(Vertex first) {
    part_.assign(1, first);
    border_.clear();
    walk_of_[first] = ++walk_;
    for (std::size_t next = 0; next < part_.size();) {
      const std::vector<Vertex>& around = graph_[part_[next++]];
      for (const Vertex neighbour : around) {
        if (walk_of_[neighbour] != walk_) {
          walk_of_[neighbour] = walk_;
          links_to_part_[neighbour] = 0;
          (placed_[neighbour] ? border_ : part_).push_back(neighbour);
        }
        ++links_to_part_[neighbour];
      }
      effort_ += 3 * static_cast<double>(around.size());
    }
  }

  // A vertex leaves the border when all its neighbours in the part are placed. Where it has only one, that
  // cannot make the border longer, so all such vertices go at once.
  void peel() {
    const auto links = [&](Vertex vertex) { return links_to_part_[vertex]; };
    const std::uint32_t fewest = links(std::ranges::min(border_, {}, links));
    std::erase_if(border_, [&](Vertex vertex) { return links(vertex) > fewest; });
    if (fewest > 1) border_ = {border_[random_.below(border_.size())]};
    for (const Vertex vertex : border_) {
      for (const Vertex neighbour : graph_[vertex]) {
        if (walk_of_[neighbour] == walk_ && !placed_[neighbour]) place(neighbour);
      }
    }
  }

  const Graph& graph_;
  std::uint32_t max_width_;
  RandomStream random_;
  double& effort_;
  std::vector<Vertex> order_;  // backwards
  std::vector<bool> placed_;
  std::uint32_t walk_ = 0;
  std::vector<std::uint32_t> walk_of_;  // the last that reached each vertex
  std::vector<Vertex> part_;
  std::vector<Vertex> border_;
  std::vector<std::uint32_t> links_to_part_;
};

}  // namespace

std::optional<Order> by_dissection(const Graph& graph, std::uint32_t max_width, std::uint64_t seed,
                                   double most_effort, double& effort) {
  return Dissection(graph, max_width, seed, effort).run(most_effort);
}

}  // namespace bmc::plan
