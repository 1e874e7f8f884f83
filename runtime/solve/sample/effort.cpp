#include "runtime/solve/sample/effort.hpp"

#include <tbb/global_control.h>

#include <algorithm>

#include "runtime/solve/sample/anneal.hpp"
#include "runtime/solve/sample/spin_system.hpp"

namespace bmc::gibbs {

std::size_t default_samples(std::size_t rows, std::size_t spins, bool mixes) {
  // Halving keeps the runs to whole words of chains.
  std::size_t for_size = kDefaultSamples;
  for (std::size_t most = mixes ? 256 : 1024; 2 * most <= spins; most *= 2) for_size /= 2;
  return std::max(kLeastSamples, std::min(for_size, kDefaultSamples / rows));
}

// More chains alone do not cure a population that cools too fast, so beyond the default they also sweep more.
std::size_t sweeps_in_step(std::size_t samples, bool mixes) {
  return (mixes ? 2 : 4) * std::clamp<std::size_t>(samples / kDefaultSamples, 1, 8);
}

std::size_t starts_worth_trying(std::size_t samples, std::size_t runs) {
  if (runs == 1 && samples != 0 && samples < kLeastSamples) return 0;
  return std::clamp<std::size_t>((samples == 0 ? kDefaultSamples : samples) / 128, 32, 256);
}

bool mixes(const Network& network) {
  // Clamps may pull different ways, and their values are not known here.
  if (!network.is_ising() || std::ranges::count_if(network.roles, is_input) > 1) return false;
  // A 0/1 unit is half of one more than a spin.
  const bool is_binary = network.coding == Coding::Binary;
  const double factor = (is_binary ? 0.5 : 1) / network.temperature;
  std::vector<double> fields(network.unit_count());
  for (UnitId unit = 0; unit < fields.size(); ++unit)
    fields[unit] =
        is_input(network.roles[unit]) ? 0 : factor * network.biases[unit].value(network.values.data());
  std::vector<Bond> bonds;
  for (const Edge& edge : network.edges) {
    if (is_input(network.roles[edge.a]) || is_input(network.roles[edge.b])) continue;
    bonds.push_back(
        {edge.a, edge.b, factor * edge.weight.value(network.values.data()) / (is_binary ? 2 : 1)});
    for (const UnitId unit : {edge.a, edge.b}) fields[unit] += is_binary ? bonds.back().weight : 0;
  }
  return SpinSystem(std::move(fields), std::move(bonds)).mixes(1);
}

double memory_needed(const Network& network, std::size_t samples, bool only_states) {
  const bool is_ising = network.is_ising();
  const auto size = static_cast<double>(is_ising ? network.unit_count() : network.state_starts().back());
  const auto terms = static_cast<double>(network.edges.size() + network.terms.size());
  std::size_t literals = is_ising ? 0 : 2 * network.edges.size();
  for (const Term& term : network.terms) literals += term.literals.size();
  for (const Product& product : network.forbidden) literals += product.size();
  // A general system lists each product at each of its literals, and its parts do so again.
  const double tables = 100 * static_cast<double>(literals);
  const bool is_mixing = mixes(network);
  if (samples == 0) samples = default_samples(1, static_cast<std::size_t>(size), is_mixing);
  const auto threads =
      static_cast<double>(tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism));
  const double at_once = std::min<double>(
      threads, is_mixing && only_states ? words_at_once(network.unit_count()) : kDefaultRuns);
  // A move keeps a number for each spin of each chain in a word.
  const double moves = (40 * terms) + (at_once * size * sizeof(float) * (kChainsInWord + 8));
  if (is_mixing && only_states) return moves;
  const double chains = static_cast<double>(samples) * (40 + (size / 4));
  const double search =
      is_mixing ? 0 : 3 * sizeof(float) * size * static_cast<double>(starts_worth_trying(samples, 0));
  // Each run reports a moment for each spin, or a moment and a derivative for each term.
  const double reports = sizeof(double) * kDefaultRuns * (only_states ? size : 2 * (size + terms));
  return tables + moves + chains + search + reports;
}

}  // namespace bmc::gibbs
