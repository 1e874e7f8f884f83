// Finds the clusters of a whole word of chains in one pass.
#include <algorithm>
#include <bit>
#include <memory>
#include <utility>

#include "runtime/solve/sample/clusters.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/solve/sample/clusters_lanes.cpp"
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#include <hwy/foreach_target.h>  // must come before highway.h

#include "runtime/solve/sample/chains-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace bmc::gibbs::HWY_NAMESPACE {

constexpr hn::CappedTag<std::int8_t, kChainsInWord> kBytes;
using RandomWords = std::array<std::uint32_t, kChainsInWord>;

// Takes for each tie the chains that satisfy it, and leaves those in which it holds. One random byte nearly
// always decides that.
void loosen(const Clusters& clusters, const Sweeps& sweep, std::span<Word> holds) {
  constexpr int kFinerBits = 22;
  const auto to_log = static_cast<float>(-std::min(sweep.heat.beta * clusters.scale, 1e18) * kLog2E);
  RandomStream finer(derive_seed(~sweep.seed, sweep.first_stream));
  for (std::size_t first = 0; first < holds.size(); first += kChainsInWord) {
    HWY_ALIGN std::array<std::int32_t, kChainsInWord> limits;  // 2^30 times the chance of failing
    for (std::size_t at = 0; at < kChainsInWord; at += kLanes) {
      const Floats log =
          hn::Mul(hn::LoadU(kFloats, &clusters.strengths[first + at]), hn::Set(kFloats, to_log));
      const Floats limit = hn::Mul(power_of_two(log), hn::Set(kFloats, 0x1p30F));
      hn::Store(hn::Min(hn::NearestInt(limit), hn::Set(kInts, (1 << 30) - 1)), kInts, &limits[at]);
    }
    HWY_ALIGN std::array<RandomWords, kChainsInWord / 4> random;  // filled next
    const std::size_t count = std::min(kChainsInWord, holds.size() - first);
    for (std::size_t block = 0; 4 * block < count; ++block)
      philox(sweep.seed, sweep.first_stream, clusters.vertices + (first / 4) + block, random[block].data());
    const auto* bytes = reinterpret_cast<const std::int8_t*>(random.data());
    for (std::size_t tie = 0; tie < count; ++tie) {
      const auto limit = hn::Set(kBytes, static_cast<std::int8_t>((limits[tie] >> kFinerBits) - 128));
      Word held = 0;
      Word undecided = 0;
      for (std::size_t v = 0; v < kChainsInWord / hn::MaxLanes(kBytes); ++v, bytes += hn::MaxLanes(kBytes)) {
        held |= bits_of(kBytes, hn::Gt(hn::Load(kBytes, bytes), limit), v);
        undecided |= bits_of(kBytes, hn::Eq(hn::Load(kBytes, bytes), limit), v);
      }
      for (undecided &= holds[first + tie]; undecided != 0; undecided &= undecided - 1) {
        const bool is_held =
            std::cmp_greater_equal(finer.below(1 << kFinerBits), limits[tie] % (1 << kFinerBits));
        held |= static_cast<Word>(is_held) << std::countr_zero(undecided);
      }
      holds[first + tie] &= held;
    }
  }
}

// A union-find forest in each chain, in which a parent is always a lower vertex.
class Parents {
 public:
  explicit Parents(std::size_t vertices)
      : parents_(std::make_unique_for_overwrite<std::uint32_t[]>(vertices * kChainsInWord)),
        adopted_(vertices) {}

  [[nodiscard]] std::uint32_t* of(std::size_t vertex) const { return &parents_[vertex * kChainsInWord]; }
  // The chains in which the vertex was a root until its cluster met an older one.
  [[nodiscard]] Word adopted(std::size_t vertex) const { return adopted_[vertex]; }

  void unite(std::uint32_t a, std::uint32_t b, int chain) {
    // Paths are short, and a few steps without a test are quicker than a wrong guess.
    const auto up = [&](std::uint32_t vertex) { return of(vertex)[chain]; };
    std::uint32_t root_a = up(up(up(a)));
    std::uint32_t root_b = up(up(up(b)));
    while (((up(root_a) ^ root_a) | (up(root_b) ^ root_b)) != 0) {
      root_a = of(root_a)[chain] = up(up(root_a));
      root_b = of(root_b)[chain] = up(up(root_b));
    }
    const std::uint32_t older = std::min(root_a, root_b);
    const std::uint32_t newer = root_a ^ root_b ^ older;
    of(a)[chain] = of(b)[chain] = of(newer)[chain] = older;
    adopted_[newer] |= static_cast<Word>(older != newer) << chain;
  }

 private:
  std::unique_ptr<std::uint32_t[]> parents_;
  std::vector<Word> adopted_;
};

// Each vertex follows the first of its ties that holds, in all chains at once, and only those are left in
// `holds`. A further tie needs a search only in the chains where its ends have different parents.
Parents join(const Clusters& clusters, std::span<Word> holds) {
  Parents parents(clusters.vertices);
  std::size_t tie = 0;
  for (std::uint32_t vertex = 0; vertex < clusters.vertices; ++vertex) {
    std::uint32_t* own = parents.of(vertex);
    for (std::size_t at = 0; at < kChainsInWord; at += kLanes)
      hn::StoreU(hn::Set(kWords, vertex), kWords, own + at);
    for (Word joined = 0; tie < holds.size() && clusters.ties[tie].high == vertex; ++tie) {
      if (holds[tie] == 0) continue;
      const std::uint32_t low = clusters.ties[tie].low;
      const Word further = holds[tie] & joined;
      joined |= holds[tie] ^= further;
      Word same = 0;
      HWY_UNROLL(8)
      for (std::size_t v = 0; v < kVectors; ++v) {
        const auto theirs = hn::LoadU(kWords, parents.of(low) + (v * kLanes));
        const auto ours = hn::LoadU(kWords, own + (v * kLanes));
        same |= bits_of(kWords, hn::Eq(ours, theirs), v);
        hn::StoreU(hn::IfThenElse(hn::RebindMask(kWords, is_on(holds[tie], v)), theirs, ours), kWords,
                   own + (v * kLanes));
      }
      for (Word open = further & ~same; open != 0; open &= open - 1)
        parents.unite(low, vertex, std::countr_zero(open));
    }
  }
  return parents;
}

