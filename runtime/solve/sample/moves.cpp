// Which moves of many units suit a system, and whether they make it mix.
#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "runtime/graph/components.hpp"
#include "runtime/solve/sample/clusters.hpp"
#include "runtime/solve/sample/forest.hpp"
#include "runtime/solve/sample/state_system.hpp"
#include "runtime/solve/sample/sweep.hpp"

namespace bmc::gibbs {
namespace {

constexpr double kHarmlessFrustration = 0.5;  // it changes the odds of two states by a factor of e at most
constexpr double kFrustrationForClusters = 0.02;  // as a share of all terms
constexpr std::size_t kForests = 8;
constexpr double kWeakestForForests = 0.6;  // beta times a typical bond; until then single spins turn as well
constexpr std::size_t kMostLinksForForests = 8;  // at the average spin

// The sum of the terms that a greedy state breaks. It is 0 in a ferromagnet, whichever states are called on.
double frustration(const SpinSystem& system) {
  std::vector<double> signs(system.size());
  double broken = 0;
  for (const std::vector<Vertex>& part :
       components(system, std::vector(system.size(), true), &SpinSystem::Link::spin)) {
    std::array<double, 2> fields{};  // along the state and against it
    for (const Vertex spin : part) {
      double pull = 0;
      for (const SpinSystem::Link& link : system[spin]) pull += link.pull * signs[link.spin];
      signs[spin] = pull < 0 ? -1 : 1;
      fields.at(signs[spin] * system.fields[spin] < 0 ? 1 : 0) += std::abs(system.fields[spin]);
    }
    broken += std::ranges::min(fields);
  }
  for (const Bond& bond : system.bonds) broken += std::max(0.0, -bond.weight * signs[bond.a] * signs[bond.b]);
  return broken;
}

// Dobrushin's condition: each sweep shrinks the distance between two chains by this factor or more.
double largest_influence(const SpinSystem& system, double beta) {
  double largest = 0;
  for (std::size_t spin = 0; spin < system.size() && largest < 1; ++spin) {
    double sum = 0;
    for (const SpinSystem::Link& link : system[spin])
      sum += std::tanh(beta * system.scale * std::abs(link.pull) / 4);
    largest = std::max(largest, sum);
  }
  return largest;
}

// Chooses between each chain and its mirror image, by their odds.
void mirror(std::span<const float> fields, double scale, const Sweeps& sweep, Word* states,
            double* exponents) {
  std::array<double, kChainsInWord> terms{};
  add_field_terms(fields, states, terms.data());
  std::array<std::uint32_t, kChainsInWord> random{};
  random_words(sweep.seed, sweep.first_stream, fields.size(), random);
  Word flips = 0;
  for (std::size_t chain = 0; chain < kChainsInWord; ++chain) {
    const double change = -2 * scale * terms[chain];
    if ((random[chain] + 0.5) * (1 + std::exp(-sweep.heat.beta * change)) > 0x1p32) continue;
    flips |= Word{1} << chain;
    exponents[chain] += change;
  }
  for (Word& word : std::span(states, fields.size())) word ^= flips;
}

// Adds a tie for each field, and returns the one state that they all favour, if there is such a state.
std::optional<std::size_t> add_potts_fields(const StateSystem& system, std::size_t states,
                                            std::vector<Clusters::Tie>& ties) {
  std::optional<std::size_t> favoured;
  for (std::uint32_t unit = 0; unit < system.unit_count(); ++unit) {
    if (system.first_spin[unit + 1] != (unit + 1) * states) return std::nullopt;
    const std::span own = std::span(system.fields).subspan(unit * states, states);
    const auto [least, greatest] = std::ranges::minmax(own);
    if (least == greatest) continue;
    if (!favoured) favoured = std::ranges::max_element(own) - own.begin();
    if (own[*favoured] != greatest || std::ranges::count(own, least) + 1 < std::ssize(own))
      return std::nullopt;
    ties.push_back({0, unit + 1, greatest - least});
  }
  return favoured.value_or(0);
}

// Adds a tie for each pair of units. False unless the terms only reward pairs that agree.
bool add_potts_pairs(const StateSystem& system, std::size_t states, std::vector<Clusters::Tie>& ties) {
  std::size_t state = 0;
  for (const Polynomial::Monomial& monomial : system.terms.monomials) {
    if (monomial.weight == 0) continue;
    const std::span spins = system.terms.spins_of(monomial);
    if (monomial.size != 2 || monomial.plain != 2 || monomial.weight < 0) return false;
    const auto [low, high] = std::minmax(system.unit_of[spins[0]], system.unit_of[spins[1]]);
    if (state == 0) ties.push_back({low + 1, high + 1, monomial.weight});
    const Clusters::Tie& tie = ties.back();
    if (spins[0] % states != state || spins[1] % states != state || tie.low != low + 1 ||
        tie.high != high + 1 || tie.strength != monomial.weight)
      return false;
    state = (state + 1) % states;
  }
  return state == 0;
}

}  // namespace

// Cluster moves mix in a ferromagnet at any temperature: Guo and Jerrum, "Random Cluster Dynamics for the
// Ising Model is Rapidly Mixing".
bool SpinSystem::mixes(double beta) const {
  return largest_influence(*this, beta) <= 0.75 || beta * frustration(*this) <= kHarmlessFrustration;
}

Moves SpinSystem::moves() const {
  if (bonds.empty()) return {};
  if (frustration(*this) <= std::max(kHarmlessFrustration, kFrustrationForClusters * magnitude)) {
    return [clusters = Clusters(*this)](const Sweeps& one, std::uint64_t /*nth*/, Word* states,
                                        double* exponents) { clusters.flip_spins(one, states, exponents); };
  }
  std::vector<Forest> forests;
  RandomStream random(0);
  while (links.size() <= kMostLinksForForests * size() && forests.size() < kForests)
    forests.emplace_back(*this, random);

  double squares = 0;
  for (const Bond& bond : bonds) squares += std::pow(bond.weight / scale, 2);
  const double typical = scale * std::sqrt(squares / static_cast<double>(bonds.size()));
  std::vector<float> scaled;
  for (const double field : fields) scaled.push_back(static_cast<float>(field / scale));

  return [this, typical, forests = std::move(forests), scaled = std::move(scaled)](
             const Sweeps& one, std::uint64_t nth, Word* states, double* exponents) {
    if (forests.empty() || one.heat.beta * typical < kWeakestForForests) {
      sweep(one, states, exponents);
    } else {
      forests[nth % forests.size()].sweep(*this, one, states, exponents);
    }
    mirror(scaled, scale, one, states, exponents);
  };
}

Moves StateSystem::moves() const {
  if (forbids || terms.monomials.empty()) return {};
  const std::size_t count = first_spin[1];
  std::vector<Clusters::Tie> ties;
  const std::optional<std::size_t> favoured = add_potts_fields(*this, count, ties);
  if (!favoured || !add_potts_pairs(*this, count, ties)) return {};
  return [this, count, favoured, clusters = Clusters(unit_count(), std::move(ties))](
             const Sweeps& one, std::uint64_t /*nth*/, Word* states, double* exponents) {
    clusters.redraw_units(one, count, *favoured, states);
    if (one.is_last) compute_exponents(states, exponents);
  };
}

}  // namespace bmc::gibbs
