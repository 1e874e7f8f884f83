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

// With s = 2x - 1, a field h s is 2h x - h.
void add_field(Frame& frame, Value slot, Value field) {
  if (!frame.in_ratios()) {
    frame.gain(slot, field);
  } else if (frame.bipolar()) {
    frame.gain(slot, exp(field + field));
    frame.add_to_log_z(-field);
  } else {
    frame.gain(slot, exp(field));
  }
}

// With s = 2x - 1, a weight v s s' is 4v x x' - 2v x - 2v x' + v.
void seed_edge(Frame& frame, Operands operands) {
  const Value weight = frame.term(operands[0]);
  if (!frame.in_ratios() || !frame.bipolar()) {
    frame.set_coupling(operands[1], frame.in_ratios() ? exp(weight) : weight);
    return;
  }
  const Value pull = exp(weight * -2);
  frame.set_coupling(operands[1], 1 / (pull * pull));
  frame.gain(operands[2], pull);
  frame.gain(operands[3], pull);
  frame.add_to_log_z(weight);
}

void reset(const Frame& frame, Value slot) {
  if (frame.in_ratios()) {
    frame.set(slot, 1);
  } else {
    frame.set_precise(slot, {0, 0});
  }
}

}  // namespace

void emit_term_operation(Frame& frame, lower::Shape shape, Operands operands) {
  const Value first = operands[0];
  const Operands links = operands.subspan(1);
  switch (shape.opcode) {
    case Opcode::Reset:
      frame.builder().repeat(first, operands[1], 1, [&](Value slot) { reset(frame, slot); });
      break;
    case Opcode::SeedBias: add_field(frame, operands[1], frame.term(first)); break;
    case Opcode::SeedEdge: seed_edge(frame, operands); break;
    case Opcode::Broadcast:
      for (unsigned index = 0; index < shape.size; ++index)
        frame.set(first + index, frame.shared_seed(first + index));
      break;
    case Opcode::Dot: frame.set(first, dot(frame, links)); break;
    case Opcode::Clamp: add_field(frame, first, dot(frame, links)); break;
    default: frame.add_to_log_z(frame.get(first) * dot(frame, links));
  }
}

}  // namespace bmc::codegen
