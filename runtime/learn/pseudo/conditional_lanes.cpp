// Highway compiles this file once for each instruction set, and picks one at run time.
#include <array>
#include <cmath>

#include "runtime/learn/pseudo/conditionals.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/learn/pseudo/conditional_lanes.cpp"
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#include <hwy/foreach_target.h>  // must come before highway.h

#include "runtime/solve/reference/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace bmc::HWY_NAMESPACE {
namespace {

using learn::Conditionals;
using learn::kRowsInBlock;

constexpr std::size_t kVectors = kRowsInBlock / kLanes;

struct alignas(64) Cells : std::array<double, kRowsInBlock> {};

HWY_INLINE Vector falling_exp(Vector x) {
  return hn::Exp(kTag, hn::Max(x, all(-200)));
}

HWY_INLINE Vector states_at(const std::uint8_t* states, std::size_t part) {
  const auto bytes = hn::LoadU(hn::Rebind<std::uint8_t, decltype(kTag)>(), states + (part * kLanes));
  return hn::PromoteTo(kTag, hn::PromoteTo(hn::Rebind<std::int32_t, decltype(kTag)>(), bytes));
}

HWY_INLINE void find_source(const Product& product, const learn::RowBlocks& blocks, std::size_t block,
                            double* cells) {
  std::array<Vector, kVectors> values;
  for (Vector& value : values) value = all(1);
  for (const Literal literal : product) {
    if (const std::uint32_t index = blocks.real_index[literal.unit]; index != kNone) {
      const double* reals = &blocks.reals[((block * blocks.real_inputs) + index) * kRowsInBlock];
      for (std::size_t part = 0; part < kVectors; ++part)
        values[part] = hn::Mul(values[part], hn::LoadU(kTag, reals + (part * kLanes)));
      continue;
    }
    const std::uint8_t* states = &blocks.states[((block * blocks.units) + literal.unit) * kRowsInBlock];
    const Vector wanted = all(literal.bare() ? 1 : literal.state);
    const Vector otherwise = all(literal.bare() ? blocks.off : 0);
    for (std::size_t part = 0; part < kVectors; ++part)
      values[part] =
          hn::Mul(values[part], hn::IfThenElse(hn::Eq(states_at(states, part), wanted), all(1), otherwise));
  }
  for (std::size_t part = 0; part < kVectors; ++part) put(cells, part, values[part]);
}

HWY_INLINE void find_field(const std::vector<Conditionals::Link>& links, const double* weights,
                           const Cells* sources, Cells& field) {
  std::array<Vector, kVectors> sums;
  for (Vector& sum : sums) sum = all(0);
  for (const Conditionals::Link& link : links) {
    const Vector weight = all(*weights++);
    for (std::size_t part = 0; part < kVectors; ++part)
      sums[part] = hn::MulAdd(weight, get(sources[link.source].data(), part), sums[part]);
  }
  for (std::size_t part = 0; part < kVectors; ++part) put(field.data(), part, sums[part]);
}

HWY_INLINE void add_slopes(const std::vector<Conditionals::Link>& links, const Cells& residuals,
                           const Cells* sources, double* slopes) {
  std::array<Vector, kVectors> own;
  for (std::size_t part = 0; part < kVectors; ++part) own[part] = get(residuals.data(), part);
  for (const Conditionals::Link& link : links) {
    std::array sums{all(0), all(0)};
    for (std::size_t part = 0; part < kVectors; ++part)
      sums[part % 2] = hn::MulAdd(own[part], get(sources[link.source].data(), part), sums[part % 2]);
    *slopes++ += hn::GetLane(hn::SumOfLanes(kTag, hn::Add(sums[0], sums[1])));
  }
}

// Each of these turns fields into the derivatives of the weighted loss, and returns that loss. A `total` is
// the sum of the states' weights over the largest.
HWY_INLINE Vector weigh_two_states(double* field, std::size_t part, Vector state, Vector share,
                                   Vector& total) {
  const Vector sign = hn::NegMulAdd(all(2), state, all(1));
  const Vector against = hn::Mul(sign, get(field, part));
  const Vector ratio = falling_exp(hn::Neg(hn::Abs(against)));
  total = hn::Add(ratio, all(1));
  const Vector chance = hn::Div(hn::IfThenElse(hn::Gt(against, all(0)), all(1), ratio), total);
  put(field, part, hn::Mul(hn::Mul(sign, share), chance));
  return hn::Max(against, all(0));
}

HWY_INLINE Vector weigh_states(std::span<Cells> fields, std::size_t part, Vector state, Vector share,
                               Vector& total) {
  Vector largest = all(-HUGE_VAL);
  for (const Cells& field : fields) largest = hn::Max(largest, get(field.data(), part));
  Vector shortfall = total = all(0);
  for (std::size_t slot = 0; slot < fields.size(); ++slot) {
    const Vector below = hn::Sub(get(fields[slot].data(), part), largest);
    shortfall = hn::IfThenElse(hn::Eq(state, all(slot)), hn::Neg(below), shortfall);
    put(fields[slot].data(), part, falling_exp(below));
    total = hn::Add(total, get(fields[slot].data(), part));
  }
  const Vector scale = hn::Div(share, total);
  for (std::size_t slot = 0; slot < fields.size(); ++slot) {
    put(fields[slot].data(), part,
        hn::MulSub(scale, get(fields[slot].data(), part),
                   hn::IfThenElseZero(hn::Eq(state, all(slot)), share)));
  }
  return shortfall;
}

HWY_INLINE double weigh(std::span<Cells> fields, const std::uint8_t* states, const Cells& shares,
                        bool are_equal) {
  Vector loss = all(0);
  Vector product = all(1);  // rows of equal weight share one logarithm
  for (std::size_t part = 0; part < kVectors; ++part) {
    const Vector share = get(shares.data(), part);
    const Vector state = states_at(states, part);
    Vector total;
    Vector own = fields.size() == 1 ? weigh_two_states(fields[0].data(), part, state, share, total)
                                    : weigh_states(fields, part, state, share, total);
    product = hn::Mul(product, total);
    if (!are_equal || part + 1 == kVectors) {
      own = hn::Add(own, hn::Log(kTag, product));
      product = all(1);
    }
    loss = hn::MulAdd(share, own, loss);
  }
  return hn::GetLane(hn::SumOfLanes(kTag, loss));
}

}  // namespace

