#include "compiler/codegen/ops/parameters.hpp"

namespace bmc::codegen {

Parameters::Parameters(ir::Builder& builder, const lower::Terms& terms)
    : builder_(builder),
      terms_(terms),
      own_groups_(builder.data("terms.own_groups", terms.own_groups)),
      own_singles_(builder.data("terms.own_singles", terms.own_singles)),
      first_tied_(builder.data("terms.first_tied", terms.first_tied)),
      tied_(builder.data("terms.tied", terms.tied)),
      tied_coefficients_(builder.data("terms.tied_coefficients", terms.tied_coefficients)),
      fixed_(builder.data("terms.fixed", terms.fixed)),
      fixed_values_(builder.data("terms.fixed_values", terms.fixed_values)) {}

void Parameters::for_own_terms(
    unsigned lanes, const std::function<void(Value term, Value parameter, unsigned count)>& visit) const {
  builder_.repeat(0, terms_.own_groups.size(), 2, [&](Value group) {
    const Value term = table_entry(own_groups_, group);
    const Value parameter = table_entry(own_groups_, group + 1);
    builder_.repeat(0, lower::kGroupTerms, lanes, [&](Value at) { visit(term + at, parameter + at, lanes); });
  });
  builder_.repeat(0, terms_.own_singles.size(), 2, [&](Value single) {
    visit(table_entry(own_singles_, single), table_entry(own_singles_, single + 1), 1);
  });
}

void Parameters::for_uses(Value parameter,
                          const std::function<void(Value term, Value coefficient)>& visit) const {
  builder_.repeat(
      table_entry(first_tied_, parameter), table_entry(first_tied_, parameter + 1), 1,
      [&](Value use) { visit(table_entry(tied_, use), load(ir::kReal, element(tied_coefficients_, use))); });
}

Value Parameters::load_terms(const Slots& slots, const Starts& starts, Value temperature,
                             unsigned vector_lanes) const {
  const ir::Type one_term = ir::reals(starts.size());
  const ir::Variable size = builder_.variable(builder_.constant(one_term, 0));
  const Value beta = 1 / temperature;
  // For shared parameters, a vector holds consecutive terms.
  const auto set = [&](Value first, const std::vector<Value>& weights) {
    std::vector<Value> sizes;
    for (const Value& weight : weights) {
      store(slots.term_address(first + sizes.size()), weight * beta);
      sizes.push_back(abs(weight * beta));
    }
    size.set(size.get() + sum_of_lanes(sum_of(sizes), one_term.lanes));
  };
  for_own_terms(vector_lanes, [&](Value term, Value parameter, unsigned count) {
    set(term, starts.size() > 1 ? load_columns(starts, parameter, count)
                                : std::vector{load(ir::reals(count), element(starts[0], parameter))});
  });
  builder_.repeat(terms_.first_tied.size() - 1, [&](Value parameter) {
    const Value value = load_columns(starts, parameter, 1)[0];
    for_uses(parameter, [&](Value term, Value coefficient) { set(term, {value * coefficient}); });
  });
  builder_.repeat(terms_.fixed.size(), [&](Value index) {
    set(table_entry(fixed_, index),
        {builder_.constant(one_term, load(ir::kReal, element(fixed_values_, index)))});
  });
  store(slots.term_address(terms_.zero()), builder_.constant(one_term, 0));
  store(slots.term_address(terms_.one()), builder_.constant(one_term, 1));
  return size.get();
}

Value Parameters::add_gradient(const Starts& starts, unsigned vector_lanes, Value is_first,
                               const Derivatives& derivatives) const {
  // Zero times a number is NaN if that is infinite or NaN.
  const ir::Variable poison = builder_.variable(builder_.constant(ir::reals(vector_lanes), 0));
  const auto add = [&](Value parameter, const std::vector<Value>& amounts) {
    const Value stored = add_to_columns(starts, parameter, amounts, is_first);
    poison.set(multiply_add(stored, 0, poison.get()));
  };
  for_own_terms(vector_lanes, [&](Value term, Value parameter, unsigned count) {
    add(parameter, derivatives.by_terms(term, count));
  });
  builder_.repeat(terms_.first_tied.size() - 1, [&](Value parameter) {
    const ir::Variable sum = builder_.variable(derivatives.slots().constant(0));
    for_uses(parameter, [&](Value term, Value coefficient) {
      const Value derivative = derivatives.by_terms(term, 1)[0];
      sum.set(multiply_add(derivative, coefficient, sum.get()));
    });
    add(parameter, {sum.get()});
  });
  return any(poison.get() != 0);
}

}  // namespace bmc::codegen
