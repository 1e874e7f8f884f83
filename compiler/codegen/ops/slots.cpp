#include "compiler/codegen/ops/slots.hpp"

#include <bit>
#include <numbers>

#include "compiler/codegen/abi/call.hpp"

namespace bmc::codegen {
namespace {

using namespace lower;

// The plain range has 2^9 binades, so the test is whether the bits of a ratio exceed those of the least by
// less than 2^61. That also catches zero, infinity and NaN.
constexpr auto kLeastRatioBits = std::bit_cast<std::int64_t>(0x1p-260);
constexpr int kGuardShift = 61;

}  // namespace

Slots::Slots(Value workspace, const Layout& layout, Coding coding, Mode mode)
    : workspace_(workspace),
      layout_(layout),
      coding_(coding),
      mode_(mode),
      stride_(mode.shared_seeds ? 1 : layout.lanes),
      lanes_(stride_) {}

Slots Slots::part(unsigned first_lane, unsigned lanes) const {
  Slots part(element(workspace_, first_lane), layout_, coding_, mode_);
  part.lanes_ = lanes;
  return part;
}

Value Slots::in_region(std::size_t region, Value index, unsigned lanes) const {
  return workspace_ + region + (builder().integer(index) * (lanes * sizeof(double)));
}

Value Slots::address(Value slot) const {
  const std::size_t seeds = extended() ? layout_.seed_mantissas : layout_.plain_seeds;
  return in_region(mode_.shared_seeds ? seeds : layout_.slots, slot, stride_);
}

Value Slots::exponent_address(Value slot) const {
  return in_region(mode_.shared_seeds ? layout_.seed_exponents : layout_.exponents, slot, stride_);
}

Value Slots::term_address(Value term) const {
  return mode_.per_row ? in_region(layout_.row_terms, term, lanes())
                       : in_region(layout_.shared_terms, term, 1);
}

Value Slots::get(Value slot) const {
  return load(ir::reals(lanes()), address(slot));
}

void Slots::set(Value slot, Value value) const {
  store(address(slot), constant(value));
}

void Slots::clear(Value first, Value count) const {
  builder().repeat(first, first + count, 1, [&](Value slot) { set(slot, 0); });
}

Value Slots::term(Value term) const {
  return constant(load(ir::reals(mode_.per_row ? lanes() : 1), term_address(term)));
}

Ratio Slots::ratio(Value slot) const {
  if (!extended()) return {get(slot)};
  return {get(slot), load(ir::reals(lanes()), exponent_address(slot))};
}

void Slots::copy_ratio(Value slot, const Ratio& value) const {
  set(slot, value.mantissa);
  if (extended()) store(exponent_address(slot), constant(value.exponent.value_or(0)));
}

void Slots::set_ratio(Value slot, const Ratio& value) {
  guard(value);
  if (!value.exponent) return copy_ratio(slot, value);
  const Extended normal = normalised({value.mantissa, *value.exponent});
  copy_ratio(slot, {normal.mantissa, normal.exponent});
}

void Slots::guard(const Ratio& ratio) {
  if (extended()) return;
  if (!guard_) guard_ = builder().accumulator(ir::ints(lanes()), 0);
  guard_->set(guard_->get() | (bits_of(ratio.mantissa) - kLeastRatioBits));
}

void Slots::multiply_z(const Ratio& factor) {
  if (factor.exponent) add_to_log_z(*factor.exponent * std::numbers::ln2);
  if (!product_) {
    product_ = {builder().accumulator(ir::reals(lanes()), 1), builder().accumulator(ir::ints(lanes()), 0),
                builder().accumulator(ir::kInt, 0)};
  }
  const Value product = product_->mantissa.get() * factor.mantissa;
  product_->mantissa.set(mantissa_of(product));
  product_->exponent.set(product_->exponent.get() + biased_exponent_of(product));
  product_->factors.set(product_->factors.get() + 1);
}

void Slots::add_to_log_z(Value term) {
  if (!energy_) energy_ = builder().accumulator(ir::reals(lanes()), 0);
  energy_->set(energy_->get() + term);
}

void Slots::flush() const {
  if (guard_) set(kGuardSlot, real_from_bits(bits_of(get(kGuardSlot)) | guard_->get()));
  if (energy_) {
    const Precise sum = add({get(kEnergySlot), get(kEnergyErrorSlot)}, energy_->get());
    set(kEnergySlot, sum.high);
    set(kEnergyErrorSlot, sum.low);
  }
  if (product_) {
    const Value product = get(kMantissaSlot) * product_->mantissa.get();
    const Value exponent = product_->exponent.get() + biased_exponent_of(product) -
                           ((product_->factors.get() + 1) * kExponentBias);
    set(kMantissaSlot, mantissa_of(product));
    set(kExponentSlot, real_from_bits(bits_of(get(kExponentSlot)) + exponent));
  }
}

void Slots::set_constants() const {
  for (const auto& [slot, number] : {std::pair{kZeroSlot, 0}, {kOneSlot, 1}, {kMinusOneSlot, -1}})
    set(slot, number);
}

void Slots::restart() const {
  for (const Slot slot : {kGuardSlot, kExponentSlot, kEnergySlot, kEnergyErrorSlot}) set(slot, 0);
  set(kMantissaSlot, 1);
}

Value Slots::guard_failed() const {
  return any((bits_of(get(kGuardSlot)) >> kGuardShift) != 0);
}

Value Slots::log_z() const {
  const Value exponent = convert(bits_of(get(kExponentSlot)), ir::Type::Kind::Real);
  return (get(kEnergySlot) + log(Extended{get(kMantissaSlot), exponent})) + get(kEnergyErrorSlot);
}

}  // namespace bmc::codegen
