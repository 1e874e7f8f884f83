#include "runtime/solve/planar/precision.hpp"

#include "runtime/graph/spanning_forest.hpp"
#include "runtime/solve/planar/tasks.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/option_names.hpp"
#include "runtime/support/text.hpp"

namespace bmc::planar {
namespace {

constexpr int kMostBits = 1 << 17;
// Of -J s s' / T in the reference. Beyond the first, a wall's weight could magnify what a double loses to
// underflow by more than the noise allows for. The second keeps far within the range of MPFR.
constexpr double kMostGainInDoubles = 100;
constexpr double kMostGain = 1e5;

// The two runs go side by side if each needs more than so many bytes, and less than this share of the memory.
constexpr double kBytesWorthThread = 1e5;
constexpr double kShareForThread = 0.1;

// The state that suits the strongest spanning tree, or all spins up if that is better.
Signs quick_reference(const Spins& spins) {
  const DartGraph& graph = spins.surface.graph;
  Signs bonds(spins.couplings.size(), 1);
  if (std::ranges::min(spins.couplings) >= 0) return bonds;
  // A counting sort by the leading bits, which are enough here.
  constexpr unsigned kLeadingBits = 13;
  const auto weakness = [&](std::uint32_t edge) {
    const auto strength =
        static_cast<float>(std::min(std::abs(spins.couplings[edge]) / spins.temperature, 1e30));
    return ~std::bit_cast<std::uint32_t>(strength) >> (32 - kLeadingBits);
  };
  std::vector<std::uint32_t> ends(1U << kLeadingBits);
  std::vector<std::uint32_t> order(graph.edge_count());
  for (std::uint32_t edge = 0; edge < order.size(); ++edge) ++ends[weakness(edge)];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  for (std::uint32_t edge = order.size(); edge-- > 0;) order[--ends[weakness(edge)]] = edge;
  const std::vector<bool> in_tree = spanning_forest(graph.size(), graph.tails(), order);
  std::vector<Vertex> tails;
  Signs wanted;
  for (Dart dart = 0; dart < graph.dart_count(); dart += 2) {
    if (!in_tree[dart / 2]) continue;
    tails.insert(tails.end(), {graph.tail(dart), graph.head(dart)});
    wanted.push_back(spins.couplings[dart / 2] < 0 ? -1 : 1);
  }
  const Signs state = spins_of({graph.size(), std::move(tails)}, wanted);
  double gain = 0;
  for (std::size_t edge = 0; edge < bonds.size(); ++edge) {
    if (state[spins.surface.tails[2 * edge]] == state[spins.surface.tails[(2 * edge) + 1]]) continue;
    bonds[edge] = -1;
    gain -= spins.couplings[edge];
  }
  return gain > 0 ? bonds : Signs(bonds.size(), 1);
}

double largest_gain(const Walls& walls) {
  double largest = 0;
  for (std::size_t edge = 0; edge < walls.reference.size(); ++edge)
    largest = std::max(largest, -walls.bond(edge));
  return largest / walls.spins.temperature;
}

double require_memory(const Spins& spins, double numbers, int bits) {
  const double bytes =
      numbers * (bits <= kDoubleDoubleBits ? 8 * std::ceil(bits / 53.0) : sizeof(BigFloat) + (bits / 8.0));
  if (bytes <= spins.memory) return bytes;
  throw NoAnswer(fmt::format(
      "the planar engine needs {} in numbers of {} bits, but the memory budget leaves {}; raise {}",
      shown_bytes(bytes), bits, shown_bytes(spins.memory), option("max_memory")));
}

std::optional<Checked> attempt(const Walls& walls, const Calculation& calculation, int bits) {
  if (largest_gain(walls) > (bits <= kDoubleDoubleBits ? kMostGainInDoubles : kMostGain)) return std::nullopt;
  const double bytes = require_memory(walls.spins, calculation.numbers, bits);
  std::vector<double> shaken;
  std::vector<double> results;
  const auto run_with = [&](bool noise) {
    Run run{{bits, noise}, walls.spins.job};
    (noise ? shaken : results) = calculation.run(walls, run);
  };
  try {
    if (bytes > kBytesWorthThread && bytes < kShareForThread * walls.spins.memory) {
      run_tasks(2, [&](std::size_t task) { run_with(task == 0); });
    } else {
      for (const bool noise : {true, false}) run_with(noise);
    }
    for (std::size_t at = 0; at < results.size(); ++at) {
      if (!std::isfinite(results[at]) ||
          !(std::abs(results[at] - shaken[at]) <= calculation.tolerance(at, results[at])))
        return std::nullopt;
    }
    return Checked{std::move(results), walls.reference, bits};
  } catch (const LostPrecision&) {
    return std::nullopt;
  }
}

// MPFR is quickest just below a whole number of words.
int more_than(int bits) {
  return bits == kDoubleBits ? kDoubleDoubleBits : (((bits * 3 / 2 / 64) + 1) * 64) - 1;
}

}  // namespace

Signs spins_of(const DartGraph& graph, const Signs& bonds) {
  const SpanningTree tree = graph.tree_from(0);
  Signs state(graph.size(), 1);
  for (const Vertex vertex : std::span(tree.order).subspan(1))
    state[vertex] = state[graph.head(tree.up[vertex])] == bonds[tree.up[vertex] / 2] ? 1 : -1;
  return state;
}

double size_of(const Spins& spins) {
  auto size = static_cast<double>(spins.surface.graph.size());
  for (const double coupling : spins.couplings) size += std::abs(coupling / spins.temperature);
  return size;
}

Checked calculate(const Spins& spins, const Calculation& calculation) {
  Walls walls{spins, quick_reference(spins)};
  if (std::optional<Checked> checked = attempt(walls, calculation, kDoubleBits)) return std::move(*checked);
  Signs best = best_bonds(spins.surface, spins.couplings, spins.job);
  const bool is_new = best != walls.reference;
  walls.reference = std::move(best);
  for (int bits = is_new ? kDoubleBits : kDoubleDoubleBits; bits < kMostBits; bits = more_than(bits)) {
    if (std::optional<Checked> checked = attempt(walls, calculation, bits)) return std::move(*checked);
  }
  throw NoAnswer(
      fmt::format("at T = {:g}, more than {} bits cancel in the planar engine; `map` gives the ground state",
                  spins.temperature, kMostBits));
}

}  // namespace bmc::planar
