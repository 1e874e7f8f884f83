#include "compiler/lower/lower.hpp"

#include <algorithm>
#include <bit>

#include "compiler/lower/schedule.hpp"
#include "compiler/lower/sweep_builder.hpp"
#include "compiler/lower/wide.hpp"
#include "runtime/support/error.hpp"

namespace bmc::lower {
namespace {

using Operands = std::vector<std::uint32_t>;

constexpr std::size_t kMostLinks = 8;  // in one operation

// Levels within a tile. Steps take the levels from 0 up; parts of long sums those below kClampLevel.
constexpr std::int64_t kBroadcastLevel = -100;
constexpr std::int64_t kClampLevel = -1;

class Lowering {
 public:
  Lowering(const Network& network, const Adjacency& adjacency, const Terms& terms,
           const plan::FittedPlan& plan, bool masked)
      : network_(network),
        adjacency_(adjacency),
        terms_(terms),
        wide_(plan.wide),
        plan_(wide_ ? wide_->slicing.plan : plan),
        clamp_slot_(terms.visible_slot),
        masked_(masked),
        children_(plan_.children()),
        tiles_(schedule(plan_, children_)),
        own_(plan_.steps.size()),
        table_(plan_.steps.size()),
        broadcast_(plan_.steps.size()) {}

  Program run() && {
    allocate_slots();
    for (const Tile& tile : tiles_) {
      next_scratch_ = scratch_begin_;
      for (const ScheduledStep& at : tile) lower_forward(at.step, at.level);
      seed_.flush();
      forward_.flush();
    }
    std::ranges::reverse(tiles_);
    for (const Tile& tile : tiles_) {
      for (const ScheduledStep& at : tile) lower_reverse(at.step, -std::int64_t{at.level});
      reverse_.flush();
    }
    lower_clamped_terms();
    locate_results();
    program_.work = 1 + terms_.count + (wide_ ? wide_->work() : plan_.work());
    if (wide_)
      program_.wide = lower_wide_tables(
          *wide_, own_, masked_ ? terms_.visible_slot : std::vector<Slot>(network_.unit_count(), kNone));
    program_.seed = std::move(seed_).finish();
    program_.forward = std::move(forward_).finish();
    program_.reverse = std::move(reverse_).finish();
    return std::move(program_);
  }

 private:
  void allocate_slots() {
    std::uint64_t next = terms_.visible_end;
    if (wide_) {
      for (const UnitId unit : wide_->slicing.units) clamp_slot_[unit] = next++;
    }
    const auto first_own = static_cast<Slot>(next);
    for (const Tile& tile : tiles_) {
      for (const ScheduledStep& at : tile) {
        const Step& step = plan_.steps[at.step];
        own_[at.step] = next;
        next += step.kind == Step::Kind::Pairwise ? 1U << step.width : 1 + step.width;
      }
    }
    program_.seeded_end = next;
    seed_.add(0, {Opcode::Reset}, {first_own, program_.seeded_end});
    for (std::uint32_t step = 0; step < plan_.steps.size(); ++step) {
      table_[step] = next;
      if (is_table(step) && !wide_) next += std::uint64_t{2} << plan_.steps[step].width;
    }
    if (next > kNone / 2) throw NoAnswer("the tables of this network have more than 2^31 entries in all");
    scratch_begin_ = program_.slot_count = next;
  }

  [[nodiscard]] bool is_table(std::uint32_t step) const {
    return plan_.steps[step].kind == Step::Kind::Table;
  }
  [[nodiscard]] bool is_clamped(UnitId unit) const { return plan_.step_of[unit] == kNone; }

  // The weight between two steps belongs to the earlier.
  [[nodiscard]] Slot weight_slot(std::uint32_t a, std::uint32_t b) const {
    return own_[std::min(a, b)] + 1 + plan_.arm(std::min(a, b), std::max(a, b));
  }

  // The step's own slots, then the slot of each set of its neighbours whose size is in the range.
  [[nodiscard]] Operands targets(std::uint32_t step, int least, int most) const {
    const auto neighbours = plan_.neighbours(step);
    Operands slots{own_[step]};
    for (unsigned set = 1; set < 1U << neighbours.size(); ++set) {
      const std::uint32_t first = neighbours[std::countr_zero(set)];
      const std::uint32_t last = neighbours[std::bit_width(set) - 1];
      if (std::popcount(set) < least || std::popcount(set) > most) continue;
      slots.push_back(first == last ? own_[first] : weight_slot(first, last));
    }
    return slots;
  }