void add_conditional_losses(const Conditionals& conditionals, const learn::RowBlocks& blocks,
                            std::size_t first, std::size_t end, const double* weights, double* losses,
                            double* slopes) {
  std::vector<Cells> sources(conditionals.sources.size());
  std::vector<Cells> fields;
  for (std::size_t block = first; block < end; ++block) {
    for (std::size_t source = 0; source < sources.size(); ++source)
      find_source(conditionals.sources[source], blocks, block, sources[source].data());
    Cells shares;
    std::copy_n(&blocks.shares[block * kRowsInBlock], kRowsInBlock, shares.begin());
    const bool are_equal = std::ranges::count(shares, shares[0]) == kRowsInBlock;
    std::size_t link = 0;
    for (std::size_t site = 0; site < conditionals.sites.size(); ++site) {
      const auto [unit, first_slot, slots] = conditionals.sites[site];
      const std::vector<Conditionals::Link>* links = &conditionals.links[first_slot];
      fields.resize(slots);
      for (std::size_t slot = 0, own = link; slot < slots; own += links[slot++].size())
        find_field(links[slot], weights + own, sources.data(), fields[slot]);
      losses[site] +=
          weigh(fields, &blocks.states[((block * blocks.units) + unit) * kRowsInBlock], shares, are_equal);
      for (std::size_t slot = 0; slot < slots; link += links[slot++].size()) {
        if (slopes != nullptr) add_slopes(links[slot], fields[slot], sources.data(), slopes + link);
      }
    }
  }
}

}  // namespace bmc::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bmc {

HWY_EXPORT(add_conditional_losses);

void learn::add_conditional_losses(const Conditionals& conditionals, const RowBlocks& blocks,
                                   std::size_t first, std::size_t end, const double* weights, double* losses,
                                   double* slopes) {
  HWY_DYNAMIC_DISPATCH(add_conditional_losses)(conditionals, blocks, first, end, weights, losses, slopes);
}

}  // namespace bmc
#endif
