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

// Levels within a tile. Steps take the levels from 0 up; parts of long sums those below kStartLevel.
constexpr std::int64_t kFirstDotLevel = -100;
constexpr std::int64_t kStartLevel = -1;

constexpr UnitId kUnitsSeededTogether = 128;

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
        started_(plan_.steps.size()),
        arms_(static_cast<std::uint8_t>(std::min(2U, plan_.width()))) {}

  Program run() && {
    allocate_slots();
    lower_seeds();
    for (const Tile& tile : tiles_) {
      next_scratch_ = scratch_begin_;
      for (const ScheduledStep& at : tile) lower_forward(at.step, at.level);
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
    for (const Tile& tile : tiles_) {
      for (const ScheduledStep& at : tile) {
        const Step& step = plan_.steps[at.step];
        own_[at.step] = next;
        next += std::max(1U + arms_, step.kind == Step::Kind::Pairwise ? 1U << step.width : 1 + step.width);
      }
    }
    program_.seeded_end = next;
    for (std::uint32_t step = 0; step < plan_.steps.size(); ++step) {
      table_[step] = next;
      if (is_table(step) && !wide_) next += std::uint64_t{2} << plan_.steps[step].width;
    }
    if (next > kNone / 2) throw NoAnswer("the tables of this network have more than 2^31 entries in all");
    next_scratch_ = scratch_begin_ = program_.slot_count = next;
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

  void add_padded(SweepBuilder& sweep, std::int64_t level, Shape shape, Operands operands,
                  std::span<const std::uint32_t> links) const {
    if (shape.size == 0 && !links.empty()) shape.size = std::bit_ceil(links.size() / 2);
    std::ranges::copy(links, std::back_inserter(operands));
    while (operands.size() < shape.operand_count())
      operands.insert(operands.end(), {terms_.zero(), kZeroSlot});
    sweep.add(level, shape, operands);
  }

  // A long sum becomes a tree of short ones, so its rounding error grows only with the depth.
  Operands shortened(SweepBuilder& sweep, Operands links) {
    for (std::int64_t level = kFirstDotLevel; links.size() > 2 * kMostLinks; ++level) {
      Operands parts;
      for (std::size_t first = 0; first < links.size(); first += 2 * kMostLinks) {
        add_padded(sweep, level, {Opcode::Dot, kMostLinks}, {next_scratch_},
                   std::span(links).subspan(first, std::min(2 * kMostLinks, links.size() - first)));
        parts.insert(parts.end(), {terms_.one(), next_scratch_++});
      }
      links = std::move(parts);
    }
    program_.slot_count = std::max(program_.slot_count, next_scratch_);
    return links;
  }

  // In the order of the units, which reads the terms nearly as they lie.
  void lower_seeds() {
    std::vector<bool> seeded(program_.seeded_end);
    for (UnitId unit = network_.unit_count(); unit-- > 0;) {
      if (const std::uint32_t step = plan_.step_of[unit]; step != kNone) {
        const std::uint32_t bias = terms_.bias_of[unit] != kNone ? terms_.bias_of[unit] : terms_.zero();
        add_padded(seed_, kStartLevel, {Opcode::SeedField}, {own_[step], bias},
                   shortened(seed_, clamped_links(unit)));
        for (const Adjacency::Link& link : adjacency_[unit]) {
          if (link.unit < unit || is_clamped(link.unit)) continue;
          const std::uint32_t other = plan_.step_of[link.unit];
          seed_.add(0, {Opcode::SeedEdge}, {link.edge, weight_slot(step, other), own_[step], own_[other]});
          seeded[weight_slot(step, other)] = true;
        }
      }
      if (unit % kUnitsSeededTogether != 0) continue;
      seed_.flush();
      next_scratch_ = scratch_begin_;
    }
    for (std::uint32_t step = 0; step < plan_.steps.size(); ++step) {
      for (Slot weight = own_[step] + 1; weight <= own_[step] + plan_.steps[step].width; ++weight) {
        if (!seeded[weight]) seed_.add(0, {Opcode::Reset}, {weight});
      }
    }
  }

  // Slots are filled just before their first use, while they can stay in the cache.
  void start_once(std::uint32_t step) {
    if (started_[step]) return;
    started_[step] = true;
    const Operands links = shortened(forward_, clamped_links(plan_.steps[step].unit));
    if (!links.empty())
      add_padded(forward_, kStartLevel, {.opcode = Opcode::Clamp, .arms = arms_}, {own_[step]}, links);
    for (std::uint32_t first = links.empty() ? 0 : 1 + arms_; first <= plan_.steps[step].width; first += 4) {
      const auto size = static_cast<std::uint8_t>(std::min(4U, plan_.steps[step].width + 1 - first));
      forward_.add(kStartLevel, {Opcode::Broadcast, size}, {own_[step] + first});
    }
  }

  void lower_forward(std::uint32_t index, std::int64_t level) {
    const Step& step = plan_.steps[index];
    start_once(index);
    for (const std::uint32_t neighbour : plan_.neighbours(index)) start_once(neighbour);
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
    program_.clamped_end = kOneSlot + 1;
    const std::vector<bool> symmetric = plan::symmetric_steps(plan_, network_.coding);
    for (std::size_t index = 0; index < plan_.steps.size(); ++index)
      program_.means[plan_.steps[index].unit] = symmetric[index] ? kZeroSlot : own_[index];
    for (const Edge& edge : network_.edges) {
      const auto [first, second] = is_clamped(edge.a) ? std::pair(edge.b, edge.a) : std::pair(edge.a, edge.b);
      const bool both_free = !is_clamped(second);
      program_.moments.push_back(both_free ? weight_slot(plan_.step_of[first], plan_.step_of[second])
                                           : program_.means[first]);
      program_.moments.push_back(both_free ? kOneSlot : program_.means[second]);
      program_.clamped_end = std::max(program_.clamped_end, program_.moments.back() + 1);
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
  std::vector<bool> started_;
  std::uint8_t arms_;  // weights that every step has room for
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
  Program program = Lowering(network, adjacency, terms, plan, masked).run();
  program.has_all_means = plan.gives_all_means(network.coding);
  return program;
}

}  // namespace bmc::lower
