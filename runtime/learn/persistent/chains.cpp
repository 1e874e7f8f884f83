#include "runtime/learn/persistent/chains.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace bmc::learn {
namespace {

constexpr std::size_t kLateralSweeps = 2;

void copy_row(const BitRows& from, std::size_t row, BitRows& to, std::size_t target) {
  std::copy_n(from[row], from.stride(), to[target]);
}

}  // namespace

Chains::Chains(const DenseModel& model, std::size_t count)
    : model_(model), operations_(1.0 * count * model.network().edges.size()), everyone_(1, count) {
  everyone_.counts[0] = count;
  std::iota(everyone_.items[0], everyone_.items[0] + count, 0);
  for (const std::size_t layer : {kVisible, kHidden}) {
    const std::size_t units = model.size(layer);
    layers[layer] = {BitRows(count, units), BitRows(count, units), Grid(count, units), Grid(count, units)};
    for (std::size_t cell = 0; cell < count * units; ++cell)
      layers[layer].free.set(cell / units, cell % units);
    active_[layer] = Lists(count, units);
    if (enters_by_state(layer)) holders_[layer] = Lists(units, count);
    operations_ += 100.0 * count * units;
  }
}

void Chains::advance(const Descent& descent, std::size_t layer, std::optional<std::uint64_t> seed,
                     RowRange range) {
  LayerStates& own = layers[layer];
  if (is_clamped[layer]) {
    if (enters_by_chance(layer)) find_chances(own, range);
    return;
  }
  const float* start = descent.biases(layer)[0];
  for (const std::size_t from : {kVisible, kHidden}) {
    if (model_.has({from, layer}))
      sum_listed_rows(active_[from], descent.weights(from, layer), 1, std::exchange(start, nullptr),
                      own.fields, range);
  }
  for (std::size_t row = range.first; start != nullptr && row < range.end; ++row)
    std::copy_n(start, own.fields.stride(), own.fields[row]);
  find_chances(own, range);
  if (!seed) return;
  if (model_.has({layer, layer})) {
    draw_in_turn(own, descent.weights(layer, layer), kLateralSweeps, derive_seed(*seed, layer), range);
  } else {
    draw_at_once(own, derive_seed(*seed, layer), range);
  }
  if (layer == kHidden) list_ones(own.states, active_[layer], range);
}

void Chains::advance(const Descent& descent, std::optional<std::uint64_t> seed) {
  for (const std::size_t layer : {kVisible, kHidden}) {
    if (!enters_by_state(layer)) continue;
    list_ones(layers[layer].states, active_[layer], {0, size()});
    Lists& holders = holders_[layer];
    std::ranges::fill(holders.counts, 0);
    for (std::uint32_t chain = 0, end = size(); chain < end; ++chain) {
      for (const std::uint32_t unit : active_[layer][chain])
        holders.items[unit][holders.counts[unit]++] = chain;
    }
  }
  in_ranges(size(), operations_, [&](RowRange range) {
    if (model_.size(kHidden) > 0) advance(descent, kHidden, seed, range);
    if (seed || is_clamped[kVisible] || model_.size(kHidden) == 0) advance(descent, kVisible, seed, range);
  });
}

void Chains::add_moments(float scale, DenseNumbers& moments, std::span<const float> weights) {
  for (const std::size_t layer : {kVisible, kHidden}) {
    Grid& chances = layers[layer].chances;
    if (chances.empty()) continue;
    const float share = enters_by_state(layer) && enters_by_chance(layer) ? scale / 2 : scale;
    if (enters_by_chance(layer)) {
      scale_rows(chances, weights);
      sum_listed_rows(everyone_, chances, share, nullptr, moments.units[layer], {0, 1});
    }
    for (std::size_t unit = 0; unit < holders_[layer].counts.size(); ++unit) {
      const std::span<const std::uint32_t> chains = holders_[layer][unit];
      const auto weight_of = [&](std::uint32_t chain) { return weights[chain]; };
      moments.units[layer][0][unit] +=
          share * (weights.empty()
                       ? static_cast<float>(chains.size())
                       : std::transform_reduce(chains.begin(), chains.end(), 0.0F, std::plus{}, weight_of));
    }
  }
  for (const Block block : kBlocks) {
    Grid& pairs = moments.pairs[block.from + block.to];
    in_ranges(pairs.rows(), 0.5 * size() * pairs.cells().size(), [&](RowRange range) {
      if (model_.has(block))
        sum_listed_rows(holders_[block.from], layers[block.to].chances, scale, nullptr, pairs, range);
    });
  }
}

