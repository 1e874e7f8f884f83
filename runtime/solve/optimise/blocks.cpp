#include "runtime/solve/optimise/blocks.hpp"

#include "runtime/solve/optimise/subgraph.hpp"

namespace bmc::optimise {
namespace {

constexpr std::uint32_t kNoBlock = UINT32_MAX;

}  // namespace

Blocks::Blocks(const Ising& whole, const Spins& state, const Words& words, std::uint64_t lanes)
    : block_of_(whole.size(), kNoBlock) {
  Words changes(words.size());
  for (std::size_t spin = 0; spin < words.size(); ++spin)
    changes[spin] = (state[spin] > 0 ? ~words[spin] : words[spin]) & lanes;

  std::vector<double> fields;
  std::vector<Bond> bonds;
  std::vector<std::uint32_t> last_bond_to;
  std::vector<std::uint32_t> members;
  for (std::uint32_t first = 0; first < whole.size(); ++first) {
    if (block_of_[first] != kNoBlock) continue;
    const std::uint32_t block = block_of_[first] = fields.size();
    const std::size_t first_bond = bonds.size();
    double& field = fields.emplace_back();
    last_bond_to.push_back(kNoBlock);
    for (members = {first}; !members.empty();) {
      const std::uint32_t spin = members.back();
      members.pop_back();
      field += whole.field(spin) * state[spin];
      for (const Ising::Link& link : whole[spin]) {
        const std::uint32_t other = block_of_[link.spin];
        if (other == kNoBlock && changes[link.spin] == changes[first]) {
          block_of_[link.spin] = block;
          members.push_back(link.spin);
        }
        if (other >= block) continue;
        if (last_bond_to[other] == kNoBlock || last_bond_to[other] < first_bond) {
          last_bond_to[other] = bonds.size();
          bonds.push_back({block, other, 0});
        }
        bonds[last_bond_to[other]].weight += link.weight * state[spin] * state[link.spin];
      }
    }
  }
  ising_ = {std::move(fields), bonds};
}

void Blocks::flip(Spins& state, const Spins& signs) const {
  for (std::size_t spin = 0; spin < state.size(); ++spin)
    state[spin] = static_cast<std::int8_t>(state[spin] * signs[block_of_[spin]]);
}

double recombine(const Ising& ising, Spins& state, const Words& words, std::uint64_t lanes,
                 RandomStream& random) {
  const Blocks blocks(ising, state, words, lanes);
  Spins signs(blocks.ising().size(), 1);
  const Move move = solve_subgraph(blocks.ising(), signs, random);
  blocks.flip(state, signs);
  return move.work + (Blocks::kPasses * ising.pass_work());
}

}  // namespace bmc::optimise
