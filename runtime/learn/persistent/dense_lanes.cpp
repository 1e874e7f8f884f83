// Highway compiles this file once for each instruction set, and picks one at run time.
#include "runtime/learn/persistent/dense_lanes.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/learn/persistent/dense_lanes.cpp"
// clang-format off
#include "runtime/learn/persistent/grid_targets.hpp"
#include <hwy/foreach_target.h>  // must come before highway.h
#include <hwy/highway.h>
#include <hwy/contrib/math/math-inl.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace bmc::learn::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<float, kGridPadding> kFloats;
constexpr hn::RebindToUnsigned<decltype(kFloats)> kWords;
constexpr hn::RebindToSigned<decltype(kFloats)> kInts;
constexpr std::size_t kLanes = hn::MaxLanes(kFloats);
constexpr unsigned kAllLanes = (1U << kLanes) - 1;
using Floats = hn::Vec<decltype(kFloats)>;
using Mask = hn::Mask<decltype(kFloats)>;

HWY_INLINE Floats all(float number) {
  return hn::Set(kFloats, number);
}
HWY_INLINE Floats load(const float* from) {
  return hn::Load(kFloats, from);
}
HWY_INLINE Floats clamped(Floats x, float bound) {
  return hn::Min(hn::Max(x, all(-bound)), all(bound));
}

HWY_INLINE unsigned bits_at(const std::uint8_t* row, std::size_t column) {
  return row[column / 8] >> (column % 8) & kAllLanes;
}
HWY_INLINE void flip_at(std::uint8_t* row, std::size_t column, unsigned bits) {
  row[column / 8] ^= bits << (column % 8);
}
HWY_INLINE unsigned bits_of(Mask mask) {
  std::array<std::uint8_t, 8> bytes{};
  hn::StoreMaskBits(kFloats, mask, bytes.data());
  return bytes[0];
}
HWY_INLINE Mask mask_of(unsigned bits) {
  HWY_ALIGN static constexpr std::array<std::uint32_t, kGridPadding> kBits{1, 2, 4, 8, 16, 32, 64, 128};
  return hn::RebindMask(kFloats, hn::TestBit(hn::Set(kWords, bits), hn::Load(kWords, kBits.data())));
}

// Numbers in (0, 1) from consecutive counters, by a keyed integer hash. Philox would cost more than the
// sweep.
HWY_INLINE Floats uniform(std::uint64_t seed, std::uint32_t counter) {
  HWY_ALIGN static constexpr std::array<std::uint32_t, kGridPadding> kOffsets{0, 1, 2, 3, 4, 5, 6, 7};
  const auto mixed = [](auto x, std::uint32_t factor) HWY_ATTR {
    return hn::Mul(hn::Xor(x, hn::ShiftRight<15>(x)), hn::Set(kWords, factor));
  };
  auto x = hn::Add(hn::Load(kWords, kOffsets.data()), hn::Set(kWords, counter + seed));
  x = mixed(hn::Xor(mixed(x, 0x9E3779B1U), hn::Set(kWords, seed >> 32U)), 0x85EBCA6BU);
  x = hn::Or(hn::ShiftRight<8>(mixed(x, 0xC2B2AE35U)), hn::Set(kWords, 1));
  return hn::Mul(hn::ConvertTo(kFloats, hn::BitCast(kInts, x)), all(0x1p-24F));
}

// Some rows and columns of the table, few enough to stay in the first cache while all the lists pass.
template <std::size_t kVectors>
void sum_tile(std::span<const std::span<const std::uint32_t>> lists, const float* table, std::size_t stride,
              float scale, const float* start, float* out) {
  for (const std::span<const std::uint32_t> list : lists) {
    std::array<Floats, kVectors> sums;
    for (Floats& sum : sums) sum = all(0);
    for (const std::uint32_t item : list) {
      for (std::size_t part = 0; part < kVectors; ++part)
        sums[part] = hn::Add(sums[part], load(table + (item * stride) + (part * kLanes)));
    }
    const float* from = start != nullptr ? start : out;
    for (std::size_t part = 0; part < kVectors; ++part)
      hn::Store(hn::MulAdd(sums[part], all(scale), load(from + (part * kLanes))), kFloats,
                out + (part * kLanes));
    out += stride;
  }
}

