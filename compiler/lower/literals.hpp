// Slots for the literals of clamped units, and for their products. Each is made once, before any other
// operation.
#pragma once

#include <map>

#include "compiler/lower/list_builder.hpp"

namespace bmc::lower {

class ClampedLiterals {
 public:
  // It takes new slots from `next`, and makes them in `operations`. All must outlive it.
  ClampedLiterals(const Network& network, const Plan& plan, std::span<const Slot> clamp_slots, Slot& next,
                  ListBuilder& operations);

  // A categorical unit's states have consecutive slots.
  Slot of(Literal literal);

  // The product of the clamped literals, as two factors of which the second may be 1.
  std::pair<Slot, Slot> factors(const Product& product);
  Slot product(const Product& product);
  Slot times(Slot a, Slot b);
  Slot with_sign(Slot slot, double sign) { return sign > 0 ? slot : times(kMinusOneSlot, slot); }

 private:
  const Network& network_;
  const Plan& plan_;
  std::span<const Slot> clamp_slots_;
  Slot& next_;
  ListBuilder& operations_;
  std::vector<Slot> first_indicators_;
  std::map<std::pair<Slot, Slot>, Slot> products_;
};

}  // namespace bmc::lower
