#include <map>

#include "compiler/codegen/ops/operations.hpp"
#include "runtime/rules/differentiate.hpp"

namespace bmc::codegen {
namespace {

using formula::NodeId;
using formula::Operation;
using lower::Opcode;

// Emits the nodes of a formula as they are asked for, each once.
class Evaluator {
 public:
  // Where `clamp` is given and is not NaN, the unit keeps that value and is not summed out.
  Evaluator(Frame& frame, const formula::Formula& formula, std::vector<Value> inputs,
            std::optional<Value> clamp = {})
      : frame_(frame), formula_(formula), inputs_(std::move(inputs)), clamp_(clamp) {}

  Value operator()(NodeId id) {
    if (const auto known = values_.find(id); known != values_.end()) return known->second;
    return values_[id] = emit(formula_[id]);
  }

  std::vector<Value> operator()(const std::vector<NodeId>& ids) {
    std::vector<Value> values;
    values.reserve(ids.size());
    for (const NodeId id : ids) values.push_back((*this)(id));
    return values;
  }

 private:
  // The less likely state of a unit.
  struct LesserState {
    Value odds;
    Value log_mass;  // log(1 + odds)
  };

  Value emit(const formula::Node& node) {
    if (node.operation == Operation::Constant) return frame_.constant(node.constant);
    if (node.operation == Operation::Input) return inputs_.at(node.left);
    if (node.operation == Operation::Add || node.operation == Operation::Subtract) return sum(node);
    const Value a = (*this)(node.left);
    switch (node.operation) {
      case Operation::Multiply: return a * (*this)(node.right);
      case Operation::SquareRoot: return sqrt(a);
      case Operation::Reciprocal: return reciprocal(a);
      case Operation::LogSum: return log_sum(a, node.left);
      case Operation::Mean: return unless_clamped(mean(a, node.left));
      case Operation::Mass: return mass(a);
      default: return unless_clamped(mean_from_odds(a, (*this)(node.right)));
    }
  }

  // Fuses a product that nothing has needed yet.
  Value sum(const formula::Node& node) {
    const auto with_sign = [&](Value value) { return node.operation == Operation::Add ? value : -value; };
    const auto is_new_product = [&](NodeId id) {
      return formula_[id].operation == Operation::Multiply && !values_.contains(id);
    };
    if (is_new_product(node.right)) {
      const Value rest = (*this)(node.left);
      const Value factor = with_sign((*this)(formula_[node.right].left));
      return multiply_add(factor, (*this)(formula_[node.right].right), rest);
    }
    const Value right = with_sign((*this)(node.right));
    if (!is_new_product(node.left)) return (*this)(node.left) + right;
    const Value factor = (*this)(formula_[node.left].left);
    return multiply_add(factor, (*this)(formula_[node.left].right), right);
  }

  // The fields of all states go through exp and log together, unless AVX-512's tables keep those chains
  // short.
  const LesserState& lesser_state(Value field, NodeId id) {
    if (lesser_states_.contains(id)) return lesser_states_.at(id);
    const std::vector<NodeId> ids = has_vector_tables(field) ? std::vector{id} : summed_fields();
    const Value sizes = abs(side_by_side((*this)(ids)));
    const Value odds = exp_of_minus(frame_.bipolar() ? sizes * 2 : sizes);
    const Value logs = log1p(odds);
    for (std::size_t index = 0; index < ids.size(); ++index)
      lesser_states_[ids[index]] = {part_of(odds, index, ids.size()), part_of(logs, index, ids.size())};
    return lesser_states_.at(id);
  }

  [[nodiscard]] std::vector<NodeId> summed_fields() const {
    std::vector<NodeId> ids;
    for (NodeId id = 0; id < formula_.size(); ++id) {
      if (formula_[id].operation == Operation::LogSum) ids.push_back(formula_[id].left);
    }
    return ids;
  }

  Value log_sum(Value field, NodeId id) {
    const Value summed = (frame_.bipolar() ? abs(field) : max(field, 0)) + lesser_state(field, id).log_mass;
    return clamp_ ? select(is_nan(*clamp_), summed, *clamp_ * field) : summed;
  }

