#include "compiler/plot/network.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <complex>

#include "runtime/model/potentials.hpp"

namespace bmc::plot {
namespace {

using Point = std::complex<double>;

constexpr double kHeight = 560;
constexpr double kMargin = 70;
constexpr int kRounds = 300;

// An edge, or a table of terms and forbidden products. Its lines meet in the middle of its units.
struct Tie {
  std::vector<UnitId> units;
  double strength;  // from 0 to 1
  std::string_view stroke;
};

std::vector<Tie> ties_of(const Network& network) {
  std::vector<Tie> ties;
  const auto add = [&](std::vector<UnitId> units, double weight, std::string_view stroke) {
    // A weight to a real input has no scale of its own.
    const bool real =
        std::ranges::any_of(units, [&](UnitId unit) { return network.roles[unit] == Role::RealInput; });
    ties.push_back({std::move(units), real ? 0.2 : std::tanh(std::abs(weight) / 4), stroke});
  };
  for (const Edge& edge : network.edges) {
    const double weight = edge.weight.value(network.values.data());
    add({edge.a, edge.b}, weight,
        weight >= 0 ? R"(stroke="#2166ac")" : R"(stroke="#b2182b" stroke-dasharray="4 2")");
  }
  for (const Potential& potential : potentials_of(network)) {
    if (potential.units.size() < 2) continue;
    double largest = potential.forbidden.empty() ? 0 : HUGE_VAL;
    for (const std::uint32_t term : potential.terms)
      largest = std::max(largest, std::abs(network.terms[term].weight.value(network.values.data())));
    add(potential.units, largest, R"(stroke="#1b7837" fill="none")");
  }
  return ties;
}

Point middle_of(const Tie& tie, const std::vector<Point>& places) {
  Point sum;
  for (const UnitId unit : tie.units) sum += places[unit];
  return sum / static_cast<double>(tie.units.size());
}

// By Fruchterman and Reingold's forces, from a sunflower of starting points.
std::vector<Point> layout(const Network& network, const std::vector<Tie>& ties) {
  std::vector<Point> places;
  std::vector<double> degrees(network.unit_count());
  for (const Tie& tie : ties) {
    for (const UnitId unit : tie.units) ++degrees[unit];
  }
  for (UnitId unit = 0; unit < network.unit_count(); ++unit)
    places.push_back(std::polar(std::sqrt(unit + 0.5), 2.4 * unit));
  for (int round = kRounds; round > 0; --round) {
    std::vector<Point> forces(places.size());
    for (std::size_t a = 0; a < places.size(); ++a) {
      forces[a] -= 0.3 * places[a];
      for (const Point& other : places)
        forces[a] += (places[a] - other) / (std::norm(places[a] - other) + 1e-9);
    }
    for (const Tie& tie : ties) {
      const Point middle = middle_of(tie, places);
      double degree = 0;
      for (const UnitId unit : tie.units) degree = std::max(degree, degrees[unit]);
      for (const UnitId unit : tie.units) {
        const Point gap = 2.0 * (middle - places[unit]);
        forces[unit] += gap * std::abs(gap) * tie.strength * 4.0 / (1 + degree);
      }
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
  const std::vector<Tie> ties = ties_of(network);
  const std::vector<Point> places = layout(network, ties);
  std::string svg;
  for (const Tie& tie : ties) {
    std::string path;
    const auto add_line = [&](Point from, Point to) {
      path += fmt::format("M{:.1f} {:.1f}L{:.1f} {:.1f}", from.real(), from.imag(), to.real(), to.imag());
    };
    if (tie.units.size() == 2) {
      add_line(places[tie.units[0]], places[tie.units[1]]);
    } else {
      for (const UnitId unit : tie.units) add_line(places[unit], middle_of(tie, places));
    }
    svg += fmt::format("<path d=\"{}\" stroke-width=\"{:.2f}\" opacity=\"{:.2f}\" {}/>\n", path,
                       0.4 + (2.5 * tie.strength), 0.2 + (0.6 * tie.strength), tie.stroke);
  }
  svg += fmt::format("<g font-size=\"{}\">\n", network.unit_count() > 40 ? 8 : 12);
  for (UnitId unit = 0; unit < network.unit_count(); ++unit) {
    const Role role = network.roles[unit];
    svg += fmt::format("<circle cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"5\" stroke=\"black\" fill=\"{}\"/>\n",
                       places[unit].real(), places[unit].imag(),
                       role == Role::Hidden ? "white" : (role == Role::Output ? "#f6c344" : "#999"));
    svg += svg_text(places[unit].real(), places[unit].imag() - 8, "middle", network.unit_name(unit));
  }
  svg += "</g>\n" +
         svg_text(kPictureWidth / 2, kHeight, "middle",
                  fmt::format("inputs grey, outputs yellow, hidden units white; negative weights red{}",
                              ties.size() > network.edges.size() ? ", tables green" : ""));
  return {svg, kHeight + 20};
}

}  // namespace bmc::plot
