#include "compiler/plot/diagram.hpp"

#include <fmt/format.h>

#include <cmath>
#include <optional>

#include "compiler/plot/svg.hpp"
#include "runtime/model/potentials.hpp"

namespace bmc::plot {
namespace {

using Kind = Link::Kind;

constexpr std::size_t kLongestLabel = 24;
constexpr int kMostSigningPasses = 8;  // only edges among hidden units need more than one

// With no ends yet. Nothing if the weight is 0.
std::optional<Link> link_of(const Network& network, const Weight& weight) {
  const double value = weight.value(network.values.data());
  if (value != 0) return Link{.kind = value > 0 ? Kind::Positive : Kind::Negative, .size = std::abs(value)};
  return weight.fixed() || network.parameters[weight.parameter].given ? std::nullopt : std::optional(Link{});
}

std::optional<Link> link_of(const Network& network, const Potential& potential) {
  if (!potential.forbidden.empty()) return Link{.kind = Kind::Table, .size = HUGE_VAL};
  std::optional<Link> largest;
  for (const std::uint32_t term : potential.terms) {
    const std::optional<Link> link = link_of(network, network.terms[term].weight);
    if (link && (!largest || link->size > largest->size)) largest = link;
  }
  const bool has_sign = std::ranges::count(potential.by_state, true) == 0;
  if (largest && largest->size > 0 && !has_sign) largest->kind = Kind::Table;
  return largest;
}

// Exchanging a unit's on and off negates its edges in either coding, and otherwise changes only biases.
void sign_hidden_units(Diagram& diagram, const std::vector<bool>& may_swap) {
  std::vector<std::vector<Link*>> links_of(may_swap.size());
  for (Link& link : diagram.links) {
    if (link.kind == Kind::Untrained) continue;
    for (const Node end : {link.a, link.b}) {
      if (diagram.is_unit(end) && may_swap[end]) links_of[end].push_back(&link);
    }
  }
  for (int pass = 0; pass < kMostSigningPasses; ++pass) {
    for (UnitId unit = 0; unit < links_of.size(); ++unit) {
      std::pair<int, double> balance;  // the sum settles a tie
      for (const Link* link : links_of[unit]) {
        const int sign = link->kind == Kind::Positive ? 1 : -1;
        balance = {balance.first + sign, balance.second + (sign * link->size)};
        diagram.signs_hidden = true;
      }
      if (balance >= std::pair(0, 0.0)) continue;
      diagram.swapped[unit].flip();
      for (Link* link : links_of[unit])
        link->kind = link->kind == Kind::Positive ? Kind::Negative : Kind::Positive;
    }
  }
}

double rounded_up(double size) {
  const double decade = std::pow(10, std::floor(std::log10(size)));
  for (const double times : {1.0, 1.2, 1.6, 2.0, 2.4, 3.0, 4.0, 5.0, 6.0, 8.0, 10.0}) {
    if (times * decade >= size && std::isfinite(times * decade)) return times * decade;
  }
  return size;
}

// A few huge weights, as perfect separation leaves, must not make all the others look like 0.
void choose_scale(Diagram& diagram) {
  std::vector<double> sizes;
  for (const Link& link : diagram.links) {
    if (link.size > 0 && std::isfinite(link.size)) sizes.push_back(link.size);
  }
  if (sizes.empty()) return;
  const auto ninth_decile = sizes.begin() + static_cast<std::ptrdiff_t>(sizes.size() * 9 / 10);
  std::ranges::nth_element(sizes, ninth_decile);
  const double largest = std::ranges::max(sizes);
  diagram.full_size = rounded_up(std::min(largest, 6 * *ninth_decile));
  diagram.clipped = largest > diagram.full_size;
}

}  // namespace

Diagram::Diagram(const Network& shown) : network(shown), swapped(shown.unit_count()) {
  std::vector<bool> linked(network.unit_count());
  const auto add = [&](Link link, Node a, Node b) {
    links.push_back({a, b, link.kind, link.size});
    linked[a] = linked[b] = true;
  };
  for (const Edge& edge : network.edges) {
    if (const std::optional<Link> link = link_of(network, edge.weight)) add(*link, edge.a, edge.b);
  }
  // Where all units are hidden, as in a physical model, their signs are the author's own.
  const bool has_visible = !network.visible_units().empty();
  std::vector<bool> may_swap;
  for (const Role role : network.roles) may_swap.push_back(has_visible && role == Role::Hidden);
  for (const Potential& potential : potentials_of(network)) {
    const std::vector<UnitId>& units = potential.units;
    const std::optional<Link> link = link_of(network, potential);
    if (units.size() < 2 || !link) continue;
    if (units.size() == 2) add(*link, units[0], units[1]);
    if (units.size() > 2) linked.push_back(true);
    for (const UnitId unit : units) {
      may_swap[unit] = false;
      if (units.size() > 2) add(*link, unit, linked.size() - 1);
    }
  }
  for (Node node = 0; node < linked.size(); ++node) (linked[node] ? nodes : alone).push_back(node);
  sign_hidden_units(*this, may_swap);
  choose_scale(*this);
}

double Diagram::strength(const Link& link) const {
  if (link.kind == Kind::Untrained) return 0.25;
  return link.size < full_size ? link.size / full_size : 1;
}

std::string Diagram::label(UnitId unit) const {
  return shortened(network.unit_name(unit), kLongestLabel) + (swapped[unit] ? "*" : "");
}

std::string Diagram::scale_label(double fraction) const {
  const std::string_view beyond = fraction > 0 ? "≥ " : "≤ ";
  return fmt::format("{}{}{:.3g}", clipped && std::abs(fraction) == 1 ? beyond : "", fraction < 0 ? "−" : "",
                     std::abs(fraction) * full_size);
}

const Declaration* Diagram::lattice() const {
  if (nodes.empty()) return nullptr;
  const Declaration& array = network.locate(nodes.front()).first;
  if (array.shape.size() != 2 || nodes.back() >= array.first + array.size()) return nullptr;
  const auto joins_neighbours = [&](const Link& link) {
    const std::uint32_t a = link.a - array.first;
    const std::uint32_t b = link.b - array.first;
    const std::uint32_t width = array.shape[1];
    return std::abs(ring_step(a / width, b / width, array.shape[0])) <= 1 &&
           std::abs(ring_step(a % width, b % width, width)) <= 1;
  };
  return std::ranges::all_of(links, joins_neighbours) ? &array : nullptr;
}

int ring_step(std::uint32_t from, std::uint32_t to, std::uint32_t extent) {
  const int step = static_cast<int>(to) - static_cast<int>(from);
  const int round = static_cast<int>(extent);
  if (2 * std::abs(step) <= round) return step;
  return step > 0 ? step - round : step + round;
}

}  // namespace bmc::plot
