#include "compiler/lower/lower.hpp"

#include <algorithm>
#include <bit>

#include "compiler/lower/narrow_contractions.hpp"
#include "compiler/lower/schedule.hpp"
#include "runtime/support/error.hpp"

namespace bmc::lower {
namespace {

using Operands = std::vector<std::uint32_t>;

// A longer sum becomes a tree of such ones, so its rounding error grows only with the depth.
constexpr std::size_t kLongestSum = 8;

constexpr double kWorkOfLayerEdge = 0.125;  // beside a joint state or a term

// Levels within a tile. Steps take the levels from 0 up, and parts of long sums those from kFirstSumLevel.
constexpr std::int64_t kFirstSumLevel = -100;
constexpr std::int64_t kStartLevel = -1;

class Lowering {
 public:
  Lowering(const Network& network, const Terms& terms, const plan::FittedPlan& plan, bool masked,
           Slot first_slot)
      : network_(network),
        terms_(terms),
        wide_(plan.wide),
        plan_(wide_ ? wide_->slicing.plan : plan),
        clamp_slot_(terms.visible_slot),
        masked_(masked),
        contracts_(wide_ || plan_.has_potential_tables()),
        next_(give_slices_slots(first_slot)),
        potentials_(network, terms, plan_, clamp_slot_, next_),
        children_(plan_.children()),
        own_(plan_.steps.size()),
        table_(plan_.steps.size()) {}

  Program run() && {
    allocate_slots();
    for (const Tile& tile : schedule(plan_, children_)) {
      start_couplings(tile);
      for (const ScheduledStep& at : tile) lower_step(at.step, at.level);
      operations_.flush();
    }
    lower_clamped_terms();
    next_ = program_.slot_count;
    if (contracts_) lower_contracted_steps();
    next_ += plan_.has_potential_tables() ? kExponentialOverrun : 0;
    potentials_.lower_constant(operations_);
    locate_results();
    program_.lists = std::move(potentials_.lists.all);
    ListBuilder all;
    all.append(std::move(potentials_).locate_results(program_));
    if (!plan_.potentials.empty()) program_.couplings_end = program_.slot_count = next_;
    const auto layer_edges = static_cast<double>(network_.edges.size() - terms_.edges.size());
    program_.work = 1 + terms_.count + static_cast<double>(network_.terms.size()) +
                    (kWorkOfLayerEdge * layer_edges) + (wide_ ? wide_->work() : plan_.work());
    all.append(std::move(operations_).finish());
    program_.operations = std::move(all).finish();
    return std::move(program_);
  }

 private:
  // Returns the first slot after them.
  Slot give_slices_slots(Slot first_slot) {
    Slot sliced = terms_.given_end;
    if (wide_) {
      for (const UnitId unit : wide_->slicing.units) clamp_slot_[unit] = sliced++;
      if (wide_->mirrored != kNone) clamp_slot_[wide_->mirrored] = kMinusOneSlot;
    }
    return std::max(first_slot, sliced);
  }

  // Couplings get their slots tile by tile, from the room that this leaves for them.
  void allocate_slots() {
    next_coupling_ = next_;
    std::uint64_t next = 0;
    for (std::uint32_t step = 0; step < plan_.steps.size(); ++step) {
      own_[step] = next;
      next += 1 + plan_.steps[step].width;
    }
    couplings_.assign(next, kNone);
    next += next_coupling_ + (plan_.steps.empty() ? 0 : kExponentialOverrun);
    program_.couplings_end = next;
    for (const std::uint32_t step : plan_.postorder()) {
      table_[step] = next;
      if (is_table(step) && !contracts_) next += std::uint64_t{2} << plan_.steps[step].width;
      if (plan_.steps[step].kind == Step::Kind::Pairwise && plan_.steps[step].width == 2) ++next;
    }
    if (next > kNone / 2) throw NoAnswer("the tables of this network have more than 2^31 entries in all");
    scratch_begin_ = program_.slot_count = next;
  }

  [[nodiscard]] bool is_table(std::uint32_t step) const {
    return plan_.steps[step].kind == Step::Kind::Table;
  }
  [[nodiscard]] bool is_clamped(UnitId unit) const { return plan_.step_of[unit] == kNone; }