DataRows::DataRows(const DenseModel& model, const Loss& rows, std::size_t batch_size, std::uint64_t seed)
    : model_(model),
      shares_(rows.rows().weights),
      states_{BitRows(shares_.size(), model.size(kVisible)), BitRows(shares_.size(), model.size(kHidden))},
      missing_(shares_.size(), model.size(kVisible)),
      is_sampled_(rows.has_missing_cells() || model.has({kHidden, kHidden})),
      batch_(model, batch_size),
      random_(seed) {
  const std::vector<UnitId> units = model.network().visible_units();
  for (std::size_t row = 0; row < shares_.size(); ++row) {
    const std::vector<double> cells = rows.data().cells(rows.rows().rows[row]);
    for (std::size_t column = 0; column < cells.size(); ++column) {
      const DenseModel::Place& place = model.place(units[column]);
      if (cells[column] != place.inactive)
        (std::isnan(cells[column]) ? missing_ : states_[kVisible]).set(row, place.index);
    }
  }
  batch_.is_clamped[kVisible] = !rows.has_missing_cells();
}

// Each epoch holds every row about as often as its weight says, in a new order.
std::vector<std::uint32_t> DataRows::next_rows(std::size_t count) {
  while (epoch_.size() < count) {
    const std::size_t left = epoch_.size();
    double due = random_.uniform();
    for (std::uint32_t row = 0; row < shares_.size(); ++row) {
      due += shares_[row] * static_cast<double>(shares_.size() + count);
      for (auto times = static_cast<std::size_t>(due); times > 0; --times, --due) epoch_.push_back(row);
    }
    for (std::size_t end = epoch_.size(); end > left; --end)
      std::swap(epoch_[end - 1], epoch_[left + random_.below(end - left)]);
    std::rotate(epoch_.begin(), epoch_.begin() + static_cast<std::ptrdiff_t>(left), epoch_.end());
  }
  std::vector<std::uint32_t> rows(epoch_.end() - static_cast<std::ptrdiff_t>(count), epoch_.end());
  epoch_.resize(epoch_.size() - count);
  return rows;
}

void DataRows::start(Chains& free) {
  for (std::size_t chain = 0; const std::uint32_t row : next_rows(free.size()))
    copy_row(states_[kVisible], row, free.layers[kVisible].states, chain++);
}

void DataRows::visit(const Descent& descent, std::span<const std::uint32_t> rows) {
  for (std::size_t chain = 0; chain < rows.size(); ++chain) {
    copy_row(states_[kVisible], rows[chain], batch_.layers[kVisible].states, chain);
    copy_row(missing_, rows[chain], batch_.layers[kVisible].free, chain);
    if (is_sampled_) copy_row(states_[kHidden], rows[chain], batch_.layers[kHidden].states, chain);
  }
  if (!is_sampled_) return batch_.advance(descent, std::nullopt);
  // The first step catches up with the weights.
  for (int step = 0; step < 2; ++step)
    batch_.advance(descent, derive_seed(random_.below(std::size_t{1} << 53U), 0));
  for (std::size_t chain = 0; chain < rows.size(); ++chain) {
    for (const std::size_t layer : {kVisible, kHidden})
      copy_row(batch_.layers[layer].states, chain, states_[layer], rows[chain]);
  }
}

void DataRows::subtract_batch(const Descent& descent, float share, DenseNumbers& moments) {
  visit(descent, next_rows(batch_.size()));
  batch_.add_moments(-share / static_cast<float>(batch_.size()), moments);
}

void DataRows::subtract_all(const Descent& descent, DenseNumbers& moments) {
  for (std::size_t first = 0; first < shares_.size(); first += batch_.size()) {
    std::vector<std::uint32_t> rows(std::min(batch_.size(), shares_.size() - first));
    std::iota(rows.begin(), rows.end(), first);
    std::vector<float> weights(batch_.size());
    std::ranges::copy(shares_.subspan(first, rows.size()), weights.begin());
    visit(descent, rows);
    batch_.add_moments(-1, moments, weights);
  }
}

std::vector<double> DataRows::shares_by_activity() const {
  std::vector<double> shares(model_.size(kVisible) + 1);
  for (std::size_t row = 0; row < shares_.size(); ++row) {
    std::size_t count = 0;
    for (const std::uint8_t byte : std::span(states_[kVisible][row], states_[kVisible].stride()))
      count += std::popcount(byte);
    shares[count] += shares_[row];
  }
  return shares;
}

double DataRows::variance_of_pair_sum(const Descent& descent) const {
  const std::vector<UnitId> units = model_.network().visible_units();
  std::vector<double> centres(units.size());
  for (const UnitId unit : units) centres[model_.place(unit).index] = descent.centre(unit);
  double mean = 0;
  double mean_square = 0;
  for (std::size_t row = 0; row < shares_.size(); ++row) {
    double sum = 0;
    double pairs = 0;
    for (std::size_t index = 0; index < centres.size(); ++index) {
      const double centred = (states_[kVisible].test(row, index) ? 1 : 0) - centres[index];
      pairs += centred * std::exchange(sum, sum + centred);
    }
    mean += shares_[row] * pairs;
    mean_square += shares_[row] * pairs * pairs;
  }
  return std::max(0.0, mean_square - (mean * mean));
}

}  // namespace bmc::learn