  // The links to the clamped neighbours declared before `end`.
  [[nodiscard]] Operands clamped_links(UnitId unit, UnitId end = kNone) const {
    Operands links;
    for (const Adjacency::Link& link : adjacency_[unit]) {
      if (link.unit < end && is_clamped(link.unit))
        links.insert(links.end(), {link.edge, clamp_slot_[link.unit]});
    }
    return links;
  }

  // Visits the edges that the step's own slots start from, as (term, later step).
  void for_own_edges(std::uint32_t step, const auto& visit) const {
    for (const Adjacency::Link& link : adjacency_[plan_.steps[step].unit]) {
      if (!is_clamped(link.unit) && plan_.step_of[link.unit] > step)
        visit(link.edge, plan_.step_of[link.unit]);
    }
  }

  // Sizes are powers of two, so that few shapes need code.
  void add_energy(Slot slot, std::span<const std::uint32_t> links) {
    while (!links.empty()) {
      const std::size_t size = std::bit_floor(std::min(links.size() / 2, kMostLinks));
      Operands operands{slot};
      std::ranges::copy(links.first(2 * size), std::back_inserter(operands));
      forward_.add(0, {Opcode::Energy, static_cast<std::uint8_t>(size)}, operands);
      links = links.subspan(2 * size);
    }
  }

  void add_padded(std::int64_t level, Opcode opcode, Slot slot, std::span<const std::uint32_t> links) {
    const std::size_t size = opcode == Opcode::Dot ? kMostLinks : std::bit_ceil(links.size() / 2);
    Operands operands{slot};
    std::ranges::copy(links, std::back_inserter(operands));
    while (operands.size() < 1 + (2 * size)) operands.insert(operands.end(), {terms_.zero(), kZeroSlot});
    forward_.add(level, {opcode, static_cast<std::uint8_t>(size)}, operands);
  }

  // A long sum becomes a tree of short ones, so its rounding error grows only with the depth.
  void lower_clamping(std::uint32_t step) {
    Operands links = clamped_links(plan_.steps[step].unit);
    for (std::int64_t level = kBroadcastLevel + 1; links.size() > 2 * kMostLinks; ++level) {
      Operands parts;
      for (std::size_t first = 0; first < links.size(); first += 2 * kMostLinks) {
        add_padded(level, Opcode::Dot, next_scratch_,
                   std::span(links).subspan(first, std::min(2 * kMostLinks, links.size() - first)));
        parts.insert(parts.end(), {terms_.one(), next_scratch_++});
      }
      links = std::move(parts);
    }
    program_.slot_count = std::max(program_.slot_count, next_scratch_);
    if (!links.empty()) add_padded(kClampLevel, Opcode::Clamp, own_[step], links);
  }

  // Slots are filled just before their first use, while they can stay in the cache.
  void broadcast_once(std::uint32_t step) {
    if (broadcast_[step]) return;
    broadcast_[step] = true;
    for (std::uint32_t first = 0; first <= plan_.steps[step].width; first += 4) {
      const auto size = static_cast<std::uint8_t>(std::min(4U, plan_.steps[step].width + 1 - first));
      forward_.add(kBroadcastLevel, {Opcode::Broadcast, size}, {own_[step] + first});
    }
  }

  void lower_forward(std::uint32_t index, std::int64_t level) {
    const Step& step = plan_.steps[index];
    if (const std::uint32_t bias = terms_.bias_of[step.unit]; bias != kNone) {
      seed_.add(1, {Opcode::SeedBias}, {bias, own_[index]});
    }
    for_own_edges(index, [&](std::uint32_t term, std::uint32_t other) {
      seed_.add(1, {Opcode::SeedEdge}, {term, weight_slot(index, other), own_[index], own_[other]});
    });

    broadcast_once(index);
    for (const std::uint32_t neighbour : plan_.neighbours(index)) broadcast_once(neighbour);
    lower_clamping(index);
    if (wide_ && is_table(index)) return;

    // Opcodes are in the order that a table step needs, so all its operations can share a level.
    const Slot clamp = terms_.visible_slot[step.unit];
    Shape shape{.masked = masked_ && clamp != kNone};
    Operands operands;
    if (step.kind == Step::Kind::Table) {
      forward_.add(level, {Opcode::TableBuild}, {table_[index], step.width, own_[index]});
      add_for_children(forward_, level, Opcode::TableAbsorb, index);
      shape.opcode = Opcode::TableSum;
      operands = {table_[index], step.width};
    } else {
      shape.opcode = step.kind == Step::Kind::Star ? Opcode::Star : Opcode::Pairwise;
      shape.size = step.width;
      operands = targets(index, 1, 2);
    }
    if (shape.masked) operands.push_back(clamp);
    forward_.add(level, shape, operands);
  }

