// Metropolis sweeps of many replicas at once, in the narrowest vector lanes that hold the weights. The random
// thresholds are reused, so the sweeps suit optimising but not sampling.
#pragma once

#include <variant>

#include "runtime/solve/optimise/ising.hpp"
#include "runtime/support/random.hpp"

namespace bmc::optimise {

// Each spin has a line of memory, with a lane for each replica. Links name lines by their first lanes.

// Bonds of one size and no fields. A lane is four bits, in which broken bonds are counted.
struct SignRows {
  static constexpr std::size_t kLanes = 64;
  static constexpr std::size_t kLine = kLanes / 2;
  struct Row {
    std::uint8_t positive;  // links, which come first
    std::uint8_t negative;
  };
  std::vector<Row> rows;
  std::vector<std::uint32_t> links;
};

// A lane sums half of the local field, which doubles the range of a whole number.
template <typename Lane>
struct WeightRows {
  static constexpr std::size_t kLanes = 64 / sizeof(Lane);
  static constexpr std::size_t kLine = kLanes;
  struct Row {
    std::uint32_t links;
    Lane half;  // of the local field with all neighbours off,
    Lane odd;   // and what halving left over
    float field;
  };
  struct Link {
    std::uint32_t line;
    Lane weight;
  };
  std::vector<Row> rows;
  std::vector<Link> links;
};

using Rows = std::variant<SignRows, WeightRows<std::int8_t>, WeightRows<std::int16_t>, WeightRows<float>>;

class Replicas {
 public:
  // Weights that share no small unit are rounded to 16 bits, if that changes no local field by more than
  // about `resolution`.
  Replicas(const Ising& ising, double resolution);

  [[nodiscard]] std::size_t lanes() const;
  [[nodiscard]] double sweep_work() const { return sweep_work_; }

  // Returns the energy of each replica, as the lanes reckon it.
  std::vector<double> sweep(Words& words, double temperature, std::size_t sweeps, RandomStream& random) const;

 private:
  Rows rows_;
  std::vector<std::uint32_t> order_;  // the spin of each row
  double unit_ = 1;                   // the weight that a lane holds as 1
  double sweep_work_;
};

}  // namespace bmc::optimise