  // Means come out as the tape holds them.
  Value mean(Value field, NodeId id) {
    const Value odds = lesser_state(field, id).odds;
    return select(frame_.bipolar() ? field > 0 : field < 0, odds, 1) / (1 + odds);
  }

  [[nodiscard]] Value mass(Value odds) const {
    return clamp_ ? select(is_nan(*clamp_), odds + 1, select(*clamp_ == 1, odds, 1)) : odds + 1;
  }

  Value reciprocal(Value masses) {
    if (clamp_) frame_.guard(masses);  // a clamped mass can be far below 1
    return 1 / masses;
  }

  [[nodiscard]] Value mean_from_odds(Value odds, Value inverse_mass) const {
    return frame_.bipolar() ? inverse_mass : odds * inverse_mass;
  }

  [[nodiscard]] Value unless_clamped(Value mean) const {
    if (!clamp_) return mean;
    return select(is_nan(*clamp_), mean, frame_.bipolar() ? multiply_add(*clamp_, -0.5, 0.5) : *clamp_);
  }

  Frame& frame_;
  const formula::Formula& formula_;
  std::vector<Value> inputs_;
  std::optional<Value> clamp_;
  std::map<NodeId, Value> values_;
  std::map<NodeId, LesserState> lesser_states_;
};

std::vector<Value> couplings(const Frame& frame, Value first, unsigned count) {
  std::vector<Value> values;
  values.reserve(count);
  for (unsigned index = 0; index < count; ++index) values.push_back(frame.coupling(first + index));
  return values;
}

// Leaves the tape from `own` on.
void apply(Frame& frame, const formula::Rule& rule, Value own, const std::vector<Value>& inputs,
           Operands targets, std::optional<Value> clamp = {}) {
  Evaluator evaluate(frame, rule.formula, inputs, clamp);
  const std::vector<Value> gains = evaluate(rule.gains);
  if (frame.in_ratios()) {
    frame.multiply_z(gains[0]);
  } else {
    frame.add_to_log_z(gains[0]);
  }
  for (std::size_t set = 1; set < gains.size(); ++set) frame.gain(targets[set - 1], gains[set]);
  for (std::size_t state = 0; state < rule.conditional_means.size(); ++state) {
    frame.set(own + state, evaluate(rule.conditional_means[state]));
  }
}

void apply_back(Frame& frame, unsigned neighbours, Value own, unsigned first_moment, Operands targets) {
  const formula::ReverseRule rule =
      differentiate(formula::decimation_rule(frame.coding(), neighbours), frame.coding());
  std::vector<Value> inputs;
  for (unsigned state = 0; state < 1U << neighbours; ++state) inputs.push_back(frame.get(own + state));
  for (const Value& target : targets) inputs.push_back(frame.get(target));
  const std::vector<Value> moments = Evaluator(frame, rule.formula, inputs)(rule.moments);
  for (unsigned index = 0; index < moments.size(); ++index)
    frame.set(own + (first_moment + index), moments[index]);
}

}  // namespace

void emit_rule_operation(Frame& frame, lower::Shape shape, Operands operands) {
  const Value own = operands[0];
  const Operands targets = operands.subspan(1);
  if (shape.opcode == Opcode::Pairwise) {
    apply(frame,
          frame.in_ratios() ? formula::ratio_rule(shape.size)
                            : formula::decimation_rule(frame.coding(), shape.size),
          own, couplings(frame, own, shape.size + 1), targets,
          shape.masked ? std::optional(frame.get(operands.back())) : std::nullopt);
  } else if (shape.opcode == Opcode::PairwiseBack) {
    apply_back(frame, shape.size, own, 0, targets);
  } else if (shape.opcode == Opcode::StarBack) {
    apply_back(frame, 2, own, 1, targets);
    frame.set(own, 0);
  } else if (frame.in_ratios()) {
    apply(frame, formula::ratio_star_rule(), own, couplings(frame, own, 4), targets);
  } else {
    // The first neighbour stands in for the bias, so all three gains go to pairs.
    const std::array pairs{targets[2], targets[4], targets[5]};
    apply(frame, formula::decimation_rule(frame.coding(), 2), own, couplings(frame, own + 1, 3), pairs);
  }
}

}  // namespace bmc::codegen
