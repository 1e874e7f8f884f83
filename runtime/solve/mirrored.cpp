#include "runtime/solve/mirrored.hpp"

#include <cmath>
#include <numbers>

#include "runtime/support/random.hpp"

namespace bmc {
namespace {

class Mirrored final : public Solver {
 public:
  Mirrored(const Network& network, UnitId unit, std::unique_ptr<Solver> half)
      : network_(network), unit_(unit), half_(std::move(half)) {}

  double draw(Clamps clamps, std::size_t count, const Effort& effort, const Consume& consume) const override {
    RandomStream random(derive_seed(effort.seed, count));  // the half's seeds stop short of the count
    return half_->draw(with_unit_off(clamps), count, effort, [&](std::vector<double> state) {
      const double sign = random.uniform() < 0.5 ? -1 : 1;
      for (UnitId unit = 0; unit < state.size(); ++unit) state[unit] *= std::isnan(clamps[unit]) ? sign : 1;
      consume(state);
    });
  }

  [[nodiscard]] GroundState least_energy(Clamps clamps, const Effort& effort) const override {
    GroundState found = half_->least_energy(with_unit_off(clamps), effort);
    if (found.log_count) *found.log_count += std::numbers::ln2;
    found.count = found.count && *found.count < std::uint64_t{1} << 52U ? std::optional(2 * *found.count)
                                                                        : std::nullopt;
    return found;
  }

  [[nodiscard]] MomentsWithErrors moments(Clamps clamps, const Effort& effort) const override {
    MomentsWithErrors moments = half_->moments(with_unit_off(clamps), effort);
    double clamped = 0;
    for (UnitId unit = 0; unit < clamps.size(); ++unit)
      clamped += network_.state_counts[unit] == 2 && !std::isnan(clamps[unit]) ? clamps[unit] : 0;
    Spread& sum = moments.value.magnetization;
    sum = {clamped, sum.variance + std::pow(sum.mean - clamped, 2)};
    return moments;
  }

 private:
  [[nodiscard]] std::vector<double> with_unit_off(Clamps clamps) const {
    std::vector<double> values(clamps.begin(), clamps.end());
    values[unit_] = -1;
    return values;
  }

  const Network& network_;
  UnitId unit_;
  std::unique_ptr<Solver> half_;
};

}  // namespace

std::unique_ptr<Solver> with_mirror_images(const Network& network, UnitId unit,
                                           std::unique_ptr<Solver> half) {
  return std::make_unique<Mirrored>(network, unit, std::move(half));
}

}  // namespace bmc
