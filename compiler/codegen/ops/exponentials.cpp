// All of a kernel's exponentials are taken here, over consecutive slots and several vectors at a time. One
// alone is a chain of dependent operations, which would leave the multipliers mostly idle.
#include <fmt/core.h>

#include "compiler/codegen/abi/call.hpp"
#include "compiler/codegen/ops/fetch_ahead.hpp"
#include "compiler/codegen/ops/operations.hpp"

namespace bmc::codegen {
namespace {

constexpr unsigned kVectorsAtOnce = 4;

}  // namespace

// double exponentials(double* numbers, double* exponents, count, workspace) works in place, spoils up to
// kExponentialOverrun more numbers, and returns the largest magnitude that a plain one had.
ir::Function define_exponentials(const Kernel& kernel, const Layout& layout, const Slots& slots,
                                 unsigned vector_lanes) {
  ir::Builder& builder = slots.builder();
  const Domain domain = slots.mode().domain;
  const ir::Type batch = ir::reals(kVectorsAtOnce * vector_lanes);
  const std::string name = fmt::format("exponentials{}{}{}", vector_lanes, layout.lanes == 1 ? ".row" : "",
                                       domain == Domain::Plain ? "" : ".extended");
  return builder.define_once(
      {name, ir::kReal, {ir::kPointer, ir::kPointer, ir::kInt, ir::kPointer}}, [&](const auto& arguments) {
        const ir::Variable largest = builder.variable(builder.constant(ir::reals(vector_lanes), 0));
        builder.when((arguments[2] & (batch.lanes - 1)) != 0,
                     [&] { store(element(arguments[0], arguments[2]), builder.constant(batch, 0)); });
        const FetchAhead ahead(kernel, arguments[3], layout, domain == Domain::Plain);
        builder.repeat(0, arguments[2], batch.lanes, [&](Value index) {
          ahead.fetch();
          const Value logs = load(batch, element(arguments[0], index));
          if (domain == Domain::Plain) {
            largest.set(max(largest.get(), largest_of_lanes(abs(logs), vector_lanes)));
            return store(element(arguments[0], index), exp(logs));
          }
          const Extended powers = extended_exp(logs);
          store(element(arguments[0], index), powers.mantissa);
          store(element(arguments[1], index), powers.exponent);
        });
        ahead.finish();
        builder.leave(largest_of_lanes(largest.get()));
      });
}

void emit_start(Slots& slots, const Operands& operands, ir::Function exponentials) {
  ir::Builder& builder = slots.builder();
  const Value clamped_end = operands[0] + operands[1];
  const Value seeded_end = clamped_end + operands[2];
  const Value end = seeded_end + operands[3];
  // Shared seeds leave the fields that depend on the row as logarithms.
  const Value first = slots.mode().shared_seeds ? clamped_end : operands[0];
  const Value last = slots.shares_seeds() ? clamped_end : seeded_end;
  const Value largest = builder.call(exponentials, {slots.address(first), slots.exponent_address(first),
                                                    (last - first) * slots.lanes(), slots.workspace()});
  slots.guard({slots.constant(select(largest <= kLargestPlainLog, builder.constant(ir::kReal, 1), 0))});
  builder.repeat(last, end, 1, [&](Value slot) {
    slots.copy_ratio(slot,
                     slots.shares_seeds() ? slots.shared_seeds().ratio(slot) : Ratio{slots.constant(1)});
  });
}

}  // namespace bmc::codegen