  [[nodiscard]] std::span<const Slot> own_slots(std::uint32_t step) const {
    return std::span(couplings_).subspan(own_[step], 1 + plan_.steps[step].width);
  }
  Slot& field_slot(std::uint32_t step) { return couplings_[own_[step]]; }

  // The weight between two steps belongs to the earlier.
  Slot& weight_slot(std::uint32_t a, std::uint32_t b) {
    return couplings_[own_[std::min(a, b)] + 1 + plan_.arm(std::min(a, b), std::max(a, b))];
  }

  // The links to the unit's drives, and to its clamped neighbours declared before `end`.
  [[nodiscard]] Operands clamped_links(UnitId unit, UnitId end = kNone) const {
    Operands links;
    for (const InputLayer& layer : terms_.layers) {
      const auto found = std::ranges::lower_bound(layer.units, unit);
      if (found != layer.units.end() && *found == unit)
        links.insert(links.end(), {terms_.one(), layer.first_drive + Slot(found - layer.units.begin())});
    }
    for (const Adjacency::Link& link : terms_.links[unit]) {
      if (link.unit < end && is_clamped(link.unit))
        links.insert(links.end(), {link.edge, clamp_slot_[link.unit]});
    }
    return links;
  }

  // Adds an operation whose operands end in a sum of terms or links.
  void add_sum(std::int64_t level, Opcode opcode, Operands operands, std::span<const std::uint32_t> summed) {
    const std::size_t size = summed.size() / (opcode <= Opcode::Field ? 1 : 2);
    operands.insert(operands.end(), summed.begin(), summed.end());
    operations_.add(level, {opcode, static_cast<std::uint8_t>(size)}, operands);
  }

  // Replaces the terms or links by partial sums, until few enough are left.
  Operands shortened(Opcode part, Operands summed) {
    const std::size_t longest = kLongestSum * (part == Opcode::Dot ? 2 : 1);
    for (std::int64_t level = kFirstSumLevel; summed.size() > longest; ++level) {
      Operands parts;
      for (std::size_t first = 0; first < summed.size(); first += longest) {
        if (part == Opcode::Dot) parts.push_back(terms_.one());
        parts.push_back(part == Opcode::Dot ? next_scratch_++ : terms_.first_spare() + spare_terms_++);
        add_sum(level, part, {parts.back()},
                std::span(summed).subspan(first, std::min(longest, summed.size() - first)));
      }
      summed = std::move(parts);
    }
    program_.slot_count = std::max(program_.slot_count, next_scratch_);
    program_.spare_terms = std::max(program_.spare_terms, spare_terms_);
    return summed;
  }

  void seed_field(std::uint32_t step) {
    const UnitId unit = plan_.steps[step].unit;
    Operands edges;
    for (const Adjacency::Link& link : terms_.links[unit]) {
      if (network_.coding == Coding::Bipolar && !is_clamped(link.unit)) edges.push_back(link.edge);
    }
    field_slot(step) = next_coupling_++;
    const std::uint32_t bias = terms_.bias_of[unit] != kNone ? terms_.bias_of[unit] : terms_.zero();
    add_sum(kStartLevel, Opcode::Field, {field_slot(step), bias}, shortened(Opcode::TermSum, edges));
  }

  void seed_weights(std::uint32_t step) {
    for (const Adjacency::Link& link : terms_.links[plan_.steps[step].unit]) {
      if (is_clamped(link.unit) || plan_.step_of[link.unit] < step) continue;
      const Slot weight = weight_slot(step, plan_.step_of[link.unit]) = next_coupling_++;
      operations_.add(kStartLevel, {Opcode::Weight}, {weight, link.edge});
    }
  }

