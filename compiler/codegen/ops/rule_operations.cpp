#include <map>

#include "compiler/codegen/ops/operations.hpp"
#include "runtime/rules/differentiate.hpp"

namespace bmc::codegen {
namespace {

using formula::NodeId;
using formula::Operation;
using lower::Opcode;

// Emits the nodes of a ratio rule or a reverse rule as they are asked for, each once. Only plain numbers are
// added or subtracted.
class FormulaEmitter {
 public:
  // Where `clamp` is given and is not NaN, the unit keeps that value and is not summed out.
  FormulaEmitter(Slots& slots, const formula::Formula& formula, std::vector<Ratio> inputs,
                 std::optional<Value> clamp = {})
      : slots_(slots), formula_(formula), inputs_(std::move(inputs)), clamp_(clamp) {}

  Ratio operator()(NodeId id) {
    if (const auto known = values_.find(id); known != values_.end()) return known->second;
    return values_[id] = emit(formula_[id]);
  }

  std::vector<Ratio> operator()(const std::vector<NodeId>& ids) {
    std::vector<Ratio> values;
    values.reserve(ids.size());
    for (const NodeId id : ids) values.push_back((*this)(id));
    return values;
  }

 private:
  Value plain(NodeId id) { return (*this)(id).mantissa; }

  Ratio emit(const formula::Node& node) {
    if (node.operation == Operation::Constant) return {slots_.constant(node.constant)};
    if (node.operation == Operation::Input) return inputs_.at(node.left);
    if (node.operation == Operation::Add || node.operation == Operation::Subtract) return {sum(node)};
    if (node.operation == Operation::Mass && !slots_.extended() && !clamp_ && is_new_product(node.left))
      return {fused(node.left, 1)};
    const Ratio a = (*this)(node.left);
    switch (node.operation) {
      case Operation::Multiply: return a * (*this)(node.right);
      case Operation::SquareRoot: return sqrt(a);
      case Operation::Reciprocal:
        if (clamp_) slots_.guard(a);  // a clamped mass can be far below 1
        return reciprocal(a);
      case Operation::Mass: return mass(a);
      default: return {tape_entry(a, plain(node.right))};
    }
  }

  // A product that nothing has needed yet can be fused with a sum.
  [[nodiscard]] bool is_new_product(NodeId id) const {
    return formula_[id].operation == Operation::Multiply && !values_.contains(id);
  }

  Value fused(NodeId product, Value rest, bool negated = false) {
    const Value factor = plain(formula_[product].left);
    return multiply_add(negated ? -factor : factor, plain(formula_[product].right), rest);
  }

  Value sum(const formula::Node& node) {
    const bool subtracts = node.operation == Operation::Subtract;
    if (is_new_product(node.right)) return fused(node.right, plain(node.left), subtracts);
    const Value right = subtracts ? -plain(node.right) : plain(node.right);
    return is_new_product(node.left) ? fused(node.left, right) : plain(node.left) + right;
  }

  [[nodiscard]] Ratio mass(const Ratio& odds) const {
    const Ratio one{slots_.constant(1)};
    const Ratio both = add(odds, one).total;
    return clamp_ ? select(is_nan(*clamp_), both, select(*clamp_ == 1, odds, one)) : both;
  }

  // The chance of off for a +-1 unit, and of on for a 0/1 unit.
  [[nodiscard]] Value tape_entry(const Ratio& odds, Value inverse_mass) const {
    const RatioSum states = add(odds, {slots_.constant(1)});
    const Value chance = (slots_.bipolar() ? states.second : states.first) * inverse_mass;
    if (!clamp_) return chance;
    return select(is_nan(*clamp_), chance, slots_.bipolar() ? multiply_add(*clamp_, -0.5, 0.5) : *clamp_);
  }

  Slots& slots_;
  const formula::Formula& formula_;
  std::vector<Ratio> inputs_;
  std::optional<Value> clamp_;
  std::map<NodeId, Ratio> values_;
};

}  // namespace

void emit_rule(Slots& slots, lower::Shape shape, std::span<const Value> places) {
  const formula::Rule rule =
      shape.opcode == Opcode::Star ? formula::ratio_star_rule() : formula::ratio_rule(shape.size);
  const std::size_t states = rule.conditional_means.size();
  std::vector<Ratio> couplings;
  for (unsigned index = 0; index <= shape.size; ++index) couplings.push_back(slots.ratio(places[index]));
  FormulaEmitter emit(slots, rule.formula, couplings,
                      shape.masked ? std::optional(slots.get(places.back())) : std::nullopt);
  slots.multiply_z(emit(rule.gains[0]));
  const std::vector<Ratio> gains = emit(rule.gains);
  for (std::size_t state = 0; state < states; ++state)
    slots.set(places[state], emit(rule.conditional_means[state]).mantissa);
  for (std::size_t set = 1; set < gains.size(); ++set) slots.gain(places[states + set - 1], gains[set]);
}

void emit_rule_back(Slots& slots, lower::Shape shape, std::span<const Value> places) {
  // A star's first neighbour stands in for the bias, so it is a step of two whose targets are all pairs.
  const bool star = shape.opcode == Opcode::Star;
  const formula::ReverseRule rule =
      differentiate(formula::decimation_rule(slots.coding(), star ? 2 : shape.size), slots.coding());
  std::vector<Value> read(places.begin(), places.end());
  if (star) read = {places[0], places[1], places[2], places[3], places[6], places[8], places[9]};
  std::vector<Ratio> inputs;
  inputs.reserve(read.size());
  for (const Value& place : read) inputs.push_back({slots.get(place)});
  const std::vector<Ratio> moments = FormulaEmitter(slots, rule.formula, inputs)(rule.moments);
  if (star) slots.set(places[0], 0);
  for (std::size_t index = 0; index < moments.size(); ++index)
    slots.set(places[index + (star ? 1 : 0)], moments[index].mantissa);
}

}  // namespace bmc::codegen
