#include "runtime/model/energy_grid.hpp"

#include <algorithm>
#include <cmath>

namespace bmc {
namespace {

constexpr int kMostDecimals = 9;
constexpr int kMostParts = 1024;  // into which the smallest term is divided

// Their magnitudes, without the zeros.
std::vector<double> free_terms(const Network& network, std::span<const double> clamps) {
  std::vector<double> terms;
  const auto add = [&](const Weight& weight, double a, double b) {
    if (!std::isnan(a) && !std::isnan(b)) return;
    const double term =
        weight.value(network.values.data()) * (std::isnan(a) ? 1 : a) * (std::isnan(b) ? 1 : b);
    if (term != 0) terms.push_back(std::abs(term));
  };
  for (const Edge& edge : network.edges) add(edge.weight, clamps[edge.a], clamps[edge.b]);
  for (UnitId unit = 0; unit < network.unit_count(); ++unit) add(network.biases[unit], clamps[unit], 1);
  for (const Term& term : network.terms) {
    double clamped = 1;
    bool is_free = false;
    for (const Literal literal : term.literals) {
      is_free = is_free || std::isnan(clamps[literal.unit]);
      if (!std::isnan(clamps[literal.unit])) clamped *= value_of(literal, clamps[literal.unit]);
    }
    add(term.weight, clamped, is_free ? NAN : 1);
  }
  return terms;
}

// Each term may miss the grid by a few roundings, so long as all the misses together cannot make or break a
// tie.
bool on_grid(std::span<const double> terms, double spacing) {
  double all_misses = 0;
  return std::ranges::all_of(terms, [&](double term) {
    const double steps = term / spacing;
    const double miss = std::abs(steps - std::round(steps));
    all_misses += miss;
    return steps < 0x1p53 && miss <= 0x1p-49 * steps && all_misses < 0.1;
  });
}

}  // namespace

std::optional<double> energy_grid(const Network& network, std::span<const double> clamps) {
  const std::vector<double> terms = free_terms(network, clamps);
  for (int decimals = 0; decimals <= kMostDecimals; ++decimals) {
    if (const double spacing = std::pow(10, -decimals); on_grid(terms, spacing)) return spacing;
  }
  const double smallest = std::ranges::min(terms);
  for (int parts = 1; parts <= kMostParts; ++parts) {
    if (on_grid(terms, smallest / parts)) return smallest / parts;
  }
  return std::nullopt;
}

}  // namespace bmc
