#include "runtime/learn/pseudo/row_blocks.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "runtime/learn/folds.hpp"
#include "runtime/support/random.hpp"

namespace bmc::learn {
namespace {

constexpr int kSweepsForCopy = 3;

double drawn_value(const Network& network, const Conditionals& conditionals, const Conditionals::Site& site,
                   const double* params, const std::vector<double>& state, RandomStream& random) {
  std::vector<double> fields(site.slots == 1 ? 1 : 0);
  for (const auto& links : std::span(conditionals.links).subspan(site.first_slot, site.slots)) {
    double& field = fields.emplace_back();
    for (const auto& [source, weight] : links)
      field += weight.value(params) * value_of(conditionals.sources[source], state.data());
  }
  for (double& field : fields) field -= std::log(-std::log(random.uniform()));  // Gumbel's way to draw
  return network.value_of(site.unit, std::ranges::max_element(fields) - fields.begin());
}

void append(RowBlocks& blocks, const std::vector<double>& state, double share) {
  const std::size_t block = blocks.size();
  const std::size_t row = blocks.shares.size() % kRowsInBlock;
  blocks.shares.push_back(share);
  blocks.states.resize((block + 1) * blocks.units * kRowsInBlock);
  blocks.reals.resize((block + 1) * blocks.real_inputs * kRowsInBlock);
  for (UnitId unit = 0; unit < blocks.units; ++unit) {
    if (const std::uint32_t index = blocks.real_index[unit]; index != kNone) {
      blocks.reals[(((block * blocks.real_inputs) + index) * kRowsInBlock) + row] = state[unit];
    } else {
      blocks.states[(((block * blocks.units) + unit) * kRowsInBlock) + row] = Network::state_of(state[unit]);
    }
  }
}

}  // namespace

RowBlocks row_blocks(const Loss& rows, const Conditionals& conditionals, const double* guide,
                     std::uint64_t seed) {
  const Network& network = rows.network();
  RowBlocks blocks{.units = network.unit_count(), .off = network.off_value()};
  for (const Role role : network.roles)
    blocks.real_index.push_back(role == Role::RealInput ? blocks.real_inputs++ : kNone);

  // Blocks of equal weights are quicker.
  const RowSet& set = rows.rows();
  std::vector<std::uint32_t> order(set.rows.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::uint32_t index) {
    return std::pair(set.rows[index] >= rows.data().complete_rows, set.weights[index]);
  });

  // At least one draw for each observation, and more in a small table, so that they add little noise.
  const double draws =
      rows.has_missing_cells() ? std::clamp(Observations(rows.data()).effective_count(), 4000.0, 1e6) : 0;
  RandomStream random(seed);
  std::vector<double> state;
  for (const std::uint32_t index : order) {
    state = clamps_of_row(network, rows.data(), set.rows[index], true);
    std::vector<Conditionals::Site> missing;
    for (const Conditionals::Site& site : conditionals.sites) {
      if (!std::isnan(state[site.unit])) continue;
      missing.push_back(site);
      state[site.unit] = network.value_of(site.unit, 0);
    }
    const double copies = missing.empty() ? 1 : std::ceil(set.weights[index] * draws);
    for (int sweep = -kSweepsForCopy; sweep < kSweepsForCopy * copies; ++sweep) {
      for (const Conditionals::Site& site : missing)
        state[site.unit] = drawn_value(network, conditionals, site, guide, state, random);
      if (sweep % kSweepsForCopy != kSweepsForCopy - 1) continue;
      if (network.violated(state.data()) != nullptr) refuse_row(network, rows.data(), set.rows[index], true);
      append(blocks, state, set.weights[index] / copies);
    }
  }
  while (blocks.shares.size() % kRowsInBlock != 0) append(blocks, state, 0);
  return blocks;
}

}  // namespace bmc::learn
