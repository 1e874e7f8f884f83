// What the optimiser minimises: the energy -sum h s - sum w s s of spins that are +-1.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace bmc::optimise {

using Spins = std::vector<std::int8_t>;

// Up to 64 states side by side: for each spin, a bit for each state in which it is +1.
using Words = std::vector<std::uint64_t>;

constexpr std::uint64_t lane_bit(std::size_t lane) {
  return std::uint64_t{1} << lane;
}

Spins state_in(const Words& words, std::size_t lane);
void put_state(Words& words, std::size_t lane, const Spins& state);

struct Bond {
  std::uint32_t a;
  std::uint32_t b;
  double weight;
};

// Work is counted in visits to a link, which take about a nanosecond. This is one pass over all of them.
inline double work_of_pass(std::size_t spins, std::size_t links) {
  return static_cast<double>(links + (8 * spins));
}

class Ising {
 public:
  struct Link {
    std::uint32_t spin;
    double weight;
  };

  Ising() = default;

  // No two bonds join the same spins.
  Ising(std::vector<double> fields, const std::vector<Bond>& bonds);

  [[nodiscard]] std::size_t size() const { return fields_.size(); }
  [[nodiscard]] double field(std::size_t spin) const { return fields_[spin]; }
  [[nodiscard]] std::span<const Link> links() const { return links_; }  // each bond from both ends
  [[nodiscard]] std::span<const Link> operator[](std::size_t spin) const {
    return {links_.data() + starts_[spin], links_.data() + starts_[spin + 1]};
  }

  [[nodiscard]] double pass_work() const { return work_of_pass(size(), links_.size()); }

  [[nodiscard]] double local_field(const Spins& state, std::size_t spin) const;
  [[nodiscard]] double energy(const Spins& state) const;
  [[nodiscard]] double magnitude_at(std::size_t spin) const;  // the largest that its local field can be

 private:
  std::vector<double> fields_;
  std::vector<std::uint32_t> starts_{0};
  std::vector<Link> links_;
};

}  // namespace bmc::optimise
