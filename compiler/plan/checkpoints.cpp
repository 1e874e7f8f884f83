#include "compiler/plan/checkpoints.hpp"

#include <cmath>
#include <utility>

#include "compiler/plan/arena.hpp"

namespace bmc::plan {
namespace {

constexpr double kCyclesForFreshLine = 60;  // of page faults, and of leaving the caches
constexpr double kCyclesWorthATask = 1e5;
constexpr double kMostScratchBytes = 4e7;
constexpr std::uint64_t kMostCopiedLines = 512;

Tasks share_among_tasks(const Fusion& fusion, const Pass& pass, double scratch_lines, WayBack way_back) {
  Tasks tasks;
  for (const auto* tensors : {&pass.members, &pass.inputs}) {
    for (const std::uint32_t tensor : *tensors) tasks.scratch_lines += fusion.in_tile(pass, tensor).lines + 1;
  }
  // Probabilities are dropped as soon as they are passed on, but may all wait at once.
  if (way_back == WayBack::Probabilities) tasks.scratch_lines *= 2;
  const double most =
      std::min({double{kMostTasks}, scratch_lines / tasks.scratch_lines, pass.cycles / kCyclesWorthATask});
  tasks.copied.resize(pass.inputs.size());
  for (auto index = pass.outer.rbegin(); index != pass.outer.rend(); ++index) {
    std::vector<bool> copied = tasks.copied;
    bool fits = tasks.count * fusion.tree.sizes[*index] <= most;
    for (std::size_t input = 0; input < copied.size() && way_back == WayBack::Probabilities; ++input) {
      const Strides strides = fusion.stored(pass.inputs[input]);
      copied[input] = copied[input] || strides[*index] == 0;
      fits = fits && (!copied[input] || strides.lines <= kMostCopiedLines);
    }
    if (!fits) break;
    tasks.count *= fusion.tree.sizes[*index];
    tasks.copied = copied;
  }
  return tasks;
}

// Cuts the passes into `fan` pieces, `depth` times over. Only the innermost piece keeps what the way back
// needs; the others keep the results that were waiting where they start, and are run again from there.
class Scheduler {
 public:
  Scheduler(const Fusion& fusion, const Schedule& shared, WayBack way_back)
      : fusion_(fusion),
        tasks_(shared.tasks),
        way_back_(way_back),
        scratch_(arena_.take(shared.scratch_lines)) {
    for (const Pass& pass : fusion.passes) cycles_before_.push_back(cycles_before_.back() + pass.cycles);
  }

  void go_forward() {
    Places waiting;
    for (std::uint32_t pass = 0; pass < fusion_.passes.size(); ++pass) forward(pass, waiting);
  }

  void go_there_and_back(std::size_t fan, int depth) {
    fan_ = fan;
    replay({}, 0, fusion_.passes.size(), depth);
  }

  [[nodiscard]] std::uint64_t lines() const { return arena_.peak(); }
  [[nodiscard]] double cost() const { return cycles_ + (kCyclesForFreshLine * static_cast<double>(lines())); }

  std::vector<PassAction> actions;

 private:
  using Places = std::map<std::uint32_t, Arena::Place>;  // by tensor

  void replay(Places waiting, std::uint32_t first, std::uint32_t end, int depth) {
    if (depth == 0 || end - first <= 1) {
      Places kept;
      for (std::uint32_t pass = first; pass < end; ++pass) {
        for (const std::uint32_t input : fusion_.passes[pass].inputs) {
          if (waiting.contains(input) && fusion_.needed_back[input]) kept[input] = waiting[input];
        }
        if (pass + 1 < end || end == fusion_.passes.size()) forward(pass, waiting);
      }
      waiting.clear();
      for (std::uint32_t pass = end; pass-- > first;) back(pass, kept);
      return;
    }
    std::vector<std::pair<std::uint32_t, Places>> checkpoints{{first, waiting}};
    for (std::uint32_t piece = 1, at = first; piece < fan_; ++piece) {
      const double goal =
          std::lerp(cycles_before_[first], cycles_before_[end], piece / static_cast<double>(fan_));
      for (; at + 1 < end && cycles_before_[at] < goal; ++at) forward(at, waiting);
      if (at > checkpoints.back().first) checkpoints.emplace_back(at, waiting);
    }
    waiting.clear();
    for (; !checkpoints.empty(); checkpoints.pop_back()) {
      auto& [start, kept] = checkpoints.back();
      replay(std::move(kept), start, std::exchange(end, start), depth - 1);
    }
  }

