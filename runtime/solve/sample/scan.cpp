// Chains that cool through a first-order transition can stay in the lighter phase. Their log Z then falls
// behind for good, so they are trusted only between two temperatures that have checked anneals of their own,
// and only if they arrive where the colder one is. Otherwise the range is halved.
#include "runtime/solve/sample/scan.hpp"

#include <algorithm>

#include "runtime/solve/sample/anneal.hpp"
#include "runtime/solve/sample/cooling.hpp"
#include "runtime/support/error.hpp"

namespace bmc::gibbs {
namespace {

// Ratios of temperatures: between checked anneals, since a phase may come and go; and in single precision.
constexpr double kWidestUnchecked = 3;
constexpr double kWidest = 1e6;

bool agree(const ThermalPoint& a, const ThermalPoint& b) {
  constexpr double kErrors = 3;  // a false alarm costs only time
  return std::ranges::none_of(std::array{&Thermal::log_z, &Thermal::energy, &Thermal::m}, [&](auto field) {
    return std::abs(a.value.*field - b.value.*field) > kErrors * std::hypot(a.error.*field, b.error.*field);
  });
}

class Scanner {
 public:
  // The temperatures descend.
  Scanner(const Network& network, Solver::Clamps clamps, std::span<const double> temperatures,
          Schedule schedule, const Effort& effort)
      : network_(network),
        clamps_(clamps),
        temperatures_(temperatures),
        schedule_(schedule),
        effort_(effort),
        reducer_(network, false),
        points_(temperatures.size()) {}

  // From the cold end, where a refusal is likeliest.
  std::vector<ThermalPoint> run() && {
    for (std::size_t known = points_.size(), first = 0; known > 0; known = first) {
      const std::size_t last = known - 1;
      if (has_moves(effort_, schedule_) && reduce(last)->core().mixes(1)) {
        first = first_within(kWidest, last);
        take(cool(first, last), first, known);
      } else if (known == points_.size() || first_within(kWidestUnchecked, known) >= last) {
        first = last;
        cool(first, first);
      } else {
        first = first_within(kWidestUnchecked, known);
        bridge(cool(first, known), known);
      }
    }
    return std::move(points_);
  }

 private:
  struct Stretch {
    std::size_t first;
    std::vector<std::optional<ThermalPoint>> points;
  };

  [[nodiscard]] std::size_t first_within(double ratio, std::size_t index) const {
    return std::ranges::lower_bound(temperatures_, ratio * temperatures_[index], std::greater{}) -
           temperatures_.begin();
  }

  // Nothing is decimated, so that the exponent stays in proportion to 1 / T.
  std::unique_ptr<Reduction> reduce(std::size_t index) {
    auto reduction = reducer_.reduce(clamps_, network_.values.data(), temperatures_[index]);
    if (reduction->core().too_cold()) throw_if_failed(BMC_ERROR_TOO_COLD);
    return reduction;
  }

  // Takes the first point, which is checked.
  Stretch cool(std::size_t first, std::size_t last) try {
    Effort own = effort_;
    own.seed = derive_seed(effort_.seed, first);
    Stretch stretch{first, cool_through(network_, *reduce(first),
                                        temperatures_.subspan(first, last + 1 - first), schedule_, own)};
    points_[first] = stretch.points.front().value();
    return stretch;
  } catch (const NoAnswer& refusal) {
    throw NoAnswer(fmt::format("at T = {:.6g}, {}", temperatures_[first], refusal.what()));
  }

  void take(const Stretch& stretch, std::size_t first, std::size_t end) {
    for (std::size_t index = first; index < end; ++index)
      points_[index] = stretch.points[index - stretch.first].value();
  }

  // Finds the points between the stretch's first and `last`, which are both known.
  void bridge(const Stretch& stretch, std::size_t last) {
    if (last - stretch.first < 2) return;
    const std::span own = std::span(stretch.points).first(last + 1 - stretch.first);
    if (std::ranges::all_of(own, &std::optional<ThermalPoint>::has_value) &&
        agree(own.back().value(), points_[last]))
      return take(stretch, stretch.first, last);
    const std::size_t middle = (stretch.first + last) / 2;
    bridge(cool(middle, last - middle < 2 ? middle : last), last);
    bridge(stretch, middle);
  }

  const Network& network_;
  Solver::Clamps clamps_;
  std::span<const double> temperatures_;
  Schedule schedule_;
  const Effort& effort_;
  Reducer reducer_;
  std::vector<ThermalPoint> points_;
};

}  // namespace

std::vector<ThermalPoint> scan(const Network& network, Solver::Clamps clamps,
                               std::span<const double> temperatures, Schedule schedule,
                               const Effort& effort) {
  std::vector<double> distinct(temperatures.begin(), temperatures.end());
  std::ranges::sort(distinct, std::greater{});
  distinct.erase(std::ranges::unique(distinct).begin(), distinct.end());
  const std::vector<ThermalPoint> found = Scanner(network, clamps, distinct, schedule, effort).run();
  std::vector<ThermalPoint> points;
  for (const double temperature : temperatures)
    points.push_back(
        *std::ranges::lower_bound(found, temperature, std::greater{}, &ThermalPoint::temperature));
  return points;
}

}  // namespace bmc::gibbs
