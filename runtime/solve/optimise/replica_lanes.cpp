// Highway compiles this file once for each instruction set, and picks one at run time. All give the same
// states.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "runtime/solve/optimise/replicas.hpp"
#include "runtime/support/quick_random.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/solve/optimise/replica_lanes.cpp"
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#include <hwy/aligned_allocator.h>
#include <hwy/foreach_target.h>  // must come before highway.h
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace bmc::optimise::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr unsigned kThresholdBits = 12;
constexpr std::size_t kThresholds = (1U << kThresholdBits) + 64;  // a whole line can be read from any start

template <typename Tag>
HWY_INLINE auto mask_of(Tag tag, std::uint64_t bits) {
  return hn::LoadMaskBits(tag, reinterpret_cast<const std::uint8_t*>(&bits));
}

template <typename Tag>
HWY_INLINE std::uint64_t bits_of(Tag tag, hn::Mask<Tag> mask) {
  std::uint64_t bits = 0;
  hn::StoreMaskBits(tag, mask, reinterpret_cast<std::uint8_t*>(&bits));
  return bits;
}

template <typename Rows>
struct Lines;

// A byte holds replica r in its low half and r + 32 in its high half.
template <>
struct Lines<SignRows> {
  using Lane = std::uint8_t;
  static constexpr hn::CappedTag<Lane, SignRows::kLine> kTag{};
  static constexpr std::size_t kStep = hn::MaxLanes(kTag);
  static constexpr std::size_t kHigh = SignRows::kLine;
  static constexpr Lane kNoneBroken = 128;
  using Vector = hn::Vec<decltype(kTag)>;

  static HWY_INLINE Lane threshold(float cost) { return 254 - static_cast<int>(std::min(cost, 254.0F)); }

  static HWY_INLINE void put(std::uint64_t word, Lane* line) {
    for (std::size_t at = 0; at < kHigh; at += kStep) {
      hn::Store(hn::Or(hn::IfThenElseZero(mask_of(kTag, word >> at), hn::Set(kTag, 1)),
                       hn::IfThenElseZero(mask_of(kTag, word >> (at + kHigh)), hn::Set(kTag, 16))),
                kTag, line + at);
    }
  }

  static HWY_INLINE std::uint64_t get(const Lane* line) {
    std::uint64_t word = 0;
    for (std::size_t at = 0; at < kHigh; at += kStep) {
      word |= bits_of(kTag, hn::TestBit(hn::Load(kTag, line + at), hn::Set(kTag, 1))) << at;
      word |= bits_of(kTag, hn::TestBit(hn::Load(kTag, line + at), hn::Set(kTag, 16))) << (at + kHigh);
    }
    return word;
  }

  static HWY_INLINE void count_unlike(Vector own, const Lane* lines, const std::uint32_t* links,
                                      unsigned count, Vector& low, Vector& high) {
    while (count > 0) {
      const unsigned some = std::min(count, 15U);  // which four bits can count
      Vector sum = hn::Zero(kTag);
      for (unsigned link = 0; link < some; ++link)
        sum = hn::Add(sum, hn::Xor(own, hn::Load(kTag, lines + links[link])));
      low = hn::SaturatedAdd(low, hn::And(sum, hn::Set(kTag, 15)));
      high = hn::SaturatedAdd(high, hn::ShiftRight<4>(sum));
      links += some;
      count -= some;
    }
  }

  static HWY_INLINE void count_broken(SignRows::Row row, Vector own, const Lane* lines,
                                      const std::uint32_t* links, Vector& low, Vector& high) {
    low = high = hn::Set(kTag, kNoneBroken);
    count_unlike(own, lines, links, row.positive, low, high);
    count_unlike(hn::Xor(own, hn::Set(kTag, 17)), lines, links + row.positive, row.negative, low, high);
  }

  static HWY_INLINE std::size_t degree(SignRows::Row row) { return row.positive + row.negative; }

  // A flip costs the degree less twice the broken bonds. The average of the degree and a stored threshold is
  // therefore the highest count that stays.
  static HWY_INLINE void update(SignRows::Row row, const std::uint32_t* links, const Lane* lines, Lane* line,
                                const Lane* thresholds) {
    const Vector all = hn::Set(kTag, degree(row));
    for (std::size_t at = 0; at < kHigh; at += kStep) {
      const Vector own = hn::Load(kTag, line + at);
      Vector low;
      Vector high;
      count_broken(row, own, lines + at, links, low, high);
      low = hn::SaturatedSub(low, hn::AverageRound(all, hn::LoadU(kTag, thresholds + at)));
      high = hn::SaturatedSub(high, hn::AverageRound(all, hn::LoadU(kTag, thresholds + at + kHigh)));
      const Vector one = hn::Set(kTag, 1);
      hn::Store(hn::Xor(own, hn::Or(hn::Min(low, one), hn::ShiftLeft<4>(hn::Min(high, one)))), kTag,
                line + at);
    }
  }

