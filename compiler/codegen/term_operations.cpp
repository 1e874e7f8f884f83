#include "compiler/codegen/operations.hpp"

namespace bmc::codegen {
namespace {

using lower::Opcode;

// Two chains of multiply-adds, to halve both the latency and the rounding error.
Value dot(const Frame& frame, Operands links) {
  std::vector<Value> chains;
  for (std::size_t index = 0; index < links.size() / 2; ++index) {
    const Value weight = frame.term(links[2 * index]);
    const Value value = frame.get(links[(2 * index) + 1]);
    if (index % 4 == 0) {
      chains.push_back(weight * value);
    } else {
      chains.back() = multiply_add(weight, value, chains.back());
    }
  }
  return sum_of(chains);
}

// What a SeedBias, SeedEdge or Clamp adds to its slot, in the log domain.
Value amount_of(const Frame& frame, Opcode opcode, Operands operands) {
  return opcode == Opcode::Clamp ? dot(frame, operands.subspan(1)) : frame.term(operands[0]);
}

Value slot_of(Opcode opcode, Operands operands) {
  return operands[opcode == Opcode::Clamp ? 0 : 1];
}

void reset(const Frame& frame, Value slot) {
  if (frame.in_ratios()) {
    frame.set(slot, 1);
  } else {
    frame.set_precise(slot, {0, 0});
  }
}

}  // namespace

bool takes_exponential(lower::Shape shape) {
  return shape.opcode == Opcode::SeedBias || shape.opcode == Opcode::SeedEdge ||
         shape.opcode == Opcode::Clamp;
}

// With s = 2x - 1, a field h s is 2h x - h, and a weight v s s' is 4v x x' - 2v x - 2v x' + v.
void emit_exponentials(Frame& frame, lower::Shape shape, std::span<const std::vector<Value>> batch) {
  const bool is_edge = shape.opcode == Opcode::SeedEdge;
  std::vector<Value> parts;
  for (const Operands operands : batch) parts.push_back(amount_of(frame, shape.opcode, operands));
  const Value amounts = from_lanes(parts);
  const Value doubled = amounts + amounts;
  const Value factors = exp(!frame.bipolar() ? amounts : (is_edge ? -doubled : doubled));
  const Value weights = frame.bipolar() && is_edge ? 1 / (factors * factors) : factors;
  const Value total = batch.size() == 1 ? amounts : sum_of_lanes(amounts);
  if (frame.bipolar()) frame.add_to_log_z(is_edge ? total : -total);

  for (unsigned index = 0; index < batch.size(); ++index) {
    const auto own = [&](Value all) { return batch.size() == 1 ? all : lane(all, index); };
    const Operands operands = batch[index];
    if (is_edge) frame.set_coupling(operands[1], own(weights));
    if (!is_edge) frame.gain(slot_of(shape.opcode, operands), own(factors));
    if (!is_edge || !frame.bipolar()) continue;
    for (const Value& end : operands.subspan(2)) frame.gain(end, own(factors));
  }
}

void emit_term_operation(Frame& frame, lower::Shape shape, Operands operands) {
  if (takes_exponential(shape) && frame.in_ratios()) {
    const std::vector<Value> alone(operands.begin(), operands.end());
    return emit_exponentials(frame, shape, {&alone, 1});
  }
  const Value first = operands[0];
  const Operands links = operands.subspan(1);
  switch (shape.opcode) {
    case Opcode::Reset:
      frame.builder().repeat(first, operands[1], 1, [&](Value slot) { reset(frame, slot); });
      break;
    case Opcode::SeedEdge: frame.set_coupling(operands[1], frame.term(first)); break;
    case Opcode::SeedBias:
    case Opcode::Clamp:
      frame.gain(slot_of(shape.opcode, operands), amount_of(frame, shape.opcode, operands));
      break;
    case Opcode::Broadcast:
      for (unsigned index = 0; index < shape.size; ++index)
        frame.set(first + index, frame.shared_seed(first + index));
      break;
    case Opcode::Dot: frame.set(first, dot(frame, links)); break;
    default: frame.add_to_log_z(frame.get(first) * dot(frame, links));
  }
}

}  // namespace bmc::codegen
