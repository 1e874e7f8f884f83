#include "compiler/plan/wide_tables.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <utility>

namespace bmc::plan {
namespace {

constexpr double kWorkWorthSharing = 1e6;  // joint states, about a millisecond
constexpr std::size_t kMostSlicedUnits = 40;

// Touching fresh memory costs page faults: about as much for this many bytes as the work on one joint state.
constexpr double kBytesWorthOneState = 3;

// Hands out places for a schedule in the making. A place is free again when its last holder lets go.
class Arena {
 public:
  using Place = std::shared_ptr<const std::uint64_t>;

  Place take(std::uint32_t width, std::size_t entry_bytes) {
    const std::uint64_t lines = std::max<std::uint64_t>(1, (entry_bytes << width) / kArenaLine);
    auto gap =
        std::ranges::find_if(gaps_, [&](const auto& entry) { return entry.second - entry.first >= lines; });
    const auto [start, end] = *gap;
    gaps_.erase(gap);
    if (start + lines < end) gaps_[start + lines] = end;
    peak_ = std::max(peak_, start + lines);
    return {new std::uint64_t(start), [this, lines](const std::uint64_t* place) {
              release(*place, *place + lines);
              delete place;
            }};
  }

  [[nodiscard]] std::size_t peak_bytes() const { return peak_ * kArenaLine; }

 private:
  void release(std::uint64_t start, std::uint64_t end) {
    if (const auto after = gaps_.extract(end)) end = after.mapped();
    const auto next = gaps_.lower_bound(start);
    if (next != gaps_.begin() && std::prev(next)->second == start) start = std::prev(next)->first;
    gaps_[start] = end;
  }

  std::map<std::uint64_t, std::uint64_t> gaps_{{0, UINT64_MAX}};  // start -> end
  std::uint64_t peak_ = 0;
};

// Cuts the steps into `fan` pieces, `depth` times over. Only the innermost piece keeps its tape; the others
// keep the results that were waiting where they start, and are run again from there.
class Scheduler {
 public:
  Scheduler(const Plan& plan, std::size_t fan) : plan_(plan), fan_(fan), children_(plan.children()) {
    const auto is_pairwise = [&](std::uint32_t step) { return plan.steps[step].kind != Step::Kind::Table; };
    order_ = plan.postorder();
    std::erase_if(order_, is_pairwise);
    for (auto& children : children_) std::erase_if(children, is_pairwise);
    for (const std::uint32_t step : order_)
      work_before_.push_back(work_before_.back() + step_work(plan.steps[step].width));
  }

  TableSchedule run(int depth) && {
    replay({}, 0, order_.size(), depth);
    schedule_.first_reverse =
        std::ranges::find(schedule_.actions, true, &TableAction::reverse) - schedule_.actions.begin();
    schedule_.bytes = arena_.peak_bytes();
    return std::move(schedule_);
  }

 private:
  using Places = std::map<std::uint32_t, Arena::Place>;  // by step

  void replay(Places waiting, std::size_t first, std::size_t end, int depth) {
    if (depth == 0 || end - first <= 1) {
      std::vector<Arena::Place> tape;
      for (std::size_t at = first; at < end; ++at) tape.push_back(forward(order_[at], waiting, true));
      waiting.clear();
      for (; !tape.empty(); tape.pop_back()) reverse(order_[first + tape.size() - 1], tape.back());
      return;
    }
    std::vector<std::pair<std::size_t, Places>> checkpoints{{first, waiting}};
    for (std::size_t piece = 1, at = first; piece < fan_; ++piece) {
      const double goal = std::lerp(work_before_[first], work_before_[end],
                                    static_cast<double>(piece) / static_cast<double>(fan_));
      for (; at + 1 < end && work_before_[at] < goal; ++at) forward(order_[at], waiting, false);
      if (at > checkpoints.back().first) checkpoints.emplace_back(at, waiting);
    }
    waiting.clear();
    for (; !checkpoints.empty(); checkpoints.pop_back()) {
      auto& [start, kept] = checkpoints.back();
      replay(std::move(kept), start, std::exchange(end, start), depth - 1);
    }
  }

  Arena::Place forward(std::uint32_t step, Places& waiting, bool keep_tape) {
    const std::uint32_t width = plan_.steps[step].width;
    const Arena::Place result = arena_.take(width, 2 * sizeof(double));
    Arena::Place tape = keep_tape ? arena_.take(width, sizeof(double)) : nullptr;
    TableAction& action = add({false, step, narrow(result), keep_tape ? narrow(tape) : kNone});
    for (const std::uint32_t child : children_[step])
      action.children.emplace_back(child, narrow(waiting.extract(child).mapped()));
    if (width > 0) waiting[step] = result;
    return tape;
  }

