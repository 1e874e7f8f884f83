#include "runtime/solve/optimise/ising.hpp"

#include <cmath>

namespace bmc::optimise {

Spins state_in(const Words& words, std::size_t lane) {
  Spins state(words.size());
  for (std::size_t spin = 0; spin < words.size(); ++spin)
    state[spin] = static_cast<std::int8_t>((2 * (words[spin] >> lane & 1U)) - 1);
  return state;
}

void put_state(Words& words, std::size_t lane, const Spins& state) {
  for (std::size_t spin = 0; spin < words.size(); ++spin)
    words[spin] = (words[spin] & ~lane_bit(lane)) | (state[spin] > 0 ? lane_bit(lane) : 0);
}

Ising::Ising(std::vector<double> fields, const std::vector<Bond>& bonds)
    : fields_(std::move(fields)), starts_(fields_.size() + 1) {
  for (const Bond& bond : bonds) {
    if (bond.weight == 0) continue;
    ++starts_[bond.a];
    ++starts_[bond.b];
  }
  for (std::size_t spin = 0; spin < size(); ++spin) starts_[spin + 1] += starts_[spin];
  links_.resize(starts_.back());
  for (const Bond& bond : bonds) {
    if (bond.weight == 0) continue;
    links_[--starts_[bond.a]] = {bond.b, bond.weight};
    links_[--starts_[bond.b]] = {bond.a, bond.weight};
  }
}

double Ising::local_field(const Spins& state, std::size_t spin) const {
  double sum = fields_[spin];
  for (const Link& link : (*this)[spin]) sum += link.weight * state[link.spin];
  return sum;
}

double Ising::energy(const Spins& state) const {
  double sum = 0;
  for (std::size_t spin = 0; spin < size(); ++spin)
    sum -= state[spin] * (local_field(state, spin) + fields_[spin]) / 2;
  return sum;
}

double Ising::magnitude_at(std::size_t spin) const {
  double sum = std::abs(fields_[spin]);
  for (const Link& link : (*this)[spin]) sum += std::abs(link.weight);
  return sum;
}

}  // namespace bmc::optimise
