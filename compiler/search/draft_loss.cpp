#include "compiler/search/draft_loss.hpp"

#include <numeric>
#include <utility>

namespace bmc::search {
namespace {

// In the lane engine's row costs, for a vector of lone hidden states: to add one weight, and to sum them out.
constexpr double kWorkOfOne = 2.5;
constexpr double kWorkOfRow = 30;
constexpr double kWorkOfSorting = 8;  // one row into a cluster's patterns

constexpr double kMostStatesOfLone = 256;  // of its border, for a lone hidden unit to be a small cluster

std::size_t padded(std::size_t columns) {
  return (columns + learn::kGridPadding - 1) / learn::kGridPadding * learn::kGridPadding;
}

}  // namespace

DraftLoss::DraftLoss(const Draft& given_draft, const Rows& given_rows, const Ranks& given_ranks)
    : draft(given_draft),
      rows(given_rows),
      ranks(given_ranks),
      network(draft.network()),
      layout(draft.layout()),
      first_moment(moment_starts(network)) {
  if (draft.input_count == 0) slices_.emplace(draft, network);
  std::vector<bool> is_lone(draft.unit_count());
  std::vector<Cluster> small;
  for (Cluster& cluster : rows.complete.rows.empty() ? std::vector<Cluster>() : clusters_of(draft)) {
    const bool may_be_lone = cluster.hidden.size() == 1 && rows.sparse.size() > 0;
    if (cluster.border_states <= (may_be_lone ? kMostStatesOfLone : SmallCluster::kMostBorderStates)) {
      small.push_back(std::move(cluster));
    } else {
      is_lone[cluster.hidden[0]] = true;
      in_parts_ = in_parts_ && may_be_lone;
    }
  }
  if (draft.input_count > 0 || !rows.incomplete.rows.empty() || !in_parts_) evaluator();
  linear_.gradient.resize(layout.size);
  if (!in_parts_) return;
  sum_visible_terms();
  place_lone_hidden(is_lone);
  for (Cluster& cluster : small) clusters_.emplace_back(std::move(cluster), draft, network, rows);
  own_work_ = kWorkOfSorting * static_cast<double>(clusters_.size() * rows.complete.rows.size());
}

const RowEvaluator& DraftLoss::evaluator() {
  if (evaluator_) return *evaluator_;
  std::vector<UnitId> order = draft.order;
  if (draft.input_count == 0 && rows.incomplete.rows.empty())
    std::erase_if(order, [&](UnitId unit) { return !draft.is_hidden(unit); });
  return evaluator_.emplace(engine_.emplace(network, order), network);
}

void DraftLoss::sum_visible_terms() {
  for (auto [pair, parameter] : layout.edges) {
    if (draft.is_hidden(pair.second)) continue;
    for (UnitId a = first_moment[pair.first]; a < first_moment[pair.first + 1]; ++a) {
      for (UnitId b = first_moment[pair.second]; b < first_moment[pair.second + 1]; ++b)
        linear_.gradient[parameter++] = rows.products(b, a);
    }
  }
  for (UnitId unit = draft.input_count; !draft.is_hidden(unit); ++unit) {
    if (layout.biases[unit] == kNone)
      linear_.total += network.biases[unit].coefficient * rows.products(first_moment[unit], 0);
    for (std::size_t slot = 0; slot < draft.slots(unit) && layout.biases[unit] != kNone; ++slot)
      linear_.gradient[layout.biases[unit] + slot] = rows.products(first_moment[unit] + slot, 0);
  }
}

void DraftLoss::place_lone_hidden(const std::vector<bool>& is_lone) {
  std::vector<std::size_t> column(draft.unit_count());
  for (UnitId unit = 0; unit < draft.unit_count(); ++unit) {
    if (is_lone[unit] && draft.slots(unit) == 1) column[unit] = lone_.two_state_count++;
  }
  std::size_t columns = padded(lone_.two_state_count);
  const auto place = [&](std::size_t parameter, UnitId moment, UnitId hidden) {
    for (std::size_t slot = 0; slot < draft.slots(hidden); ++slot)
      lone_places_.push_back({static_cast<std::uint32_t>(parameter + slot), moment,
                              static_cast<std::uint32_t>(column[hidden] + slot)});
  };
  for (UnitId unit = 0; unit < draft.unit_count(); ++unit) {
    if (!is_lone[unit]) continue;
    if (draft.slots(unit) > 1) {
      column[unit] = std::exchange(columns, columns + padded(draft.slots(unit)));
      lone_.many_states.push_back({column[unit], draft.slots(unit)});
    }
    place(layout.biases[unit], 0, unit);
  }
  for (const auto& [pair, start] : layout.edges) {
    for (UnitId slot = 0; is_lone[pair.second] && slot < draft.slots(pair.first); ++slot)
      place(start + (slot * draft.slots(pair.second)), first_moment[pair.first] + slot, pair.second);
  }
  lone_.weights = learn::Grid(rows.products.rows(), columns);
}

Sum DraftLoss::sum_lone_hidden(const double* params) const {
  learn::LoneHidden lone = lone_;
  for (const LonePlace& at : lone_places_)
    lone.weights[at.moment][at.column] = static_cast<float>(params[at.parameter]);
  const std::size_t count = rows.sparse.size();
  const double work = ((kWorkOfOne * static_cast<double>(rows.sparse.ones.size())) +
                       (kWorkOfRow * static_cast<double>(count))) *
                      static_cast<double>(lone.weights.stride()) / learn::kGridPadding;
  own_work_ += work;
  const std::size_t tasks = task_count(work, count);
  return sum_of(ranks, tasks, [&](std::size_t task) {
    learn::Grid moments(lone.weights.rows(), lone.weights.stride());
    Sum sum{sum_out(lone, rows.sparse, count * task / tasks, count * (task + 1) / tasks, moments),
            std::vector<double>(layout.size)};
    for (const LonePlace& at : lone_places_) sum.gradient[at.parameter] = moments[at.moment][at.column];
    return sum;
  });
}

Sum DraftLoss::sum_rows(const RowSet& set, const double* params, bool with_gradient) const {
  if (set.rows.empty()) return {};
  constexpr std::size_t kLeastRows = 32;
  const std::size_t tasks =
      task_count(static_cast<double>(set.rows.size()) * engine_.value().row_cost(set.clamping(rows.data)),
                 (set.rows.size() + kLeastRows - 1) / kLeastRows);
  return sum_of(ranks, tasks, [&](std::size_t task) {
    return evaluator_.value().sum(rows.data, part_of(set, task, tasks), params, with_gradient);
  });
}

Sum DraftLoss::free(const double* params, bool with_gradient) const {
  return slices_ ? slices_->sum(params, with_gradient, ranks)
                 : sum_rows(rows.patterns, params, with_gradient);
}

Sum DraftLoss::clamped(const double* params, bool with_gradient) const {
  Sum sum = linear_;
  sum.total += std::transform_reduce(sum.gradient.begin(), sum.gradient.end(), params, 0.0);
  if (!lone_places_.empty()) sum.add(sum_lone_hidden(params));
  for (const SmallCluster& cluster : clusters_) cluster.add_to(sum, params);
  if (!in_parts_) sum.add(sum_rows(rows.complete, params, with_gradient));
  sum.add(sum_rows(rows.incomplete, params, with_gradient));
  return sum;
}

double DraftLoss::work_done() const {
  double work = own_work_;
  for (const SmallCluster& cluster : clusters_) work += cluster.work_done();
  return work + sum_over(ranks, (slices_ ? slices_->work_done() : 0) + (engine_ ? engine_->work_done() : 0));
}

}  // namespace bmc::search
