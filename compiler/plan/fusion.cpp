#include "compiler/plan/fusion.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace bmc::plan {
namespace {

// Plain numbers are scaled only between passes, so a longer one could leave their range. Small tiles mean
// little memory, and then passes are shorter still.
constexpr std::size_t kMostMembers = 48;

// Cycles for a line: of each term of a contraction, of an input, and of a result. The last two are more for
// tensors that leave the cache.
constexpr double kForTerm = 5;
constexpr double kForInput = 8;
constexpr double kForResult = 4;
constexpr double kThroughMemory = 12;
constexpr double kCachedEntries = 1 << 15;
constexpr double kForLoop = 40;
constexpr double kForPass = 300;

// Chooses the lanes and the outer indices of a pass one by one, each to repeat the least work: a tensor that
// lacks such an index is made or fetched again for each of its values.
class Tiler {
 public:
  Tiler(const ContractionTree& tree, const std::vector<Pass>& ending_at, std::vector<std::uint32_t> members)
      : tree_(tree), pass_{std::move(members)}, choices_(tree.tensors[pass_.result()].indices) {
    for (const std::uint32_t member : pass_.members) {
      const Tensor& tensor = tree.tensors[member];
      const double terms =
          (tensor.summed == kNone ? 1 : tree.sizes[tensor.summed]) + (tensor.operands[2] == kNone ? 0 : 0.5);
      add_part(member, kForTerm * terms, member == pass_.result() ? kForResult : 0);
      for (const std::uint32_t operand : tensor.operands) {
        if (operand == kNone || std::ranges::binary_search(pass_.members, operand)) continue;
        pass_.inputs.push_back(operand);
        add_part(operand, 0, kForInput).stored_lanes = bits_of(ending_at[operand].lanes);
      }
    }
  }

  // Its cycles are infinite if it sums too many indices for one tile.
  Pass run(std::uint32_t tile_lines) && {
    for (double room = kLineLanes; take_cheapest(true, ~std::uint64_t{0}, room);)
      room = std::floor(room / tree_.sizes[pass_.lanes.back()]);
    std::ranges::sort(pass_.lanes, std::greater{});
    pass_.cycles = std::numeric_limits<double>::infinity();
    while (true) {
      const Part& largest = *std::ranges::max_element(parts_, {}, &Part::lines);
      if (largest.lines <= tile_lines) break;
      if (!take_cheapest(false, largest.bits, pass_.cycles)) return std::move(pass_);
    }
    double for_tile = 0;
    for (const Part& part : parts_) for_tile += kForLoop + (part.lines * part.cycles);
    pass_.cycles = kForPass + (for_tile * tree_.entries(pass_.outer));
    return std::move(pass_);
  }

 private:
  // A tensor's part of a tile. Sets of indices are bits, by their places among the choices.
  struct Part {
    double lines;
    double cycles;  // for each line
    std::uint64_t bits;
    bool is_factor;
    std::uint64_t stored_lanes = 0;
  };

  [[nodiscard]] std::uint64_t bits_of(std::span<const Index> indices) const {
    std::uint64_t bits = 0;
    for (const Index index : indices) {
      const auto found = std::ranges::lower_bound(choices_, index);
      if (found != choices_.end() && *found == index) bits |= std::uint64_t{1} << (found - choices_.begin());
    }
    return bits;
  }

  Part& add_part(std::uint32_t tensor, double computing, double moving) {
    const std::vector<Index>& indices = tree_.tensors[tensor].indices;
    const double entries = tree_.entries(indices);
    const double through_memory = moving > 0 && entries > kCachedEntries ? kThroughMemory : 0;
    return parts_.emplace_back(entries, computing + moving + through_memory, bits_of(indices),
                               tree_.tensors[tensor].is_factor());
  }

  // An input's own lanes are best kept as lanes. As outer indices they would leave most of each line unread.
  bool take_cheapest(bool as_lane, std::uint64_t among, double largest_size) {
    std::size_t best = choices_.size();
    double least = std::numeric_limits<double>::infinity();
    for (std::size_t place = choices_.size(); place-- > 0;) {
      if (((among & ~taken_) >> place & 1U) == 0 || tree_.sizes[choices_[place]] > largest_size) continue;
      double waste = 0;
      for (const Part& part : parts_) {
        // Lanes shared out among factors would have to be fetched one by one, from each of them.
        if (as_lane && part.is_factor) continue;
        if ((part.bits >> place & 1U) == 0) waste += part.lines * part.cycles;
        if ((part.stored_lanes >> place & 1U) != 0) waste += part.lines * part.cycles * (as_lane ? -0.25 : 1);
      }
      // Among equals, lanes are the indices that last longest, and outer ones those that are summed soonest.
      if (waste < least || (waste == least && !as_lane)) std::tie(best, least) = std::pair(place, waste);
    }
    if (best == choices_.size()) return false;
    taken_ |= std::uint64_t{1} << best;
    (as_lane ? pass_.lanes : pass_.outer).push_back(choices_[best]);
    for (Part& part : parts_) {
      if ((part.bits >> best & 1U) != 0) part.lines /= tree_.sizes[choices_[best]];
      if (!as_lane && (part.stored_lanes >> best & 1U) != 0) part.cycles *= 2;
    }
    return true;
  }

