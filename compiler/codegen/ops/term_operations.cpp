#include "compiler/codegen/ops/operations.hpp"

namespace bmc::codegen {
namespace {

using lower::Opcode;

// Short chains of multiply-adds, to cut both the latency and the rounding error.
Value dot(const Frame& frame, Operands links, std::optional<Value> start = {}) {
  std::vector<Value> chains;
  if (start) chains.push_back(*start);
  for (std::size_t index = 0; index < links.size() / 2; ++index) {
    const Value weight = frame.term(links[2 * index]);
    const Value value = frame.get(links[(2 * index) + 1]);
    if (chains.size() <= index / 4) {
      chains.push_back(weight * value);
    } else {
      chains.back() = multiply_add(weight, value, chains.back());
    }
  }
  return sum_of(chains);
}

// The term of H that a SeedField or SeedEdge starts its slot from.
Value seed_of(const Frame& frame, Opcode opcode, Operands operands) {
  if (opcode == Opcode::SeedEdge) return frame.term(operands[0]);
  return dot(frame, frame.mode().shared_seeds ? Operands() : operands.subspan(2), frame.term(operands[1]));
}

void clamp(Frame& frame, lower::Shape shape, Value own, Operands links) {
  const Value field = dot(frame, links);
  if (frame.bipolar()) frame.add_to_log_z(-field);
  frame.set_coupling(own, frame.shared_seed(own) * exp(frame.bipolar() ? field + field : field));
  for (unsigned arm = 1; arm <= shape.arms; ++arm) frame.set(own + arm, frame.shared_seed(own + arm));
}

}  // namespace

bool takes_exponential(lower::Shape shape) {
  return shape.opcode == Opcode::SeedField || shape.opcode == Opcode::SeedEdge;
}

// With s = 2x - 1, a field h s is 2h x - h, and a weight v s s' is 4v x x' - 2v x - 2v x' + v.
void emit_exponentials(Frame& frame, lower::Shape shape, std::span<const std::vector<Value>> batch) {
  const bool is_edge = shape.opcode == Opcode::SeedEdge;
  std::vector<Value> parts;
  for (const Operands operands : batch) parts.push_back(seed_of(frame, shape.opcode, operands));
  const Value amounts = from_lanes(parts);
  const Value doubled = amounts + amounts;
  const Value factors = exp(!frame.bipolar() ? amounts : (is_edge ? -doubled : doubled));
  const Value weights = frame.bipolar() && is_edge ? 1 / (factors * factors) : factors;
  const Value total = batch.size() == 1 ? amounts : sum_of_lanes(amounts);
  if (frame.bipolar()) frame.add_to_log_z(is_edge ? total : -total);

  for (unsigned index = 0; index < batch.size(); ++index) {
    const auto own = [&](Value all) { return part_of(all, index, batch.size()); };
    const Operands operands = batch[index];
    frame.set_coupling(operands[is_edge ? 1 : 0], own(weights));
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
    case Opcode::Reset: frame.set_coupling(first, frame.constant(frame.in_ratios() ? 1 : 0)); break;
    case Opcode::SeedEdge: frame.set_coupling(operands[1], seed_of(frame, shape.opcode, operands)); break;
    case Opcode::SeedField: frame.set_coupling(first, seed_of(frame, shape.opcode, operands)); break;
    case Opcode::Clamp: clamp(frame, shape, first, links); break;
    case Opcode::Broadcast:
      for (unsigned index = 0; index < shape.size; ++index)
        frame.set(first + index, frame.shared_seed(first + index));
      break;
    case Opcode::Dot: frame.set(first, dot(frame, links)); break;
    default: frame.add_to_log_z(frame.get(first) * dot(frame, links));
  }
}

}  // namespace bmc::codegen
