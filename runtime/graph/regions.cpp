#include "runtime/graph/regions.hpp"

#include <algorithm>
#include <stdexcept>

namespace bmc {

Regions::Regions(const DartGraph& graph, const std::vector<Length>& lengths, const std::vector<Vertex>& odd)
    : graph_(graph), lengths_(lengths), cells_(graph.size()) {
  for (const Vertex vertex : odd) {
    const auto id = static_cast<Id>(regions_.size());
    clocks_.push_back({.region = id});
    regions_.push_back({.clock = id, .shell = {vertex}});
    cells_[vertex] = {.clock = id, .source = vertex};
  }
  for (const Vertex vertex : odd) watch_vertex(vertex);
}

void Regions::for_vertices(Id region, const auto& visit) {
  for (waiting_.assign(1, region); !waiting_.empty();) {
    const Region& next = regions_[waiting_.back()];
    waiting_.pop_back();
    waiting_.insert(waiting_.end(), next.children.begin(), next.children.end());
    std::ranges::for_each(next.shell, visit);
  }
}

void Regions::move_to_clock(Id region, std::uint32_t from, std::uint32_t to) {
  if (from == to) return;
  for_vertices(region, [&, shift = reading(to) - reading(from)](Vertex vertex) {
    cells_[vertex].arrival += shift;
    cells_[vertex].clock = to;
  });
}

void Regions::change_rate(std::uint32_t clock, int rate) {
  clocks_[clock].at_start = reading(clock) - (rate * now_);
  clocks_[clock].rate = rate;
}

// Contacts come sooner only if the rate rises. Looks that have become too early do no harm.
void Regions::set_rate(Id region, int rate) {
  const bool rises = rate > this->rate(region);
  change_rate(regions_[region].clock, rate);
  if (rises) for_vertices(region, [&](Vertex vertex) { watch_vertex(vertex); });
  watch_region(region);
}

Regions::Id Regions::enclose(std::vector<Id> children) {
  const auto size_of = [&](Id region) { return regions_[region].within + regions_[region].shell.size(); };
  Region blossom{.clock = regions_[std::ranges::max(children, {}, size_of)].clock};
  for (const Id child : children) set_rate(child, 1);
  for (const Id child : children) {
    blossom.within += size_of(child);
    move_to_clock(child, regions_[child].clock, blossom.clock);
    if (regions_[child].clock != blossom.clock) change_rate(regions_[child].clock, 0);
  }
  blossom.birth = reading(blossom.clock);
  blossom.children = std::move(children);
  clocks_[blossom.clock].region = regions_.size();
  regions_.push_back(std::move(blossom));
  return regions_.size() - 1;
}

void Regions::open(Id blossom) {
  const std::uint32_t clock = regions_[blossom].clock;
  for (const Id child : regions_[blossom].children) {
    move_to_clock(child, clock, regions_[child].clock);
    change_rate(regions_[child].clock, clocks_[clock].rate);
    clocks_[regions_[child].clock].region = child;
  }
}

// When a region will next cross one of the vertex's edges, and the dart from the side that grows.
std::pair<Regions::Length, Dart> Regions::next_contact(Vertex vertex) const {
  const auto motion_at = [&](const Cell& cell) {
    return cell.clock == kNothing ? std::pair<Length, int>(0, 0)
                                  : std::pair(reading(cell.clock) - cell.arrival, clocks_[cell.clock].rate);
  };
  const auto [reach, rate] = motion_at(cells_[vertex]);
  std::pair soonest(kNever, kNoDart);
  if (rate < 0) return soonest;
  for (const Dart dart : graph_[vertex]) {
    const Cell& other = cells_[graph_.head(dart)];
    if (other.clock == cells_[vertex].clock) continue;
    const auto [other_reach, other_rate] = motion_at(other);
    if (rate + other_rate <= 0) continue;
    const Length gap = lengths_[dart / 2] - reach - other_reach;
    const Length time = now_ + (rate + other_rate == 2 ? gap / 2 : gap);
    if (time < soonest.first) soonest = {time, rate > 0 ? dart : twin(dart)};
  }
  return soonest;
}

// When a shrinking region will leave its last vertex, or have no radius.
Regions::Length Regions::next_loss(Id region) const {
  const Region& own = regions_[region];
  if (clocks_[own.clock].region != region || rate(region) >= 0) return kNever;
  return now_ + reading(own.clock) - (own.shell.empty() ? own.birth : cells_[own.shell.back()].arrival);
}

void Regions::expect(Length& due, Length time, std::size_t subject) {
  if (time < due) looks_.push({due = time, subject});
}

void Regions::watch_vertex(Vertex vertex) {
  expect(cells_[vertex].due, next_contact(vertex).first, vertex);
}

void Regions::watch_region(Id region) {
  expect(regions_[region].due, next_loss(region), cells_.size() + region);
}

std::optional<Regions::Event> Regions::look_at_vertex(Vertex vertex) {
  for (cells_[vertex].due = kNever;;) {
    const auto [time, dart] = next_contact(vertex);
    // If there is an event, the vertex may have more to come.
    if (time > now_ || cells_[graph_.head(dart)].clock != kNothing) expect(cells_[vertex].due, time, vertex);
    if (time > now_) return std::nullopt;
    const Cell& from = cells_[graph_.tail(dart)];
    Cell& to = cells_[graph_.head(dart)];
    const Id region = clocks_[from.clock].region;
    if (to.clock != kNothing)
      return Event{region, {from.source, to.source, add_path({dart / 2, from.path, to.path})}};
    to = {reading(from.clock), to.due, from.clock, from.source, add_path({dart / 2, from.path})};
    regions_[region].shell.push_back(graph_.head(dart));
    if (graph_.head(dart) != vertex) watch_vertex(graph_.head(dart));
  }
}

std::optional<Regions::Event> Regions::look_at_region(Id region) {
  Region& own = regions_[region];
  for (own.due = kNever; next_loss(region) == now_; own.shell.pop_back()) {
    // An odd vertex stays in its region.
    if (own.shell.size() == (own.children.empty() ? 1U : 0U)) return Event{region};
    cells_[own.shell.back()].clock = kNothing;
    watch_vertex(own.shell.back());
  }
  watch_region(region);
  return std::nullopt;
}

Regions::Event Regions::next_event() {
  while (!looks_.empty()) {
    const auto [time, subject] = looks_.pop();
    const bool is_vertex = subject < cells_.size();
    if (time != (is_vertex ? cells_[subject].due : regions_[subject - cells_.size()].due)) continue;
    now_ = time;
    if (const std::optional<Event> event =
            is_vertex ? look_at_vertex(subject) : look_at_region(subject - cells_.size()))
      return *event;
  }
  throw std::logic_error("an odd vertex has no other to be paired with");
}

std::uint32_t Regions::add_path(Path path) {
  paths_.push_back(path);
  return paths_.size() - 1;
}

Regions::Link Regions::joined(const Link& first, const Link& second) {
  return {first.from, second.to, add_path({kNothing, first.path, second.path})};
}

std::vector<bool> Regions::edges_of(const std::vector<Link>& links) const {
  std::vector<bool> taken(paths_.size());
  for (const Link& link : links) taken[link.path].flip();
  std::vector<bool> edges(graph_.edge_count());
  for (std::size_t index = paths_.size(); index-- > 1;) {
    if (!taken[index]) continue;
    if (paths_[index].edge != kNothing) edges[paths_[index].edge].flip();
    taken[paths_[index].first].flip();
    taken[paths_[index].second].flip();
  }
  return edges;
}

}  // namespace bmc
