// The lightest T-join is made of shortest paths that pair off the odd vertices (Edmonds and Johnson). This is
// Edmonds' blossom method for that matching, with an alternating tree from every region that has no mate. The
// outer regions of a tree grow, and its inner ones shrink.
#include "runtime/graph/t_join.hpp"

#include <algorithm>
#include <utility>

#include "runtime/graph/regions.hpp"

namespace bmc {
namespace {

using Id = Regions::Id;
using Link = Regions::Link;

constexpr Id kNoTree = kNoDart;

class Matcher {
 public:
  Matcher(const DartGraph& graph, const std::vector<Regions::Length>& lengths, const std::vector<Vertex>& odd)
      : odd_(odd), regions_(graph, lengths, odd), unmatched_(odd.size()) {
    for (Id region = 0; region < odd.size(); ++region) {
      nodes_.push_back({.tree = region});
      members_.push_back({region});
    }
  }

  std::vector<bool> run(const Job& job) {
    while (unmatched_ > 0) {
      job.throw_if_cancelled();
      const auto [region, link] = regions_.next_event();
      if (link.path != 0) {
        touch(link);
      } else if (regions_.children(region).empty()) {
        // Its two neighbours in the tree now touch through it.
        touch(regions_.joined(nodes_[region].up.reversed(), nodes_[region].mate));
      } else {
        expand_inner(region);
      }
    }
    std::vector<Link> links;
    for (Id region = 0; region < odd_.size(); ++region) {
      while (regions_.outermost(odd_[region]) != region) open(regions_.outermost(odd_[region]));
      if (nodes_[region].mate.from < nodes_[region].mate.to) links.push_back(nodes_[region].mate);
    }
    return regions_.edges_of(links);
  }

 private:
  // Each link leaves the region.
  struct Node {
    Link mate;
    Link up;    // of an inner region, to its parent
    Link next;  // around the blossom that it is a child of
    Id tree = kNoTree;
    std::size_t climb = 0;  // the last that passed it
  };

  [[nodiscard]] Id target(const Link& link) const { return regions_.outermost(link.to); }

  void touch(const Link& link) {
    const Id tree = nodes_[regions_.outermost(link.from)].tree;
    const Id other = target(link);
    const Id other_tree = nodes_[other].tree;
    if (other_tree == tree) return form_blossom(link);
    if (other_tree == kNoTree) return grow(tree, other, link.reversed());
    augment(link);
    augment(link.reversed());
    dissolve(tree);
    dissolve(other_tree);
    unmatched_ -= 2;
  }

  void add_to(Id tree, Id region, int rate) {
    nodes_[region].tree = tree;
    members_[tree].push_back(region);
    regions_.set_rate(region, rate);
  }

  void grow(Id tree, Id inner, const Link& up) {
    nodes_[inner].up = up;
    add_to(tree, inner, -1);
    add_to(tree, target(nodes_[inner].mate), 1);
  }

  // Exchanges the matched links with the others, on the way from the link's own end to the root.
  void augment(Link link) {
    for (;;) {
      const Link former = std::exchange(nodes_[regions_.outermost(link.from)].mate, link);
      if (former.path == 0) return;
      Node& inner = nodes_[target(former)];
      inner.mate = inner.up;
      link = inner.up.reversed();
    }
  }

  void dissolve(Id tree) {
    const std::vector<Id> members = std::move(members_[tree]);
    // The outer ones stop first, so that the others need not look out for them.
    for (const int rate : {1, -1}) {
      for (const Id region : members) {
        if (nodes_[region].tree != tree || regions_.rate(region) != rate) continue;
        nodes_[region].tree = kNoTree;
        regions_.set_rate(region, 0);
      }
    }
  }

  // The outer region where the ways from two others to the root meet. They take turns, to stay near the
  // cycle.
  Id meeting_of(Id a, Id b) {
    ++climbs_;
    for (;; std::swap(a, b)) {
      if (a == kNoTree) continue;
      if (std::exchange(nodes_[a].climb, climbs_) == climbs_) return a;
      a = nodes_[a].mate.path == 0 ? kNoTree : target(nodes_[target(nodes_[a].mate)].up);
    }
  }

  void form_blossom(const Link& link) {
    const auto upwards = [&](Id region) {
      return regions_.rate(region) > 0 ? nodes_[region].mate : nodes_[region].up;
    };
    const Id first = regions_.outermost(link.from);
    const Id base = meeting_of(first, target(link));
    std::vector<Id> cycle{first};
    nodes_[first].next = link;
    while (cycle.back() != base) {
      const Link up = upwards(cycle.back());
      nodes_[cycle.emplace_back(target(up))].next = up.reversed();
    }
    std::ranges::reverse(cycle);
    for (Id region = target(link); region != base; region = target(nodes_[region].next))
      nodes_[cycle.emplace_back(region)].next = upwards(region);

    const Node blossom{.mate = nodes_[base].mate, .tree = nodes_[base].tree};
    for (const Id child : cycle) nodes_[child].tree = kNoTree;
    nodes_.push_back(blossom);
    members_[blossom.tree].push_back(regions_.enclose(std::move(cycle)));
  }

  // Gives the blossom's mate to one child and pairs off the rest. Returns the cycle, from that child on.
  std::vector<Id> open(Id blossom) {
    std::vector<Id> cycle = regions_.children(blossom);
    regions_.open(blossom);
    std::ranges::rotate(cycle, std::ranges::find(cycle, regions_.outermost(nodes_[blossom].mate.from)));
    nodes_[cycle[0]].mate = nodes_[blossom].mate;
    for (std::size_t at = 1; at < cycle.size(); at += 2) {
      nodes_[cycle[at]].mate = nodes_[cycle[at]].next;
      nodes_[cycle[at + 1]].mate = nodes_[cycle[at]].next.reversed();
    }
    return cycle;
  }

  // The tree keeps the side of the cycle that has an even number of links.
  void expand_inner(Id blossom) {
    const Id tree = std::exchange(nodes_[blossom].tree, kNoTree);
    const std::vector<Id> cycle = open(blossom);
    Link up = nodes_[blossom].up;
    std::size_t at = std::ranges::find(cycle, regions_.outermost(up.from)) - cycle.begin();
    for (const bool forwards = at % 2 != 0; at != 0; at = forwards ? (at + 2) % cycle.size() : at - 2) {
      grow(tree, cycle[at], up);
      up = forwards ? nodes_[cycle[at + 1]].next.reversed() : nodes_[cycle[at - 2]].next;
    }
    nodes_[cycle[0]].up = up;
    add_to(tree, cycle[0], -1);
    for (const Id child : cycle) {
      if (nodes_[child].tree == kNoTree) regions_.set_rate(child, 0);
    }
  }

  const std::vector<Vertex>& odd_;
  Regions regions_;
  std::vector<Node> nodes_;               // for each region
  std::vector<std::vector<Id>> members_;  // of each tree, with some that have left it
  std::size_t unmatched_;
  std::size_t climbs_ = 0;
};

}  // namespace

std::vector<bool> lightest_t_join(const DartGraph& graph, std::vector<std::int64_t> lengths,
                                  const std::vector<Vertex>& odd, const Job& job) {
  for (std::int64_t& length : lengths) length *= 2;
  return Matcher(graph, lengths, odd).run(job);
}

}  // namespace bmc