  void add_for_children(SweepBuilder& sweep, std::int64_t level, Opcode opcode, std::uint32_t step) const {
    for (const std::uint32_t child : children_[step]) {
      if (!is_table(child)) continue;
      const auto bits = static_cast<std::uint32_t>(plan_.bits_in_parent(child));
      sweep.add(level, {opcode}, {table_[step], plan_.steps[step].width, table_[child], bits});
    }
  }

  void lower_reverse(std::uint32_t index, std::int64_t level) {
    const Step& step = plan_.steps[index];
    if (step.kind == Step::Kind::Table && !wide_) {
      reverse_.add(level, {Opcode::TableBack}, {table_[index], step.width, own_[index]});
      add_for_children(reverse_, level, Opcode::TableSpread, index);
    } else if (step.kind == Step::Kind::Star) {
      reverse_.add(level, {Opcode::StarBack}, targets(index, 2, 2));
    } else if (step.kind == Step::Kind::Pairwise) {
      reverse_.add(level, {Opcode::PairwiseBack, static_cast<std::uint8_t>(step.width)},
                   targets(index, 1, 2));
    }
  }

  void lower_clamped_terms() {
    for (UnitId unit = 0; unit < network_.unit_count(); ++unit) {
      if (!is_clamped(unit)) continue;
      Operands links = clamped_links(unit, unit);
      if (terms_.bias_of[unit] != kNone) links.insert(links.end(), {terms_.bias_of[unit], kOneSlot});
      add_energy(clamp_slot_[unit], links);
    }
  }

  void locate_results() {
    program_.means = clamp_slot_;
    // Where a whole component of +-1 units has no field, symmetry makes every mean exactly 0.
    std::vector<bool> symmetric(plan_.steps.size());
    for (std::size_t index = plan_.steps.size(); index-- > 0;) {
      const Step& step = plan_.steps[index];
      const std::uint32_t parent = plan_.parent(index);
      symmetric[index] =
          parent == kNone ? network_.coding == Coding::Bipolar && !step.has_field : symmetric[parent];
      program_.means[step.unit] = symmetric[index] ? kZeroSlot : own_[index];
      if (step.kind == Step::Kind::Star && !symmetric[index]) program_.has_all_means = false;
    }
    for (const Edge& edge : network_.edges) {
      const bool both_free = !is_clamped(edge.a) && !is_clamped(edge.b);
      program_.moments.push_back(both_free ? weight_slot(plan_.step_of[edge.a], plan_.step_of[edge.b])
                                           : program_.means[edge.a]);
      program_.moments.push_back(both_free ? kOneSlot : program_.means[edge.b]);
    }
    for (UnitId unit = 0; unit < network_.unit_count(); ++unit) {
      if (terms_.bias_of[unit] != kNone)
        program_.moments.insert(program_.moments.end(), {program_.means[unit], kOneSlot});
    }
  }

  const Network& network_;
  const Adjacency& adjacency_;
  const Terms& terms_;
  const std::optional<plan::WideTables>& wide_;
  const Plan& plan_;
  std::vector<Slot> clamp_slot_;  // for each unit
  bool masked_;
  std::vector<std::vector<std::uint32_t>> children_;
  std::vector<Tile> tiles_;
  std::vector<Slot> own_;
  std::vector<Slot> table_;
  std::vector<bool> broadcast_;
  Slot scratch_begin_ = 0;
  Slot next_scratch_ = 0;
  SweepBuilder seed_;
  SweepBuilder forward_;
  SweepBuilder reverse_;
  Program program_;
};

}  // namespace

Program lower(const Network& network, const Adjacency& adjacency, const Terms& terms,
              const plan::FittedPlan& plan, bool masked) {
  return Lowering(network, adjacency, terms, plan, masked).run();
}

}  // namespace bmc::lower