  const ContractionTree& tree_;
  Pass pass_;
  std::span<const Index> choices_;
  std::vector<Part> parts_;
  std::uint64_t taken_ = 0;
};

// From the leaves up, each contraction joins the passes of its operands where that is cheaper.
std::vector<Pass> grow_passes(const ContractionTree& tree, std::uint32_t tile_lines) {
  std::vector<Pass> ending_at(tree.tensors.size());
  for (std::uint32_t tensor = 0; tensor < tree.tensors.size(); ++tensor) {
    if (tree.tensors[tensor].is_factor()) continue;
    Pass own = Tiler(tree, ending_at, {tensor}).run(tile_lines);
    std::array operands = tree.tensors[tensor].operands;
    std::ranges::sort(operands);
    for (const std::uint32_t operand : operands) {
      if (operand == kNone || tree.tensors[operand].is_factor()) continue;
      std::vector<std::uint32_t> members;
      std::ranges::merge(ending_at[operand].members, own.members, std::back_inserter(members));
      if (members.size() > std::min<std::size_t>(kMostMembers, 2UL * tile_lines)) continue;
      Pass joined = Tiler(tree, ending_at, std::move(members)).run(tile_lines);
      if (joined.cycles >= own.cycles + ending_at[operand].cycles) continue;
      own = std::move(joined);
      ending_at[operand] = {};
    }
    ending_at[tensor] = std::move(own);
  }
  std::erase_if(ending_at, [](const Pass& pass) { return pass.members.empty(); });
  return ending_at;
}

void append(Strides& strides, const ContractionTree& tree, std::span<const Index> indices,
            std::uint64_t stride) {
  for (const Index index : indices)
    strides.of_indices.emplace_back(index, std::exchange(stride, stride * tree.sizes[index]));
  strides.lines = (stride + kLineLanes - 1) / kLineLanes;
}

}  // namespace

std::uint64_t Strides::operator[](Index index) const {
  const auto found = std::ranges::find(of_indices, index, &std::pair<Index, std::uint64_t>::first);
  return found == of_indices.end() ? 0 : found->second;
}

Fusion::Fusion(ContractionTree contractions, std::uint32_t tile_lines)
    : tree(std::move(contractions)),
      passes(grow_passes(tree, tile_lines)),
      pass_of(tree.tensors.size(), kNone),
      needed_back(tree.tensors.size()) {
  for (std::uint32_t index = 0; index < passes.size(); ++index) {
    Pass& pass = passes[index];
    // Tiles go through the largest input in the order that it lies in.
    const Strides largest = stored(std::ranges::max(
        pass.inputs, {}, [&](std::uint32_t input) { return tree.entries(tree.tensors[input].indices); }));
    std::ranges::stable_sort(pass.outer, {}, [&](Index outer) { return largest[outer]; });
    for (auto member = pass.members.rbegin(); member != pass.members.rend(); ++member) {
      pass_of[*member] = index;
      const Tensor& tensor = tree.tensors[*member];
      const bool is_remade = *member != pass.result() && needed_back[*member];
      for (std::size_t which = 0; which < tensor.operands.size(); ++which) {
        if (tensor.operands.at(which) != kNone)
          needed_back[tensor.operands.at(which)] = is_remade || which < tensor.summed_operands();
      }
    }
  }
}

std::vector<Index> Fusion::inner(const Pass& pass, std::uint32_t tensor) const {
  std::vector<Index> indices(tree.tensors[tensor].indices.rbegin(), tree.tensors[tensor].indices.rend());
  std::erase_if(indices, [&](Index index) {
    return std::ranges::count(pass.lanes, index) + std::ranges::count(pass.outer, index) > 0;
  });
  return indices;
}

Strides Fusion::in_tile(const Pass& pass, std::uint32_t tensor) const {
  Strides strides;
  append(strides, tree, pass.lanes, 1);
  append(strides, tree, inner(pass, tensor), kLineLanes);
  return strides;
}

Strides Fusion::stored(std::uint32_t tensor) const {
  Strides strides;
  if (tree.tensors[tensor].is_factor()) {
    append(strides, tree, inner({}, tensor), 1);
  } else {
    strides = in_tile(passes[pass_of[tensor]], tensor);
    append(strides, tree, passes[pass_of[tensor]].outer, strides.lines * kLineLanes);
  }
  return strides;
}

}  // namespace bmc::plan
