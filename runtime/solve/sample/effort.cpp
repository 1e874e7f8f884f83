#include "runtime/solve/sample/effort.hpp"

#include <algorithm>

namespace bmc::gibbs {

std::size_t default_samples(std::size_t rows, std::size_t /*spins*/, bool /*mixes*/) {
  return std::max(kLeastSamples, kDefaultSamples / rows);
}

// More chains alone do not cure a population that cools too fast, so beyond the default they also sweep more.
std::size_t sweeps_in_step(std::size_t samples, bool mixes) {
  return (mixes ? 2 : 4) * std::clamp<std::size_t>(samples / kDefaultSamples, 1, 8);
}

std::size_t starts_worth_trying(std::size_t samples, std::size_t runs) {
  if (runs == 1 && samples != 0 && samples < kLeastSamples) return 0;
  return std::clamp<std::size_t>((samples == 0 ? kDefaultSamples : samples) / 128, 32, 256);
}

double memory_needed(const Network& network, std::size_t samples, bool /*only_states*/) {
  const bool is_ising = network.is_ising();
  const auto size = static_cast<double>(is_ising ? network.unit_count() : network.state_starts().back());
  const auto terms = static_cast<double>(network.edges.size() + network.terms.size());
  std::size_t literals = is_ising ? 0 : 2 * network.edges.size();
  for (const Term& term : network.terms) literals += term.literals.size();
  for (const Product& product : network.forbidden) literals += product.size();
  // A general system lists each product at each of its literals, and its parts do so again.
  const double tables = 100 * static_cast<double>(literals);
  const double chains = static_cast<double>(samples) * (40 + (size / 4));
  const double search = 3 * sizeof(float) * size * static_cast<double>(starts_worth_trying(samples, 0));
  // Each run reports a moment and a derivative for each term.
  const double reports = 2 * sizeof(double) * kDefaultRuns * (size + terms);
  return tables + chains + search + reports;
}

}  // namespace bmc::gibbs