  using Sum = std::int32_t;
  static HWY_INLINE void add_twice_energy(SignRows::Row row, const std::uint32_t* links, const Lane* lines,
                                          const Lane* line, Sum* HWY_RESTRICT sums) {
    HWY_ALIGN std::array<Lane, SignRows::kLanes> broken;
    for (std::size_t at = 0; at < kHigh; at += kStep) {
      Vector low;
      Vector high;
      count_broken(row, hn::Load(kTag, line + at), lines + at, links, low, high);
      hn::Store(low, kTag, &broken[at]);
      hn::Store(high, kTag, &broken[at + kHigh]);
    }
    const auto shift = static_cast<Sum>(degree(row)) + (2 * kNoneBroken);
    for (std::size_t lane = 0; lane < broken.size(); ++lane) sums[lane] += (2 * broken[lane]) - shift;
  }
};

// A lane has all its bits set where the spin is on, so that it masks a weight.
template <typename Number>
struct Lines<WeightRows<Number>> {
  using Lane = Number;
  using Row = typename WeightRows<Lane>::Row;
  using Link = typename WeightRows<Lane>::Link;
  static constexpr std::size_t kLanes = WeightRows<Lane>::kLanes;
  static constexpr hn::CappedTag<Lane, kLanes> kTag{};
  static constexpr std::size_t kStep = hn::MaxLanes(kTag);
  static constexpr std::size_t kVectors = kLanes / kStep;
  using Vector = hn::Vec<decltype(kTag)>;
  using Vectors = Vector[kVectors];  // NOLINT(modernize-avoid-c-arrays): std::array drops their attributes

  // The least cost that is refused.
  static HWY_INLINE Lane threshold(float cost) {
    if constexpr (std::is_integral_v<Lane>)
      cost = std::min<float>(cost + 1, std::numeric_limits<Lane>::max());
    return static_cast<Lane>(cost);
  }

  static HWY_INLINE void put(std::uint64_t word, Lane* line) {
    for (std::size_t at = 0; at < kLanes; at += kStep)
      hn::Store(hn::VecFromMask(kTag, mask_of(kTag, word >> at)), kTag, line + at);
  }

  static HWY_INLINE std::uint64_t get(const Lane* line) {
    std::uint64_t word = 0;
    for (std::size_t at = 0; at < kLanes; at += kStep)
      word |= bits_of(kTag, hn::MaskFromVec(hn::Load(kTag, line + at))) << at;
    return word;
  }

  static HWY_INLINE std::size_t degree(const Row& row) { return row.links; }

  static HWY_INLINE void half_fields(const Row& row, const Link* links, const Lane* lines, Vectors& halves) {
    for (Vector& half : halves) half = hn::Set(kTag, row.half);
    for (const Link& link : std::span(links, row.links)) {
      const Vector weight = hn::Set(kTag, link.weight);
      for (std::size_t part = 0; part < kVectors; ++part)
        halves[part] =
            hn::Add(halves[part], hn::And(weight, hn::Load(kTag, lines + link.line + (part * kStep))));
    }
  }

  static HWY_INLINE void update(const Row& row, const Link* links, const Lane* lines, Lane* line,
                                const Lane* thresholds) {
    Vectors halves;
    half_fields(row, links, lines, halves);
    for (std::size_t part = 0; part < kVectors; ++part) {
      const Vector own = hn::Load(kTag, line + (part * kStep));
      Vector cost;
      if constexpr (std::is_integral_v<Lane>) {
        const Vector field = hn::Or(hn::SaturatedAdd(halves[part], halves[part]), hn::Set(kTag, row.odd));
        cost = hn::SaturatedSub(hn::Xor(field, hn::Not(own)), hn::Not(own));
      } else {
        cost = hn::Xor(hn::Add(halves[part], halves[part]), hn::AndNot(own, hn::SignBit(kTag)));
      }
      const auto flips = hn::Lt(cost, hn::LoadU(kTag, thresholds + (part * kStep)));
      hn::Store(hn::Xor(own, hn::VecFromMask(kTag, flips)), kTag, line + (part * kStep));
    }
  }