  Arena::Place take(std::uint32_t tensor, std::uint32_t copies = 1) {
    return arena_.take(1 + (copies * fusion_.stored(tensor).lines));
  }

  Arena::Place values_of(std::uint32_t tensor, Places& made) {
    return fusion_.tree.tensors[tensor].is_factor() ? take(tensor) : made.extract(tensor).mapped();
  }

  void forward(std::uint32_t index, Places& waiting) {
    const Pass& pass = fusion_.passes[index];
    PassAction action{false, index, narrow(waiting[pass.result()] = take(pass.result()))};
    std::vector<Arena::Place> held;
    for (const std::uint32_t input : pass.inputs)
      action.inputs.push_back({narrow(held.emplace_back(values_of(input, waiting)))});
    cycles_ += pass.cycles;
    actions.push_back(std::move(action));
  }

  void back(std::uint32_t index, Places& kept) {
    const Pass& pass = fusion_.passes[index];
    PassAction action{.back = true, .pass = index};
    std::vector<Arena::Place> held;
    if (way_back_ == WayBack::Probabilities) {
      const auto given = probabilities_.extract(pass.result());
      action.result = narrow(held.emplace_back(given ? given.mapped() : take(pass.result())));
    }
    for (const std::uint32_t tensor : pass.inputs) {
      const bool copied = tasks_[index].copied[action.inputs.size()];
      PassAction::Input& input = action.inputs.emplace_back();
      if (fusion_.needed_back[tensor]) input.values = narrow(held.emplace_back(values_of(tensor, kept)));
      if (way_back_ != WayBack::Probabilities) continue;
      input.probabilities = narrow(held.emplace_back(take(tensor, copied ? tasks_[index].count : 1)));
      if (!fusion_.tree.tensors[tensor].is_factor()) probabilities_[tensor] = held.back();
    }
    actions.push_back(std::move(action));
  }

  // A schedule whose places do not fit in 32 bits is over any budget, and is never used.
  static std::uint32_t narrow(const Arena::Place& place) { return static_cast<std::uint32_t>(*place); }

  const Fusion& fusion_;
  const std::vector<Tasks>& tasks_;
  WayBack way_back_;
  std::size_t fan_ = 1;
  std::vector<double> cycles_before_{0};
  double cycles_ = 0;
  Arena arena_;
  Arena::Place scratch_;
  Places probabilities_;
};

}  // namespace

std::optional<Schedule> schedule_passes(const Fusion& fusion, const ContractionLimits& limits) {
  const double most_lines = std::min(limits.memory / limits.parts / kLineBytes, kNone - 1.0);
  Schedule schedule;
  for (const Pass& pass : fusion.passes) {
    const Tasks& tasks = schedule.tasks.emplace_back(share_among_tasks(
        fusion, pass, std::min(most_lines / 8, kMostScratchBytes / limits.parts / kLineBytes),
        limits.way_back));
    schedule.scratch_lines =
        std::max(schedule.scratch_lines, std::uint64_t{tasks.count} * tasks.scratch_lines);
  }
  Scheduler total(fusion, schedule, WayBack::None);
  total.go_forward();
  schedule.total = std::move(total.actions);
  schedule.lines = total.lines();
  if (static_cast<double>(schedule.lines) > most_lines) return std::nullopt;
  if (limits.way_back == WayBack::None) return schedule;

  double least = INFINITY;
  for (const auto& [fan, depth] :
       {std::pair{1, 0}, {2, 1}, {4, 1}, {12, 1}, {36, 1}, {4, 2}, {8, 2}, {20, 2}, {4, 4}, {2, 20}}) {
    if (least < INFINITY && (depth > 1 || schedule.lines < (1U << 18U))) break;
    Scheduler both(fusion, schedule, limits.way_back);
    both.go_there_and_back(fan, depth);
    if (static_cast<double>(both.lines()) > most_lines || both.cost() >= least) continue;
    least = both.cost();
    schedule.there_and_back = std::move(both.actions);
    schedule.lines = std::max(total.lines(), both.lines());
  }
  if (least == INFINITY) return std::nullopt;
  return schedule;
}

}  // namespace bmc::plan