  // Slots are filled just before their first use, while they can stay in the cache.
  void start_couplings(const Tile& tile) {
    std::vector<std::uint32_t> steps;
    const auto start_once = [&](std::uint32_t step) {
      if (field_slot(step) != kNone) return;
      field_slot(step) = kZeroSlot;  // until it is seeded
      steps.push_back(step);
    };
    for (const ScheduledStep& at : tile) {
      start_once(at.step);
      std::ranges::for_each(plan_.neighbours(at.step), start_once);
    }
    if (steps.empty()) return;
    next_scratch_ = scratch_begin_;
    spare_terms_ = 0;
    const Slot first = next_coupling_;
    for (const std::uint32_t step : steps) {
      Operands links = clamped_links(plan_.steps[step].unit);
      potentials_.add_field_links(step, links);
      if (links.empty()) continue;
      seed_field(step);
      add_sum(kStartLevel, Opcode::Clamp, {field_slot(step)}, shortened(Opcode::Dot, links));
    }
    const Slot clamped_end = next_coupling_;
    for (const std::uint32_t step : steps) {
      if (field_slot(step) == kZeroSlot) seed_field(step);
      seed_weights(step);
    }
    const Slot seeded_end = next_coupling_;
    for (const std::uint32_t step : steps) {
      for (Slot& slot : std::span(couplings_).subspan(own_[step], own_slots(step).size())) {
        if (slot == kNone) slot = next_coupling_++;
      }
    }
    operations_.add(kStartLevel, {Opcode::Start},
                    {first, clamped_end - first, seeded_end - clamped_end, next_coupling_ - seeded_end});
  }

  // The step's own slots, then the slot of each set of one or two of its neighbours.
  Operands rule_operands(std::uint32_t step) {
    const auto neighbours = plan_.neighbours(step);
    Operands slots(own_slots(step).begin(), own_slots(step).end());
    if (neighbours.size() == 2) slots.push_back(table_[step]);  // it has one more state than couplings
    for (unsigned set = 1; set < 1U << neighbours.size(); ++set) {
      const std::uint32_t first = neighbours[std::countr_zero(set)];
      const std::uint32_t last = neighbours[std::bit_width(set) - 1];
      if (std::popcount(set) <= 2)
        slots.push_back(first == last ? field_slot(first) : weight_slot(first, last));
    }
    return slots;
  }

  // Opcodes are in the order that a table step needs, so all its operations can share a level.
  void build_table(std::uint32_t step, std::int64_t level) {
    const std::uint32_t width = plan_.steps[step].width;
    operations_.add(level, {Opcode::TableField}, {table_[step], field_slot(step)});
    for (std::uint32_t arm = 0; arm < width; ++arm)
      operations_.add(level, {Opcode::TableArm}, {table_[step], arm, own_slots(step)[1 + arm]});
    for (const std::uint32_t child : children_[step]) {
      if (!is_table(child)) continue;
      const auto bits = static_cast<std::uint32_t>(plan_.bits_in_parent(child));
      operations_.add(level, {Opcode::TableAbsorb}, {table_[step], width, table_[child], bits});
    }
  }

  void lower_step(std::uint32_t index, std::int64_t level) {
    if (contracts_ && is_table(index)) return;
    const Step& step = plan_.steps[index];
    const Slot clamp = terms_.visible_slot[step.unit];
    Shape shape{.opcode = Opcode::TableSum, .masked = masked_ && clamp != kNone};
    Operands operands{table_[index], step.width};
    if (is_table(index)) {
      build_table(index, level);
    } else {
      shape.opcode = step.kind == Step::Kind::Star ? Opcode::Star : Opcode::Pairwise;
      shape.size = step.width;
      operands = rule_operands(index);
    }
    if (shape.masked) operands.push_back(clamp);
    operations_.add(level, shape, operands);
  }

