#include "compiler/driver/network_plot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <complex>

#include "runtime/model/adjacency.hpp"

namespace bmc::driver {
namespace {

using Point = std::complex<double>;

constexpr double kHeight = 560;
constexpr double kMargin = 70;
constexpr int kRounds = 300;

// From 0 to 1. An edge to a real input has no scale of its own.
double strength(const Network& network, const Edge& edge) {
  if (network.roles[edge.a] == Role::RealInput) return 0.2;
  return std::tanh(std::abs(edge.weight.value(network.values.data())) / 4);
}

// By Fruchterman and Reingold's forces, from a sunflower of starting points.
std::vector<Point> layout(const Network& network) {
  std::vector<Point> places;
  const Adjacency adjacency(network);
  for (UnitId unit = 0; unit < network.unit_count(); ++unit)
    places.push_back(std::polar(std::sqrt(unit + 0.5), 2.4 * unit));
  for (int round = kRounds; round > 0; --round) {
    std::vector<Point> forces(places.size());
    for (std::size_t a = 0; a < places.size(); ++a) {
      forces[a] -= 0.3 * places[a];
      for (const Point& other : places)
        forces[a] += (places[a] - other) / (std::norm(places[a] - other) + 1e-9);
    }
    for (const Edge& edge : network.edges) {
      const Point gap = places[edge.b] - places[edge.a];
      const auto degree = static_cast<double>(std::max(adjacency[edge.a].size(), adjacency[edge.b].size()));
      const Point pull = gap * std::abs(gap) * strength(network, edge) * 4.0 / (1 + degree);
      forces[edge.a] += pull;
      forces[edge.b] -= pull;
    }
    for (std::size_t unit = 0; unit < places.size(); ++unit)
      places[unit] += forces[unit] * std::min(0.3, 1.0 * round / kRounds / (std::abs(forces[unit]) + 1e-9));
  }

  const auto stretch = [&](auto coordinate, double length) {
    const auto [least, most] = std::ranges::minmax(places, {}, coordinate);
    return [=, low = coordinate(least), span = coordinate(most) - coordinate(least)](Point place) {
      return span > 1e-6 ? kMargin + ((length - (2 * kMargin)) * (coordinate(place) - low) / span)
                         : length / 2;
    };
  };
  const auto across = stretch([](Point place) { return place.real(); }, kPictureWidth);
  const auto down = stretch([](Point place) { return place.imag(); }, kHeight + kMargin);
  for (Point& place : places) place = {across(place), down(place) - (kMargin / 2)};
  return places;
}

}  // namespace

Drawing draw_network(const Network& network) {
  const std::vector<Point> places = layout(network);
  std::string svg;
  for (const Edge& edge : network.edges) {
    svg += fmt::format(
        "<path d=\"M{:.1f} {:.1f}L{:.1f} {:.1f}\" stroke-width=\"{:.2f}\" opacity=\"{:.2f}\" {}/>\n",
        places[edge.a].real(), places[edge.a].imag(), places[edge.b].real(), places[edge.b].imag(),
        0.4 + (2.5 * strength(network, edge)), 0.2 + (0.6 * strength(network, edge)),
        edge.weight.value(network.values.data()) >= 0 ? R"(stroke="#2166ac")"
                                                      : R"(stroke="#b2182b" stroke-dasharray="4 2")");
  }
  svg += fmt::format("<g font-size=\"{}\">\n", network.unit_count() > 40 ? 8 : 12);
  for (UnitId unit = 0; unit < network.unit_count(); ++unit) {
    const Role role = network.roles[unit];
    svg += fmt::format("<circle cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"5\" stroke=\"black\" fill=\"{}\"/>\n",
                       places[unit].real(), places[unit].imag(),
                       role == Role::Hidden ? "white" : (role == Role::Output ? "#f6c344" : "#999"));
    svg += svg_text(places[unit].real(), places[unit].imag() - 8, "middle", network.unit_name(unit));
  }
  svg += "</g>\n" + svg_text(kPictureWidth / 2, kHeight, "middle",
                             "inputs grey, outputs yellow, hidden units white; negative weights red");
  return {svg, kHeight + 20};
}

}  // namespace bmc::driver
