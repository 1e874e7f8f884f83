#include "compiler/search/problem.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/learn/coordinates.hpp"
#include "runtime/solve/reference/lane_passes.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/option_names.hpp"
#include "runtime/support/random.hpp"

namespace bmc::search {
namespace {

constexpr std::size_t kFolds = 5;
constexpr std::size_t kMostSlots = 2000;   // since each pair of them is assessed
constexpr std::size_t kMostRows = 50'000;  // distinct ones that each move is fitted to

using learn::kPriorDeviation;
using learn::Observations;

Observations thinned(Observations rows, const Dataset& data, std::uint64_t seed) {
  if (data.weight_kind == WeightKind::Distribution) return rows;
  while (data.size() - std::ranges::count(rows.row_weights(), 0) > kMostRows &&
         (data.weight_kind == WeightKind::Survey || rows.effective_count() > kMostRows))
    rows = rows.deal(2, derive_seed(seed++, 1))[0];
  return rows;
}

}  // namespace

Problem::Problem(Network columns_as_units, const Dataset& all, const Dataset* held_out, std::uint64_t seed)
    : visible(std::move(columns_as_units)),
      data(all),
      validation(held_out != nullptr ? *held_out : all),
      slot_count(slot_starts(visible).back()) {
  if (slot_count > kMostSlots) {
    throw InputError(
        fmt::format("the columns have {} states beyond the first of each, and a search takes up to {}; leave "
                    "some out with {}",
                    slot_count, kMostSlots, option("ignore")));
  }
  Observations fitted(data);
  Observations judged(validation);
  if (held_out == nullptr && data.weight_kind != WeightKind::Distribution) {
    judged = fitted.deal(kFolds, seed)[0];
    fitted = fitted.without(judged);
    if (fitted.effective_count() == 0 || judged.effective_count() == 0)
      throw InputError(fmt::format("there are too few observations to set some aside; give {}",
                                   option("validation", "FILE")));
  }
  judged = thinned(judged, validation, seed);
  validation_weights = judged.row_weights();
  validation_observations = judged.effective_count();
  fit_to(thinned(fitted, data, seed));
  if (held_out == nullptr) take_unseen_states();
}

// A state that the fitted rows lack would get no chance at all, so its rows are fitted and not judged.
void Problem::take_unseen_states() {
  const auto has_unseen = [](const learn::Column& column) {
    return std::ranges::count(column.shares, 0) > 0;
  };
  if (std::ranges::none_of(columns, has_unseen)) return;
  std::vector<double> left = validation_weights;
  for (std::size_t row = 0; row < data.size(); ++row) {
    const std::vector<double> cells = data.cells(row);
    for (const UnitId unit : visible.outputs()) {
      if (has_unseen(columns[unit]) && !std::isnan(cells[unit]) &&
          columns[unit].shares[Network::state_of(cells[unit])] == 0)
        weights[row] += std::exchange(left[row], 0);
    }
  }
  if (std::ranges::max(left) > 0) validation_weights = std::move(left);
  describe_columns();
}

std::string Problem::note_of_weights() const {
  if (data.weight_kind != WeightKind::Survey) return "";
  return fmt::format(
      "the weights are taken as survey weights, so the {} rows are worth {:.1f} observations; if they are "
      "exact chances, say {}",
      data.filled_records(), Observations(data).effective_count(), option("weight_kind", "distribution"));
}

void Problem::use_all_rows() {
  fit_to(Observations(data));
}

void Problem::fit_to(const Observations& rows) {
  weights = rows.row_weights();
  observations = rows.effective_count();
  l2 = 1 / (kPriorDeviation * kPriorDeviation * observations);
  describe_columns();
}

void Problem::describe_columns() {
  std::ranges::fill(visible.biases, Weight{});
  columns = learn::describe_columns(UnknownLoss(visible, data, weights, {}));
  // As if half an observation had gone the other way.
  for (const UnitId unit : visible.outputs()) {
    if (columns[unit].constant && !visible.is_categorical(unit))
      visible.biases[unit].coefficient = ((2 * columns[unit].mean) - 1) * std::log((2 * observations) + 1);
  }
}

}  // namespace bmc::search