template <std::size_t... kLess>
constexpr auto tile_sums(std::index_sequence<kLess...> /*widths*/) {
  return std::array{&sum_tile<kLess + 1>...};
}

}  // namespace

void sum_listed_rows(const Lists& lists, const Grid& table, float scale, const float* start, Grid& out,
                     RowRange range) {
  constexpr std::size_t kUsualVectors = 8;
  constexpr std::size_t kFloatsInTile = 6400;
  static constexpr auto kSums = tile_sums(std::make_index_sequence<13>());  // as many as fit in registers
  const std::size_t stride = table.stride();
  const std::size_t tile_rows = kFloatsInTile / std::min(stride, kUsualVectors * kLanes);
  std::vector<std::span<const std::uint32_t>> parts(range.end - range.first);
  for (std::size_t top = 0; top < table.rows(); top += tile_rows, start = nullptr) {
    for (std::size_t row = range.first; row < range.end; ++row) {
      std::span<const std::uint32_t>& part = parts[row - range.first];
      part = top == 0 ? lists[row] : std::span(part.end(), lists[row].end());
      if (top + tile_rows < table.rows())
        part = part.first(std::ranges::count_if(
            part.first(std::min(part.size(), tile_rows)),
            [end = static_cast<std::uint32_t>(top + tile_rows)](std::uint32_t item) { return item < end; }));
    }
    for (std::size_t column = 0; column < stride;) {
      const std::size_t left = (stride - column) / kLanes;
      const std::size_t vectors = left <= kSums.size() ? left : kUsualVectors;
      kSums[vectors - 1](parts, table[0] + column, stride, scale, start != nullptr ? start + column : nullptr,
                         out[range.first] + column);
      column += vectors * kLanes;
    }
  }
}

void list_ones(const BitRows& bits, Lists& lists, RowRange range) {
  for (std::size_t row = range.first; row < range.end; ++row) {
    std::uint32_t* next = lists.items[row];
    for (std::size_t byte = 0; byte < bits.stride(); byte += sizeof(std::uint64_t)) {
      std::uint64_t word = 0;
      std::memcpy(&word, bits[row] + byte, sizeof word);
      for (; word != 0; word &= word - 1) *next++ = (8 * byte) + std::countr_zero(word);
    }
    lists.counts[row] = next - lists.items[row];
  }
}

void find_chances(LayerStates& layer, RowRange range) {
  const std::size_t size = layer.fields.stride();
  for (std::size_t row = range.first; row < range.end; ++row) {
    const float* fields = layer.fields[row];
    const std::uint8_t* states = layer.states[row];
    const std::uint8_t* free = layer.free[row];
    float* chances = layer.chances[row];
    for (std::size_t column = 0; column < size; column += kLanes) {
      const Floats odds = hn::Exp(kFloats, clamped(load(fields + column), 30));
      Floats chance = hn::Div(odds, hn::Add(odds, all(1)));
      if (const unsigned bits = bits_at(free, column); bits != kAllLanes)
        chance = hn::IfThenElse(mask_of(bits), chance,
                                hn::IfThenElseZero(mask_of(bits_at(states, column)), all(1)));
      hn::Store(chance, kFloats, chances + column);
    }
  }
}

void draw_at_once(LayerStates& layer, std::uint64_t seed, RowRange range) {
  const std::size_t size = layer.chances.stride();
  for (std::size_t row = range.first; row < range.end; ++row) {
    const float* chances = layer.chances[row];
    std::uint8_t* states = layer.states[row];
    for (std::size_t column = 0; column < size; column += kLanes) {
      const Mask active = hn::Lt(uniform(seed, (row * size) + column), load(chances + column));
      flip_at(states, column, bits_of(active) ^ bits_at(states, column));
    }
  }
}