// Gives each vertex the values of the lowest in its cluster. `holds` starts as the chains that satisfy each
// tie.
HWY_INLINE void spread_values(const Clusters& clusters, const Sweeps& sweep, std::span<Word> holds,
                              std::size_t values_of_vertex, Word* values) {
  loosen(clusters, sweep, holds);
  const Parents parents = join(clusters, holds);
  std::size_t tie = 0;
  for (std::size_t vertex = 1; vertex < clusters.vertices; ++vertex) {
    const auto copy = [&](std::size_t from, Word chains) {
      for (std::size_t at = 0; at < values_of_vertex; ++at) {
        Word& own = values[(vertex * values_of_vertex) + at];
        own ^= (own ^ values[(from * values_of_vertex) + at]) & chains;
      }
    };
    for (; tie < holds.size() && clusters.ties[tie].high == vertex; ++tie)
      copy(clusters.ties[tie].low, holds[tie]);
    for (Word rest = parents.adopted(vertex); rest != 0; rest &= rest - 1)
      copy(parents.of(vertex)[std::countr_zero(rest)], rest & -rest);
  }
}

void flip_clusters(const Clusters& clusters, const Sweeps& sweep, Word* states, double* exponents) {
  const auto satisfied = [&](const Clusters::Tie& tie) {
    return ~((tie.low == 0 ? ~Word{0} : states[tie.low - 1]) ^ states[tie.high - 1] ^ tie.opposed);
  };
  std::vector<Word> holds(clusters.ties.size());
  std::ranges::transform(clusters.ties, holds.begin(), satisfied);
  std::vector<Word> flips(clusters.vertices + kChainsInWord);
  for (std::size_t first = 1; first < clusters.vertices; first += kChainsInWord) {
    HWY_ALIGN RandomWords random;  // filled next
    philox(sweep.seed, sweep.first_stream, first, random.data());
    std::ranges::copy(random, &flips[first]);
  }
  spread_values(clusters, sweep, holds, 1, flips.data());

  for (std::size_t first = 0; first < holds.size(); first += kBatch) {
    Chains changes = all_of(0);
    for (std::size_t index = first; index < std::min(first + kBatch, holds.size()); ++index) {
      const Clusters::Tie& tie = clusters.ties[index];
      const Word changed = flips[tie.low] ^ flips[tie.high];
      add_where_on(changes, -clusters.strengths[index], changed & satisfied(tie));
      add_where_on(changes, clusters.strengths[index], changed & ~satisfied(tie));
    }
    add_to_doubles(changes, clusters.scale, exponents);
  }
  for (std::size_t vertex = 1; vertex < clusters.vertices; ++vertex) states[vertex - 1] ^= flips[vertex];
}

void redraw_clusters(const Clusters& clusters, const Sweeps& sweep, std::size_t count, std::size_t favoured,
                     Word* states) {
  std::vector<Word> drawn(clusters.vertices * count);
  drawn[favoured] = ~Word{0};
  const auto spins_of = [&](std::size_t vertex) {
    return vertex == 0 ? drawn.data() : states + ((vertex - 1) * count);
  };
  std::vector<Word> holds(clusters.ties.size());
  std::ranges::transform(clusters.ties, holds.begin(), [&](const Clusters::Tie& tie) {
    Word agree = 0;
    for (std::size_t state = 0; state < count; ++state)
      agree |= spins_of(tie.low)[state] & spins_of(tie.high)[state];
    return agree;
  });
  const Floats to_state = hn::Set(kFloats, 0x1p-24F * static_cast<float>(count));
  for (std::size_t vertex = 1; vertex < clusters.vertices; ++vertex) {
    HWY_ALIGN RandomWords random;  // filled next
    philox(sweep.seed, sweep.first_stream, vertex, random.data());
    for (std::size_t v = 0; v < kVectors; ++v) {
      const auto chosen = hn::ConvertTo(kInts, hn::Mul(odd_below_2p24(&random[v * kLanes]), to_state));
      for (std::size_t state = 0; state < count; ++state)
        drawn[(vertex * count) + state] |=
            bits_of(kInts, hn::Eq(chosen, hn::Set(kInts, static_cast<int>(state))), v);
    }
  }
  spread_values(clusters, sweep, holds, count, drawn.data());
  std::ranges::copy(std::span(drawn).subspan(count), states);
}

}  // namespace bmc::gibbs::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bmc::gibbs {

HWY_EXPORT(flip_clusters);
HWY_EXPORT(redraw_clusters);

void Clusters::flip_spins(const Sweeps& sweep, Word* states, double* exponents) const {
  HWY_DYNAMIC_DISPATCH(flip_clusters)(*this, sweep, states, exponents);
}

void Clusters::redraw_units(const Sweeps& sweep, std::size_t states_of_unit, std::size_t favoured,
                            Word* states) const {
  HWY_DYNAMIC_DISPATCH(redraw_clusters)(*this, sweep, states_of_unit, favoured, states);
}

}  // namespace bmc::gibbs
#endif
