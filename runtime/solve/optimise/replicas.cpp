#include "runtime/solve/optimise/replicas.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace bmc::optimise {
namespace {

// The largest local fields whose halves fit the lanes.
constexpr double kByteRange = 254;
constexpr double kShortRange = 65534;

// The greatest common divisor of the terms, or 0 if it is below `least`.
double common_unit(const Ising& ising, double least) {
  double unit = 0;
  const auto divide = [&](double term) {
    for (term = std::abs(term); term != unit && term > 1e-6 * least;)
      term = std::abs(std::remainder(std::exchange(unit, term), term));
    return unit == 0 || unit >= least;
  };
  const auto fits = [&](double term) {
    const double steps = std::abs(term) / unit;
    return (steps < kShortRange && steps == static_cast<int>(steps)) || divide(term);
  };
  for (std::size_t spin = 0; spin < ising.size(); ++spin) {
    if (!fits(ising.field(spin)) || !std::ranges::all_of(ising[spin], fits, &Ising::Link::weight)) return 0;
  }
  return unit;
}

std::size_t positive_links(const Ising& ising, std::size_t spin) {
  return std::ranges::count_if(ising[spin], [](const Ising::Link& link) { return link.weight > 0; });
}

// Rows of equal length come together, so that the processor foresees where each loop ends. Spins move only
// within stretches, which keeps a large lattice's neighbours near each other in memory.
std::vector<std::uint32_t> order_by_degree(const Ising& ising, bool by_sign) {
  constexpr std::size_t kStretch = 8192;
  std::vector<std::pair<std::uint64_t, std::uint32_t>> keys;
  for (std::uint32_t spin = 0; spin < ising.size(); ++spin)
    keys.emplace_back((ising[spin].size() << 32U) | (by_sign ? positive_links(ising, spin) : 0), spin);
  for (std::size_t first = 0; first < keys.size(); first += kStretch)
    std::ranges::sort(std::span(keys).subspan(first, std::min(kStretch, keys.size() - first)));
  std::vector<std::uint32_t> order(keys.size());
  std::ranges::transform(keys, order.begin(), [](const auto& key) { return key.second; });
  return order;
}

std::vector<std::uint32_t> lines_of(std::span<const std::uint32_t> order, std::size_t line) {
  std::vector<std::uint32_t> lines(order.size());
  for (std::size_t row = 0; row < order.size(); ++row) lines[order[row]] = row * line;
  return lines;
}

SignRows sign_rows(const Ising& ising, std::span<const std::uint32_t> order) {
  const std::vector<std::uint32_t> lines = lines_of(order, SignRows::kLine);
  SignRows made;
  made.links.reserve(ising.links().size());
  for (const std::uint32_t spin : order) {
    const auto add = [&](double sign) {
      const std::size_t before = made.links.size();
      for (const Ising::Link& link : ising[spin]) {
        if (link.weight * sign > 0) made.links.push_back(lines[link.spin]);
      }
      return static_cast<std::uint8_t>(made.links.size() - before);
    };
    made.rows.push_back({add(1), add(-1)});
  }
  return made;
}

// A whole number that is too large for its lane wraps round, and so do the sums, which end in range.
template <typename Lane>
WeightRows<Lane> weight_rows(const Ising& ising, std::span<const std::uint32_t> order, double unit) {
  constexpr bool kIsWhole = std::is_integral_v<Lane>;
  using Wide = std::conditional_t<kIsWhole, std::int32_t, double>;
  const auto in_units = [&](double term) {
    return static_cast<Wide>((term / unit) + (kIsWhole ? std::copysign(0.5, term) : 0));
  };
  const std::vector<std::uint32_t> lines = lines_of(order, WeightRows<Lane>::kLine);
  WeightRows<Lane> made;
  made.links.reserve(ising.links().size());
  for (const std::uint32_t spin : order) {
    const Wide field = in_units(ising.field(spin));
    Wide all_off = field;
    for (const Ising::Link& link : ising[spin]) {
      const Wide weight = in_units(link.weight);
      made.links.push_back({lines[link.spin], static_cast<Lane>(weight)});
      all_off -= weight;
    }
    Wide odd = 0;
    if constexpr (kIsWhole) odd = all_off % 2 == 0 ? 0 : 1;
    made.rows.push_back({static_cast<std::uint32_t>(ising[spin].size()),
                         static_cast<Lane>((all_off - odd) / 2), static_cast<Lane>(odd),
                         static_cast<float>(field)});
  }
  return made;
}

}  // namespace

Replicas::Replicas(const Ising& ising, double resolution) {
  double largest = 0;
  double most_links = 0;
  for (std::size_t spin = 0; spin < ising.size(); ++spin) {
    largest = std::max(largest, ising.magnitude_at(spin));
    most_links = std::max(most_links, static_cast<double>(ising[spin].size()));
  }
  unit_ = common_unit(ising, largest / kShortRange);
  const bool fits_bytes = unit_ > 0 && largest / unit_ < kByteRange + 0.5;
  bool only_signs = fits_bytes && std::ranges::all_of(ising.links(), [&](const Ising::Link& link) {
                      return std::abs(std::abs(link.weight) - unit_) < unit_ / 2;
                    });
  for (std::size_t spin = 0; spin < ising.size(); ++spin) only_signs = only_signs && ising.field(spin) == 0;
  order_ = order_by_degree(ising, only_signs);
  sweep_work_ = ising.pass_work() * (only_signs ? 0.35 : 0.5);

  // Each rounding may add half a unit to a local field, and typically adds 0.3.
  const double fine_unit = largest / std::max(1.0, kShortRange - most_links - 1);
  const double rounding =
      0.3 * fine_unit * std::sqrt(1 + (static_cast<double>(ising.links().size()) / ising.size()));
  if (only_signs) {
    rows_ = sign_rows(ising, order_);
  } else if (fits_bytes) {
    rows_ = weight_rows<std::int8_t>(ising, order_, unit_);
  } else if (unit_ > 0) {
    rows_ = weight_rows<std::int16_t>(ising, order_, unit_);
  } else if (rounding > 0 && rounding <= resolution && most_links < kShortRange / 2) {
    rows_ = weight_rows<std::int16_t>(ising, order_, unit_ = fine_unit);
  } else {
    rows_ = weight_rows<float>(ising, order_, unit_ = largest > 0 ? largest : 1);
  }
}

std::size_t Replicas::lanes() const {
  return std::visit([]<typename Kind>(const Kind&) { return Kind::kLanes; }, rows_);
}

}  // namespace bmc::optimise