// Each unit gets a threshold for its field. Most keep their state, so a vector of them is passed over at
// once.
void draw_in_turn(LayerStates& layer, const Grid& lateral, std::size_t sweeps, std::uint64_t seed,
                  RowRange range) {
  const std::size_t size = lateral.stride();
  Grid thresholds(1, size);
  for (std::size_t turn = range.first * sweeps; turn < range.end * sweeps; ++turn) {
    float* fields = layer.fields[turn / sweeps];
    std::uint8_t* states = layer.states[turn / sweeps];
    const std::uint8_t* free = layer.free[turn / sweeps];
    const Window window = layer.windows.empty() ? Window{} : layer.windows[turn / sweeps];
    std::uint32_t count = 0;
    for (std::size_t byte = 0; byte < layer.states.stride(); ++byte) count += std::popcount(states[byte]);
    for (std::size_t column = 0; column < size; column += kLanes) {
      const Floats chance = uniform(seed, (turn * size) + column);
      hn::Store(hn::Log(kFloats, hn::Div(chance, hn::Sub(all(1), chance))), kFloats, thresholds[0] + column);
    }
    for (std::size_t column = 0; column < size; column += kLanes) {
      const Floats threshold = load(thresholds[0] + column);
      const unsigned before = bits_at(states, column);
      for (unsigned ahead = bits_at(free, column);;) {
        const unsigned allowed = (count > window.least ? before : 0) | (count < window.most ? ~before : 0);
        const unsigned changes =
            (bits_of(hn::Lt(threshold, load(fields + column))) ^ before) & ahead & allowed;
        if (changes == 0) break;
        const unsigned lane = std::countr_zero(changes);
        ahead &= ~1U << lane;
        flip_at(states, column, 1U << lane);
        const int change = 1 - (2 * static_cast<int>(before >> lane & 1U));
        count += change;
        const Floats sign = all(change);
        const float* weights = lateral[column + lane];
        for (std::size_t other = 0; other < size; other += kLanes)
          hn::Store(hn::MulAdd(sign, load(weights + other), load(fields + other)), kFloats, fields + other);
      }
    }
  }
}

float descend(const RowStep& given) {
  constexpr float kLeastSquare = 1e-13F;  // so that the weights of states that never occur come to rest
  const RowStep row = given;              // which the stores cannot then change
  const float zone = row.l1 > 0 ? kDeadZone : 0;
  Floats shift = all(0);
  for (std::size_t at = 0; at < row.size; at += kLanes) {
    const Floats weight = load(row.weights + at);
    const Floats centre = load(row.centres + at);
    Floats latent = load(row.latents + at);
    Floats slope = hn::NegMulAdd(all(row.centre), load(row.mean_slopes + at), load(row.slopes + at));
    slope = hn::MulAdd(all(row.l2), weight, hn::NegMulAdd(all(row.mean_slope), centre, slope));
    slope = hn::MulAdd(all(row.l1 / kDeadZone), hn::Sub(latent, weight), slope);
    const Floats square =
        hn::MulAdd(all(row.memory), load(row.squares + at),
                   hn::Mul(all(1 - row.memory), hn::MulAdd(slope, slope, all(kLeastSquare))));
    hn::Store(square, kFloats, row.squares + at);
    latent = hn::NegMulAdd(all(row.step), hn::Div(slope, hn::Sqrt(square)), latent);
    const Floats moved = hn::Sub(latent, clamped(latent, zone));
    hn::Store(latent, kFloats, row.latents + at);
    hn::Store(moved, kFloats, row.weights + at);
    const Floats change = hn::Sub(moved, weight);
    shift = hn::MulAdd(change, centre, shift);
    hn::Store(hn::MulAdd(change, all(row.centre), load(row.column_shifts + at)), kFloats,
              row.column_shifts + at);
  }
  return hn::GetLane(hn::SumOfLanes(kFloats, shift));
}