  void lower_contracted_steps() {
    StepSlots slots{[&](plan::Index step, plan::Index other) {
                      return other == step ? field_slot(step) : weight_slot(step, other);
                    },
                    [&](UnitId unit) { return masked_ ? terms_.visible_slot[unit] : kNone; }};
    if (!wide_) return lower_narrow_contractions(network_, plan_, slots, potentials_, next_, operations_);
    const std::vector<plan::Tensor>& tensors = wide_->fusion.tree.tensors;
    for (std::uint32_t index = 0; index < tensors.size(); ++index) {
      const plan::Tensor& factor = tensors[index];
      if (!factor.is_factor() || factor.holds_couplings()) continue;
      const auto [first, entries] = potentials_.table(factor.potential, operations_);
      if (!potentials_.has_more_uses(factor.potential))
        operations_.append(Opcode::Clear, {first + entries, entries});
      slots.potentials[index] = {first, entries_in_potential(network_, plan_, factor)};
    }
    WideProgram& wide = program_.wide.emplace(lower_contractions(*wide_, slots), wide_->plane_bytes(),
                                              wide_->across_ranks, wide_->slices());
    for (const UnitId unit : wide_->slicing.units)
      wide.sliced_units.insert(wide.sliced_units.end(), {slots.clamp(unit), network_.state_counts[unit]});
  }

  void lower_clamped_terms() {
    for (UnitId unit = 0; unit < network_.unit_count(); ++unit) {
      if (!is_clamped(unit)) continue;
      Operands links = clamped_links(unit, unit);
      if (terms_.bias_of[unit] != kNone) links.insert(links.end(), {terms_.bias_of[unit], kOneSlot});
      for (std::size_t first = 0; first < links.size(); first += 2 * kLongestSum) {
        add_sum(0, Opcode::Energy, {clamp_slot_[unit]},
                std::span(links).subspan(first, std::min(2 * kLongestSum, links.size() - first)));
      }
    }
  }

  void locate_results() {
    program_.means = clamp_slot_;
    const std::vector<bool> symmetric = plan::symmetric_steps(plan_, network_.coding);
    for (std::size_t index = 0; index < plan_.steps.size(); ++index)
      program_.means[plan_.steps[index].unit] = symmetric[index] ? kZeroSlot : field_slot(index);
    program_.moments.reserve(2UL * terms_.count);
    for (const std::uint32_t index : terms_.edges) {
      const Edge& edge = network_.edges[index];
      const auto [first, second] = is_clamped(edge.a) ? std::pair(edge.b, edge.a) : std::pair(edge.a, edge.b);
      const bool both_free = !is_clamped(second);
      program_.moments.push_back(both_free ? weight_slot(plan_.step_of[first], plan_.step_of[second])
                                           : program_.means[first]);
      program_.moments.push_back(both_free ? kOneSlot : program_.means[second]);
    }
    for (UnitId unit = 0; unit < network_.unit_count(); ++unit) {
      if (terms_.bias_of[unit] != kNone)
        program_.moments.insert(program_.moments.end(), {program_.means[unit], kOneSlot});
    }
    if (!wide_ || wide_->mirrored == kNone) return;
    // The other half of the states has the same correlations, and the opposite means.
    program_.wide->is_half = true;
    for (const Step& step : plan_.steps) program_.means[step.unit] = kZeroSlot;
    for (const UnitId unit : wide_->slicing.units) program_.means[unit] = kZeroSlot;
    program_.means[wide_->mirrored] = kZeroSlot;
  }

  const Network& network_;
  const Terms& terms_;
  const std::optional<plan::WideTables>& wide_;
  const Plan& plan_;
  std::vector<Slot> clamp_slot_;  // for each unit
  bool masked_;
  bool contracts_;  // whether the table steps are contractions
  Slot next_;       // for potentials, which take slots before all others and after them
  PotentialLowering potentials_;
  std::vector<std::vector<std::uint32_t>> children_;
  std::vector<std::uint32_t> own_;  // for each step, where its slots are listed in couplings_
  std::vector<Slot> couplings_;     // kNone until a tile starts them
  std::vector<Slot> table_;
  Slot next_coupling_ = 0;
  Slot scratch_begin_ = 0;
  Slot next_scratch_ = 0;
  std::uint32_t spare_terms_ = 0;
  ListBuilder operations_;
  Program program_;
};

}  // namespace

Program lower(const Network& network, const Terms& terms, const plan::FittedPlan& plan, bool masked,
              Slot first_slot) {
  Program program = Lowering(network, terms, plan, masked, first_slot).run();
  program.has_all_means = plan.gives_all_means(network.coding);
  return program;
}

}  // namespace bmc::lower