  void reverse(std::uint32_t step, const Arena::Place& tape) {
    const Arena::Place own =
        plan_.steps[step].width == 0 ? arena_.take(0, sizeof(double)) : distributions_.extract(step).mapped();
    TableAction& action = add({true, step, narrow(own), narrow(tape)});
    for (const std::uint32_t child : children_[step]) {
      action.children.emplace_back(
          child, narrow(distributions_[child] = arena_.take(plan_.steps[child].width, sizeof(double))));
    }
  }

  TableAction& add(TableAction action) {
    schedule_.work += step_work(plan_.steps[action.step].width);
    return schedule_.actions.emplace_back(std::move(action));
  }

  // A schedule whose places do not fit in 32 bits is over any budget, and is never used.
  static std::uint32_t narrow(const Arena::Place& place) { return static_cast<std::uint32_t>(*place); }

  const Plan& plan_;
  std::size_t fan_;
  std::vector<std::vector<std::uint32_t>> children_;
  std::vector<std::uint32_t> order_;
  std::vector<double> work_before_{0};
  Arena arena_;
  Places distributions_;
  TableSchedule schedule_;
};

std::optional<TableSchedule> best_schedule(const Plan& plan, double memory) {
  memory = std::min(memory, static_cast<double>(kArenaLine) * (kNone - 1));
  if (plan.width() > kWidestTable || std::ldexp(24.0, static_cast<int>(plan.width())) > memory)
    return std::nullopt;
  const auto cost = [](const TableSchedule& schedule) {
    return schedule.work + (static_cast<double>(schedule.bytes) / kBytesWorthOneState);
  };
  std::optional<TableSchedule> best;
  for (const auto& [fan, depth] :
       {std::pair{1, 0}, {4, 1}, {12, 1}, {36, 1}, {100, 1}, {4, 2}, {8, 2}, {20, 2}, {4, 4}, {2, 20}}) {
    if (best && (depth > 1 || best->bytes < (std::size_t{1} << 25U))) break;
    TableSchedule schedule = Scheduler(plan, fan).run(depth);
    if (static_cast<double>(schedule.bytes) <= memory && (!best || cost(schedule) < cost(*best)))
      best = std::move(schedule);
  }
  return best;
}

// The unit that the largest tables share. Weighing them by more than their size aims at the peak.
UnitId best_to_slice(const Plan& plan) {
  std::vector<double> shares(plan.steps.size());
  for (std::size_t step = 0; step < plan.steps.size(); ++step) {
    for (const std::uint32_t neighbour : plan.neighbours(step))
      shares[neighbour] += std::pow(step_work(plan.steps[step].width), 1.5);
  }
  return plan.steps[std::ranges::max_element(shares) - shares.begin()].unit;
}

}  // namespace

double WideTables::work() const {
  return std::ldexp(slicing.plan.work(), static_cast<int>(slicing.units.size()));
}

std::optional<Slicing> slice_until(const Adjacency& adjacency, const Plan& plan, double most_work,
                                   const std::function<bool(const Plan&)>& fits) {
  Slicing slicing{{}, plan};
  std::vector<bool> has_field(plan.step_of.size());
  std::vector<UnitId> order;
  for (const Step& step : plan.steps) {
    has_field[step.unit] = step.has_field;
    order.push_back(step.unit);
  }
  while (std::ldexp(slicing.plan.work(), static_cast<int>(slicing.units.size())) <= most_work) {
    if (fits(slicing.plan)) return slicing;
    if (slicing.plan.width() == 0 || slicing.units.size() == kMostSlicedUnits) break;
    const UnitId unit = slicing.units.emplace_back(best_to_slice(slicing.plan));
    std::erase(order, unit);
    for (const Adjacency::Link& link : adjacency[unit]) has_field[link.unit] = true;
    slicing.plan = make_plan(adjacency, order, has_field);
  }
  return std::nullopt;
}

std::optional<WideTables> fit_wide_tables(const Adjacency& adjacency, const Plan& plan, double memory,
                                          double most_work, std::size_t least_slices) {
  std::optional<TableSchedule> schedule;
  std::optional<Slicing> slicing = slice_until(adjacency, plan, most_work, [&](const Plan& sliced) {
    const std::size_t slices = std::size_t{1} << (plan.steps.size() - sliced.steps.size());
    if (slices < least_slices && sliced.work() > kWorkWorthSharing && sliced.width() > kBlockBits)
      return false;
    return (schedule = best_schedule(sliced, memory)).has_value();
  });
  if (!slicing) return std::nullopt;
  return WideTables{std::move(*slicing), std::move(schedule).value()};
}

}  // namespace bmc::plan
