// The dual solution of a matching, as regions that grow and shrink over a graph until they touch (Higgott and
// Gidney, "Sparse Blossom"). An odd vertex begins a region, and a blossom is one around an odd cycle of
// others.
#pragma once

#include <optional>

#include "runtime/graph/dart_graph.hpp"
#include "runtime/graph/radix_heap.hpp"

namespace bmc {

class Regions {
 public:
  using Length = std::int64_t;
  using Id = std::uint32_t;  // those of the odd vertices come first

  // A shortest path between the odd vertices of two regions that touch.
  struct Link {
    [[nodiscard]] Link reversed() const { return {to, from, path}; }

    Vertex from = 0;
    Vertex to = 0;
    std::uint32_t path = 0;  // 0 for no link
  };

  // A growing region touches another. Or with no link, a shrinking one has no radius left.
  struct Event {
    Id region = 0;
    Link link;
  };

  // All begin to grow. The lengths are even, so that two meet at a whole time.
  Regions(const DartGraph& graph, const std::vector<Length>& lengths, const std::vector<Vertex>& odd);

  // The outermost region that holds a vertex.
  [[nodiscard]] Id outermost(Vertex vertex) const { return clocks_[cells_[vertex].clock].region; }
  [[nodiscard]] const std::vector<Id>& children(Id region) const { return regions_[region].children; }
  [[nodiscard]] int rate(Id region) const { return clocks_[regions_[region].clock].rate; }

  void set_rate(Id region, int rate);    // 1, 0 or -1
  Id enclose(std::vector<Id> children);  // in a blossom, which grows
  void open(Id blossom);                 // its children keep its rate
  Event next_event();

  Link joined(const Link& first, const Link& second);
  // Marks the edges that lie on an odd number of these links.
  [[nodiscard]] std::vector<bool> edges_of(const std::vector<Link>& links) const;

 private:
  static constexpr std::uint32_t kNothing = kNoDart;
  static constexpr Length kNever = std::numeric_limits<Length>::max();

  // Each outermost region has one, which runs at its rate. A blossom takes over that of its largest child.
  struct Clock {
    Length at_start = 0;
    int rate = 1;
    Id region = 0;
  };

  struct Cell {
    Length arrival = 0;  // by its clock; the region reaches as far beyond it as the clock has run since
    Length due = kNever;
    std::uint32_t clock = kNothing;
    Vertex source = 0;
    std::uint32_t path = 0;  // from there
  };

  struct Region {
    Length birth = 0;  // by its clock
    Length due = kNever;
    std::uint32_t clock = 0;
    std::size_t within = 0;  // the vertices of its children
    std::vector<Id> children;
    std::vector<Vertex> shell;  // those that it has reached itself, in order
  };

  // An edge or none, and two earlier paths.
  struct Path {
    std::uint32_t edge = kNothing;
    std::uint32_t first = 0;
    std::uint32_t second = 0;
  };

  [[nodiscard]] Length reading(std::uint32_t clock) const {
    return clocks_[clock].at_start + (clocks_[clock].rate * now_);
  }
  void for_vertices(Id region, const auto& visit);
  void move_to_clock(Id region, std::uint32_t from, std::uint32_t to);
  void change_rate(std::uint32_t clock, int rate);
  std::uint32_t add_path(Path path);

  [[nodiscard]] std::pair<Length, Dart> next_contact(Vertex vertex) const;
  [[nodiscard]] Length next_loss(Id region) const;
  void expect(Length& due, Length time, std::size_t subject);
  void watch_vertex(Vertex vertex);
  void watch_region(Id region);
  std::optional<Event> look_at_vertex(Vertex vertex);
  std::optional<Event> look_at_region(Id region);

  const DartGraph& graph_;
  const std::vector<Length>& lengths_;
  Length now_ = 0;
  std::vector<Clock> clocks_;
  std::vector<Cell> cells_;
  std::vector<Region> regions_;
  std::vector<Path> paths_{Path{}};
  std::vector<Id> waiting_;
  // When to look at a vertex, or beyond their number at a region. Some looks find that nothing is due.
  RadixHeap looks_;
};

}  // namespace bmc
