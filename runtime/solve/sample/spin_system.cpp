#include "runtime/solve/sample/spin_system.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "runtime/solve/sample/parts.hpp"

namespace bmc::gibbs {

SpinSystem::SpinSystem(std::vector<double> spin_fields, std::vector<Bond> spin_bonds)
    : bonds(std::move(spin_bonds)), first_link(spin_fields.size() + 1), links(2 * bonds.size()) {
  fields = std::move(spin_fields);
  joint_terms = bonds.size();
  log_states = static_cast<double>(size()) * std::numbers::ln2;
  std::vector<double> field_all_off = fields;
  std::vector<double> at_spin;
  for (const double field : fields) {
    at_spin.push_back(std::abs(field));
    largest_at_spin = std::max(largest_at_spin, at_spin.back());
    magnitude += std::abs(field);
    exponent_all_off -= field;
  }
  for (const Bond& bond : bonds) {
    magnitude += std::abs(bond.weight);
    exponent_all_off += bond.weight;
    for (const std::uint32_t spin : {bond.a, bond.b}) {
      field_all_off[spin] -= bond.weight;
      largest_at_spin = std::max(largest_at_spin, at_spin[spin] += std::abs(bond.weight));
      ++first_link[spin + 1];
    }
  }
  choose_scale();
  for (const double field : field_all_off) log_odds_all_off.push_back(static_cast<float>(2 * field / scale));

  std::partial_sum(first_link.begin(), first_link.end(), first_link.begin());
  std::vector<std::uint32_t> next = first_link;
  for (const Bond& bond : bonds) {
    const auto pull = static_cast<float>(4 * bond.weight / scale);
    links[next[bond.a]++] = {bond.b, pull};
    links[next[bond.b]++] = {bond.a, pull};
  }
}

void SpinSystem::compute_exponents(const Word* states, double* exponents) const {
  for (std::size_t chain = 0; chain < kChainsInWord; ++chain) {
    const auto is_on = [&](std::size_t spin) { return (states[spin] >> chain & 1U) != 0; };
    double exponent = 0;
    for (std::size_t spin = 0; spin < size(); ++spin) exponent += is_on(spin) ? fields[spin] : -fields[spin];
    for (const Bond& bond : bonds) exponent += is_on(bond.a) == is_on(bond.b) ? bond.weight : -bond.weight;
    exponents[chain] = exponent;
  }
}

std::vector<Part> SpinSystem::independent_parts() const {
  Graph graph(size());
  for (const Bond& bond : bonds) {
    if (bond.weight == 0) continue;
    graph[bond.a].push_back(bond.b);
    graph[bond.b].push_back(bond.a);
  }
  const std::vector<std::size_t> part_of = assign_parts(graph);
  if (part_of.empty()) return {};
  std::vector<Part> parts(std::ranges::max(part_of) + 1);
  std::vector<std::vector<double>> own_fields(parts.size());
  std::vector<std::vector<Bond>> own_bonds(parts.size());
  std::vector<std::uint32_t> place(size());
  for (std::uint32_t spin = 0; spin < size(); ++spin) {
    place[spin] = parts[part_of[spin]].spins.size();
    parts[part_of[spin]].spins.push_back(spin);
    own_fields[part_of[spin]].push_back(fields[spin]);
  }
  for (const Bond& bond : bonds) {
    if (bond.weight != 0) own_bonds[part_of[bond.a]].push_back({place[bond.a], place[bond.b], bond.weight});
  }
  for (std::size_t part = 0; part < parts.size(); ++part)
    parts[part].system =
        std::make_unique<SpinSystem>(std::move(own_fields[part]), std::move(own_bonds[part]));
  return parts;
}

bool SpinSystem::is_symmetric() const {
  return std::ranges::all_of(fields,
                             [&](double field) { return std::abs(field) <= 1e-15 * largest_at_spin; });
}

Independent SpinSystem::independent(const Means& means, double draws) const {
  Independent found{std::vector<float>(size())};
  for (std::size_t spin = 0; spin < size(); ++spin) {
    const auto mean = static_cast<float>(means[spin] * draws / (draws + 1));
    found.fields[spin] = std::log((1 + mean) / (1 - mean)) / 2;
    found.log_mean += std::log(std::cosh(static_cast<double>(found.fields[spin])));
  }
  return found;
}

double SpinSystem::mean_field_bound(const Means& means, double beta) const {
  double exponent = 0;
  double entropy = 0;
  for (std::size_t spin = 0; spin < size(); ++spin) {
    exponent += fields[spin] * means[spin];
    const float rarer = (1 - std::abs(means[spin])) / 2;
    if (rarer > 0) entropy -= (rarer * std::log(rarer)) + ((1 - rarer) * std::log(1 - rarer));
  }
  for (const Bond& bond : bonds) exponent += bond.weight * means[bond.a] * means[bond.b];
  return (beta * exponent) + entropy;
}

Means SpinSystem::completed(Means means) const {
  std::vector<std::size_t> unknown;
  for (std::size_t spin = 0; spin < means.size(); ++spin) {
    if (!std::isnan(means[spin])) continue;
    unknown.push_back(spin);
    means[spin] = 0;
  }
  for (const std::size_t spin : unknown) {
    float pull = 0;
    for (const Link& link : links_of(spin)) pull += link.pull * means[link.spin];
    means[spin] = static_cast<float>(std::tanh(fields[spin] + (pull * scale / 4)));
  }
  return means;
}

}  // namespace bmc::gibbs