  using Sum = double;
  static HWY_INLINE void add_twice_energy(const Row& row, const Link* links, const Lane* lines,
                                          const Lane* line, Sum* HWY_RESTRICT sums) {
    Vectors halves;
    half_fields(row, links, lines, halves);
    HWY_ALIGN std::array<Lane, kLanes> half;
    HWY_ALIGN std::array<Lane, kLanes> on;
    for (std::size_t part = 0; part < kVectors; ++part) {
      hn::Store(halves[part], kTag, &half[part * kStep]);
      hn::Store(hn::And(hn::Load(kTag, line + (part * kStep)), hn::Set(kTag, 2)), kTag, &on[part * kStep]);
    }
    const float rest = static_cast<float>(row.odd) + row.field;
    for (std::size_t lane = 0; lane < kLanes; ++lane)
      sums[lane] += (1 - static_cast<float>(on[lane])) * ((2 * static_cast<float>(half[lane])) + rest);
  }
};

// Evenly spaced quantiles of the exponential distribution, shuffled.
std::array<float, kThresholds> make_exponentials() {
  std::array<float, kThresholds> made{};
  RandomStream random(0);
  for (std::size_t index = 0; index < kThresholds; ++index) {
    made[index] = static_cast<float>(-std::log((static_cast<double>(index) + 0.5) / kThresholds));
    std::swap(made[index], made[random.below(index + 1)]);
  }
  return made;
}

const std::array<float, kThresholds>& exponentials() {
  static const std::array<float, kThresholds> numbers = make_exponentials();
  return numbers;
}

template <typename Rows>
HWY_NOINLINE void sweep_once(const Rows& table, typename Lines<Rows>::Lane* lines,
                             const typename Lines<Rows>::Lane* thresholds, std::uint64_t& generator) {
  const auto* links = table.links.data();
  auto* line = lines;
  std::uint64_t bits = generator;
  for (const auto& row : table.rows) {
    bits = next_bits(bits);
    const std::size_t degree = Lines<Rows>::degree(row);
    Lines<Rows>::update(row, links, lines, line, thresholds + (bits >> (64 - kThresholdBits)));
    links += degree;
    line += Rows::kLine;
  }
  generator = bits;
}

template <typename Rows>
std::vector<double> sweep_lines(const Rows& table, std::span<const std::uint32_t> order, Words& words,
                                float temperature, std::size_t sweeps, std::uint64_t generator) {
  using Kind = Lines<Rows>;
  const auto lines = hwy::AllocateAligned<typename Kind::Lane>((order.size() + 1) * Rows::kLine);
  if (!lines) throw std::bad_alloc();
  for (std::size_t row = 0; row < order.size(); ++row)
    Kind::put(words[order[row]], &lines[row * Rows::kLine]);

  const std::array<float, kThresholds>& numbers = exponentials();
  std::array<typename Kind::Lane, kThresholds> thresholds{};
  for (std::size_t at = 0; at < kThresholds; ++at)
    thresholds[at] = Kind::threshold(temperature / 2 * numbers[at]);
  for (std::size_t done = 0; done < sweeps; ++done)
    sweep_once(table, lines.get(), thresholds.data(), generator);

  std::array<typename Kind::Sum, Rows::kLanes> sums{};
  const auto* links = table.links.data();
  for (std::size_t row = 0; row < order.size(); ++row) {
    words[order[row]] = Kind::get(&lines[row * Rows::kLine]);
    Kind::add_twice_energy(table.rows[row], links, lines.get(), &lines[row * Rows::kLine], sums.data());
    links += Kind::degree(table.rows[row]);
  }
  return {sums.begin(), sums.end()};
}

}  // namespace

// In units of a lane. Returns twice the energies.
std::vector<double> sweep_rows(const Rows& rows, std::span<const std::uint32_t> order, Words& words,
                               float temperature, std::size_t sweeps, std::uint64_t generator) {
  return std::visit(
      [&](const auto& table) { return sweep_lines(table, order, words, temperature, sweeps, generator); },
      rows);
}

}  // namespace bmc::optimise::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bmc::optimise {

HWY_EXPORT(sweep_rows);

std::vector<double> Replicas::sweep(Words& words, double temperature, std::size_t sweeps,
                                    RandomStream& random) const {
  std::vector<double> energies = HWY_DYNAMIC_DISPATCH(sweep_rows)(
      rows_, order_, words, static_cast<float>(temperature / unit_), sweeps, first_bits(random));
  for (double& energy : energies) energy *= unit_ / 2;
  return energies;
}

}  // namespace bmc::optimise
#endif
