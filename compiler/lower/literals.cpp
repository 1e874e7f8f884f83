#include "compiler/lower/literals.hpp"

namespace bmc::lower {

ClampedLiterals::ClampedLiterals(const Network& network, const Plan& plan, std::span<const Slot> clamp_slots,
                                 Slot& next, ListBuilder& operations)
    : network_(network),
      plan_(plan),
      clamp_slots_(clamp_slots),
      next_(next),
      operations_(operations),
      first_indicators_(plan.potentials.empty() ? 0 : network.unit_count(), kNone) {}

Slot ClampedLiterals::of(Literal literal) {
  if (literal.bare()) return clamp_slots_[literal.unit];
  Slot& first = first_indicators_[literal.unit];
  if (first == kNone) {
    first = next_;
    for (std::uint32_t state = 0; state < network_.state_counts[literal.unit]; ++state)
      operations_.append(Opcode::Indicator, {next_++, clamp_slots_[literal.unit], state});
  }
  return first + literal.state;
}

std::pair<Slot, Slot> ClampedLiterals::factors(const Product& product) {
  std::pair<Slot, Slot> both{kOneSlot, kOneSlot};
  for (const Literal literal : product) {
    if (plan_.step_of[literal.unit] != kNone) continue;
    const Slot so_far = times(both.first, both.second);
    both = so_far == kOneSlot ? std::pair(of(literal), so_far) : std::pair(so_far, of(literal));
  }
  return both;
}

Slot ClampedLiterals::product(const Product& product) {
  const auto [first, second] = factors(product);
  return times(first, second);
}

Slot ClampedLiterals::times(Slot a, Slot b) {
  if (b == kOneSlot) return a;
  const auto [known, is_new] = products_.try_emplace({a, b}, next_);
  if (is_new) operations_.append(Opcode::Product, {next_++, a, b});
  return known->second;
}

}  // namespace bmc::lower