void blend(const Grid& from, float share, Grid& to) {
  const float* HWY_RESTRICT source = from[0];
  float* HWY_RESTRICT target = to[0];
  for (std::size_t at = 0, end = to.cells().size(); at < end; ++at)
    target[at] += share * (source[at] - target[at]);
}

float sum_of_row(const Grid& grid, std::size_t row) {
  Floats sum = all(0);
  for (std::size_t at = 0; at < grid.stride(); at += kLanes) sum = hn::Add(sum, load(grid[row] + at));
  return hn::GetLane(hn::SumOfLanes(kFloats, sum));
}

void scale_rows(Grid& grid, std::span<const float> factors) {
  for (std::size_t row = 0; row < factors.size(); ++row) {
    for (float* cell = grid[row]; cell != grid[row + 1]; cell += kLanes)
      hn::Store(hn::Mul(load(cell), all(factors[row])), kFloats, cell);
  }
}

void transpose(const Grid& from, Grid& to, RowRange range) {
  constexpr std::size_t kTile = 64;
  const std::size_t stride = from.stride();
  for (std::size_t first = 0; first < from.rows(); first += kTile) {
    const std::size_t count = std::min(kTile, from.rows() - first);
    for (std::size_t row = range.first; row < range.end; ++row) {
      const float* HWY_RESTRICT source = from[first] + row;
      float* HWY_RESTRICT target = to[row] + first;
      for (std::size_t at = 0; at < count; ++at) target[at] = source[at * stride];
    }
  }
}

}  // namespace bmc::learn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bmc::learn {

HWY_EXPORT(sum_listed_rows);
HWY_EXPORT(list_ones);
HWY_EXPORT(find_chances);
HWY_EXPORT(draw_at_once);
HWY_EXPORT(draw_in_turn);
HWY_EXPORT(descend);
HWY_EXPORT(blend);
HWY_EXPORT(sum_of_row);
HWY_EXPORT(scale_rows);
HWY_EXPORT(transpose);

void sum_listed_rows(const Lists& lists, const Grid& table, float scale, const float* start, Grid& out,
                     RowRange range) {
  HWY_DYNAMIC_DISPATCH(sum_listed_rows)(lists, table, scale, start, out, range);
}

void list_ones(const BitRows& bits, Lists& lists, RowRange range) {
  HWY_DYNAMIC_DISPATCH(list_ones)(bits, lists, range);
}

void find_chances(LayerStates& layer, RowRange range) {
  HWY_DYNAMIC_DISPATCH(find_chances)(layer, range);
}

void draw_at_once(LayerStates& layer, std::uint64_t seed, RowRange range) {
  HWY_DYNAMIC_DISPATCH(draw_at_once)(layer, seed, range);
}

void draw_in_turn(LayerStates& layer, const Grid& lateral, std::size_t sweeps, std::uint64_t seed,
                  RowRange range) {
  HWY_DYNAMIC_DISPATCH(draw_in_turn)(layer, lateral, sweeps, seed, range);
}

float descend(const RowStep& row) {
  return HWY_DYNAMIC_DISPATCH(descend)(row);
}

void blend(const Grid& from, float share, Grid& to) {
  HWY_DYNAMIC_DISPATCH(blend)(from, share, to);
}

float sum_of_row(const Grid& grid, std::size_t row) {
  return HWY_DYNAMIC_DISPATCH(sum_of_row)(grid, row);
}

void scale_rows(Grid& grid, std::span<const float> factors) {
  HWY_DYNAMIC_DISPATCH(scale_rows)(grid, factors);
}

void transpose(const Grid& from, Grid& to, RowRange range) {
  HWY_DYNAMIC_DISPATCH(transpose)(from, to, range);
}

}  // namespace bmc::learn
#endif
