#include "compiler/plot/layout.hpp"

#include <cmath>
#include <map>
#include <numeric>
#include <queue>

#include "runtime/graph/components.hpp"
#include "runtime/support/random.hpp"

namespace bmc::plot {
namespace {

constexpr double kLongestStep = 110;        // in the picture, of a link of length 1
constexpr std::size_t kMostPairs = 250000;  // of a component, whose distances are fitted
constexpr int kRounds = 40;
constexpr std::size_t kMostInColumn = 40;
constexpr std::size_t kMostSpread = 300;

struct Neighbour {
  Vertex vertex;
  double length;
};
using Neighbours = std::vector<std::vector<Neighbour>>;

// Strong links are short, which gathers clusters. With no triangles there are none, and that would only bend
// a lattice.
Neighbours neighbours_of(const Diagram& diagram) {
  Neighbours graph(diagram.nodes.size());
  for (const Link& link : diagram.links) {
    const auto a = static_cast<Vertex>(diagram.place_of(link.a));
    const auto b = static_cast<Vertex>(diagram.place_of(link.b));
    const double length = 2.5 - (1.5 * std::sqrt(diagram.strength(link)));
    graph[a].push_back({b, length});
    graph[b].push_back({a, length});
  }
  std::vector<Vertex> seen_from(graph.size(), kNone);
  for (Vertex vertex = 0; vertex < graph.size(); ++vertex) {
    for (const Neighbour& next : graph[vertex]) seen_from[next.vertex] = vertex;
    for (const Neighbour& next : graph[vertex]) {
      if (std::ranges::any_of(graph[next.vertex],
                              [&](Neighbour far) { return seen_from[far.vertex] == vertex; }))
        return graph;
    }
  }
  for (std::vector<Neighbour>& list : graph) {
    for (Neighbour& next : list) next.length = 1;
  }
  return graph;
}

struct Pair {
  Vertex moved;
  Vertex from;
  double distance;
};

// By Dijkstra's algorithm.
void add_distances(const Neighbours& graph, Vertex from, std::vector<Pair>& pairs) {
  std::vector<bool> settled(graph.size());
  std::priority_queue<std::pair<double, Vertex>> waiting;  // by negated distance
  for (waiting.emplace(0, from); !waiting.empty();) {
    const auto [negated, vertex] = waiting.top();
    waiting.pop();
    if (settled[vertex]) continue;
    settled[vertex] = true;
    if (vertex != from) pairs.push_back({vertex, from, -negated});
    for (const Neighbour& next : graph[vertex]) {
      if (!settled[next.vertex]) waiting.emplace(negated - next.length, next.vertex);
    }
  }
}

// Makes distances in the plane follow those in the graph, as in Zheng, Pawar and Goodman, "Graph Drawing by
// Stochastic Gradient Descent". A large component keeps only its links and the distances from some pivots.
void reduce_stress(const Neighbours& graph, std::vector<Vertex> members, std::vector<Point>& places) {
  RandomStream random(0);
  const auto shuffle = [&](auto& items) {
    for (std::size_t end = items.size(); end > 1; --end) std::swap(items[end - 1], items[random.below(end)]);
  };
  shuffle(members);
  std::vector<Pair> pairs;
  for (const Vertex vertex : members) {
    places[vertex] = {random.uniform(), random.uniform()};
    if (pairs.size() < kMostPairs) {
      add_distances(graph, vertex, pairs);
    } else {
      for (const Neighbour& next : graph[vertex]) pairs.push_back({next.vertex, vertex, next.length});
    }
  }
  const double first_rate = std::pow(std::ranges::max(pairs, {}, &Pair::distance).distance, 2);
  for (int round = 0; round < kRounds; ++round) {
    const double rate = first_rate * std::pow(0.01 / first_rate, round / (kRounds - 1.0));
    shuffle(pairs);
    for (const auto& [moved, from, distance] : pairs) {
      const Point gap = places[moved] - places[from];
      const double length = std::sqrt(std::norm(gap)) + 1e-9;
      places[moved] += gap * (std::min(1.0, rate / (distance * distance)) * (distance - length) / length);
    }
  }
}

// Turns a grid's links upright, and any other component onto its side.
void turn(const Neighbours& graph, const std::vector<Vertex>& members, std::vector<Point>& places) {
  Point middle;
  for (const Vertex vertex : members) middle += places[vertex] / static_cast<double>(members.size());
  Point elongation;
  Point squareness;
  double links = 0;
  for (const Vertex vertex : members) {
    elongation += std::pow(places[vertex] - middle, 2);
    for (const Neighbour& next : graph[vertex]) {
      squareness += std::polar(1.0, 4 * std::arg(places[next.vertex] - places[vertex]));
      ++links;
    }
  }
  Point rotation = std::polar(1.0, -std::arg(elongation) / 2);
  if (std::abs(squareness) > 0.7 * links)
    rotation *= std::polar(1.0, -std::arg(squareness * std::pow(rotation, 4)) / 4);
  for (const Vertex vertex : members) places[vertex] *= rotation;
}

void move_to_origin(std::vector<Point>& places) {
  Point least(HUGE_VAL, HUGE_VAL);
  for (const Point place : places)
    least = {std::min(least.real(), place.real()), std::min(least.imag(), place.imag())};
  for (Point& place : places) place -= least;
}

// A long and thin component, such as a chain, has more room along an arc.
void bend(std::vector<Point>& places) {
  const Point extent = extent_of(places);
  if (extent.real() < 12 || extent.real() < 6 * extent.imag()) return;
  const double radius = extent.real() / 5.5;
  for (Point& place : places) place = std::polar(radius + place.imag(), 2 + (place.real() / radius));
  move_to_origin(places);
}

// Each component by itself, and then all on shelves, the tallest first.
std::vector<Point> by_distances(const Diagram& diagram) {
  struct Box {
    std::vector<Vertex> members;
    std::vector<Point> places;
    Point size;
  };
  const Neighbours graph = neighbours_of(diagram);
  std::vector<Point> places(graph.size());
  std::vector<Box> boxes;
  double area = 0;
  double width = 0;
  for (const auto& members : components(graph, std::vector(graph.size(), true), &Neighbour::vertex)) {
    reduce_stress(graph, members, places);
    turn(graph, members, places);
    Box& box = boxes.emplace_back(Box{members});
    for (const Vertex vertex : members) box.places.push_back(places[vertex]);
    move_to_origin(box.places);
    bend(box.places);
    box.size = extent_of(box.places) + Point(1.5, 1.2);
    area += box.size.real() * box.size.imag();
    width = std::max(width, box.size.real());
  }
  width = std::max(width, 1.15 * std::sqrt(area));
  std::ranges::stable_sort(boxes, std::greater{}, [](const Box& box) { return box.size.imag(); });
  Point corner;
  double next_shelf = 0;
  for (const Box& box : boxes) {
    if (corner.real() + box.size.real() > width) corner = {0, next_shelf};
    next_shelf = std::max(next_shelf, corner.imag() + box.size.imag());
    for (std::size_t index = 0; index < box.members.size(); ++index)
      places[box.members[index]] = corner + box.places[index];
    corner += box.size.real();
  }
  return places;
}

// Inputs, hidden units and outputs as columns, if they are well joined and only to each other. Or nothing.
std::vector<Point> in_columns(const Diagram& diagram, Point room) {
  const auto column_of = [&](Node node) {
    const Role role = diagram.network.roles[node];
    return is_input(role) ? 0 : (role == Role::Hidden ? 1 : 2);
  };
  if (!diagram.is_unit(diagram.nodes.back()) || diagram.links.size() < diagram.nodes.size()) return {};
  std::map<int, std::vector<std::size_t>> columns;
  for (std::size_t index = 0; index < diagram.nodes.size(); ++index)
    columns[column_of(diagram.nodes[index])].push_back(index);
  const auto passes_a_column = [&](const Link& link) {
    const int span = std::abs(column_of(link.a) - column_of(link.b));
    return span == 0 || (span == 2 && columns.size() == 3);
  };
  std::size_t tallest = 0;
  for (const auto& column : columns) tallest = std::max(tallest, column.second.size());
  if (tallest > kMostInColumn || std::ranges::any_of(diagram.links, passes_a_column)) return {};
  const double height = std::min(room.imag(), 60.0 * static_cast<double>(tallest));
  std::vector<Point> places(diagram.nodes.size());
  double x = 0;
  for (const auto& [number, members] : columns) {
    for (double row = 0.5; const std::size_t index : members)
      places[index] = {x, height * row++ / static_cast<double>(members.size())};
    x += 0.7 * room.real() / static_cast<double>(columns.size() - 1);
  }
  move_to_origin(places);
  return places;
}

void fit_into(Point room, std::vector<Point>& places, double most_scale) {
  move_to_origin(places);
  const Point extent = extent_of(places) + Point(1e-9, 1e-9);
  const double scale = std::min({most_scale, room.real() / extent.real(), room.imag() / extent.imag()});
  for (Point& place : places) place *= scale;
}

// A line that passes through a dot would look like two lines that end there.
void step_off_lines(const Diagram& diagram, std::vector<Point>& places, double clearance) {
  for (const Link& link : diagram.links) {
    const Point from = places[diagram.place_of(link.a)];
    const Point way = places[diagram.place_of(link.b)] - from;
    const double length = std::abs(way) + 1e-9;
    const Point direction = way / length;
    for (Point& place : places) {
      const Point seen = (place - from) * std::conj(direction);  // along the line, and beside it
      if (seen.real() > clearance && seen.real() < length - clearance && std::abs(seen.imag()) < clearance)
        place += direction * Point(0, (std::copysign(clearance, seen.imag()) - seen.imag()) / 4);
    }
  }
}

// Pushes apart the nodes that leave no room for their labels.
void spread(const Diagram& diagram, std::vector<Point>& places, Point room) {
  const double least = std::min(50.0, 0.55 * room.real() / std::sqrt(places.size()));
  for (int round = 0; round < kRounds; ++round) {
    step_off_lines(diagram, places, least / 4);
    for (std::size_t a = 0; a < places.size(); ++a) {
      for (std::size_t b = 0; b < a; ++b) {
        const Point gap = places[a] - places[b];
        if (std::norm(gap) >= least * least) continue;
        const Point push = std::polar((least - std::abs(gap)) / 4, std::arg(gap));
        places[a] += push;
        places[b] -= push;
      }
    }
  }
  fit_into(room, places, 1);
}

}  // namespace

Point extent_of(const std::vector<Point>& places) {
  return std::accumulate(places.begin(), places.end(), Point(), [](Point most, Point place) {
    return Point(std::max(most.real(), place.real()), std::max(most.imag(), place.imag()));
  });
}

std::vector<Point> layout(const Diagram& diagram, Point room) {
  std::vector<Point> places;
  if (const Declaration* array = diagram.lattice()) {
    for (const Node node : diagram.nodes) {
      const std::uint32_t row = (node - array->first) / array->shape[1];
      places.emplace_back((node - array->first) % array->shape[1], row);
    }
    fit_into(room, places, kLongestStep);
    return places;
  }
  places = in_columns(diagram, room);
  if (!places.empty()) return places;
  places = by_distances(diagram);
  // The lengths in a dense network are all about alike, so it needs more than the usual step.
  const double links_of_node = static_cast<double>(diagram.links.size()) / static_cast<double>(places.size());
  fit_into(room, places, kLongestStep * std::max(1.0, std::sqrt(links_of_node / 2)));
  if (places.size() <= kMostSpread) spread(diagram, places, room);
  return places;
}

}  // namespace bmc::plot
