#include "compiler/codegen/ops/frame.hpp"

#include <bit>

namespace bmc::codegen {
namespace {

using namespace lower;

// Ratios stay in [2^-260, 2^252). A step multiplies up to four of them, which then stays finite, and its
// reciprocal normal. The range has 2^9 binades, so the test is whether the bits of a ratio exceed those of
// the least by less than 2^61. That also catches zero, infinity and NaN.
constexpr auto kLeastRatioBits = std::bit_cast<std::int64_t>(0x1p-260);
constexpr int kGuardShift = 61;

}  // namespace

Frame::Frame(Value workspace, const Layout& layout, Coding coding, Mode mode)
    : workspace_(workspace), layout_(layout), coding_(coding), mode_(mode) {}

Value Frame::address(std::size_t region, Value index, unsigned lanes) const {
  return workspace_ + region + (builder().integer(index) * (lanes * sizeof(double)));
}

Value Frame::slot_address(Value slot) const {
  return address(mode_.shared_seeds ? layout_.shared_seeds : layout_.slots, slot, lanes());
}

Value Frame::term_address(Value term) const {
  return mode_.per_row ? address(layout_.row_terms, term, lanes()) : address(layout_.shared_terms, term, 1);
}

Value Frame::weighted_address(Value slot) const {
  return address(layout_.weighted_clamps, slot, lanes());
}

Value Frame::get(Value slot) const {
  return load(ir::reals(lanes()), slot_address(slot));
}

void Frame::set(Value slot, Value value) const {
  store(slot_address(slot), constant(value));
}

Precise Frame::get_precise(Value slot) const {
  return {get(slot), load(ir::reals(lanes()), address(layout_.slot_errors, slot, lanes()))};
}

void Frame::set_precise(Value slot, Precise value) const {
  set(slot, value.high);
  store(address(layout_.slot_errors, slot, lanes()), constant(value.low));
}

Value Frame::term(Value term) const {
  return constant(load(ir::reals(mode_.per_row ? lanes() : 1), term_address(term)));
}

Value Frame::shared_seed(Value slot) const {
  return constant(load(ir::kReal, address(layout_.shared_seeds, slot, 1)));
}

Value Frame::coupling(Value slot) const {
  if (in_ratios()) return get(slot);
  const Precise value = get_precise(slot);
  return value.high + value.low;
}

void Frame::set_coupling(Value slot, Value value) {
  if (in_ratios()) {
    guard(value);
    set(slot, value);
  } else {
    set_precise(slot, {value, 0});
  }
}

void Frame::gain(Value slot, Value amount) {
  if (in_ratios()) {
    set_coupling(slot, get(slot) * amount);
  } else {
    set_precise(slot, add(get_precise(slot), amount));
  }
}

void Frame::guard(Value ratio) {
  if (!guard_) guard_ = builder().accumulator(ir::ints(lanes()), 0);
  guard_->set(guard_->get() | (bits_of(ratio) - kLeastRatioBits));
}

void Frame::multiply_z(Value factor) {
  if (!product_) {
    product_ = {builder().accumulator(ir::reals(lanes()), 1), builder().accumulator(ir::ints(lanes()), 0),
                builder().accumulator(ir::kInt, 0)};
  }
  const Value product = product_->mantissa.get() * factor;
  product_->mantissa.set(mantissa_of(product));
  product_->exponent.set(product_->exponent.get() + biased_exponent_of(product));
  product_->factors.set(product_->factors.get() + 1);
}

void Frame::add_to_log_z(Value term) {
  if (!energy_) energy_ = builder().accumulator(ir::reals(lanes()), 0);
  energy_->set(energy_->get() + term);
}

void Frame::flush() const {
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

void Frame::restart(bool from_shared_seeds) const {
  for (const Slot slot : {kGuardSlot, kEnergySlot, kEnergyErrorSlot})
    set(slot, from_shared_seeds ? shared_seed(slot) : 0);
  set(kMantissaSlot, 1);
  set(kExponentSlot, 0);
}

Value Frame::guard_failed() const {
  return any((bits_of(get(kGuardSlot)) >> kGuardShift) != 0);
}

Value Frame::log_z() const {
  const Value exponent = convert(bits_of(get(kExponentSlot)), ir::Type::Kind::Real);
  return (get(kEnergySlot) + log(Extended{get(kMantissaSlot), exponent})) + get(kEnergyErrorSlot);
}

}  // namespace bmc::codegen
