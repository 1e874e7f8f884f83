#include "compiler/codegen/parameters.hpp"

namespace bmc::codegen {

Parameters::Parameters(ir::Builder& builder, const lower::Terms& terms)
    : builder_(builder),
      terms_(terms),
      own_runs_(builder.data("terms.own_runs", terms.own_runs)),
      first_tied_(builder.data("terms.first_tied", terms.first_tied)),
      tied_(builder.data("terms.tied", terms.tied)),
      tied_coefficients_(builder.data("terms.tied_coefficients", terms.tied_coefficients)),
      fixed_(builder.data("terms.fixed", terms.fixed)),
      fixed_values_(builder.data("terms.fixed_values", terms.fixed_values)) {}

void Parameters::for_own_terms(unsigned lanes, const Visit& visit_many, const Visit& visit_one) const {
  builder_.repeat(0, terms_.own_runs.size(), 3, [&](Value run) {
    const Value term = table_entry(own_runs_, run);
    const Value parameter = table_entry(own_runs_, run + 1);
    const Value length = table_entry(own_runs_, run + 2);
    const Value in_vectors = length & -static_cast<std::int64_t>(lanes);
    builder_.repeat(0, in_vectors, lanes, [&](Value at) { visit_many(term + at, parameter + at); });
    builder_.repeat(in_vectors, length, 1, [&](Value at) { visit_one(term + at, parameter + at); });
  });
}

void Parameters::for_uses(Value parameter,
                          const std::function<void(Value term, Value coefficient)>& visit) const {
  builder_.repeat(
      table_entry(first_tied_, parameter), table_entry(first_tied_, parameter + 1), 1,
      [&](Value use) { visit(table_entry(tied_, use), load(ir::kReal, element(tied_coefficients_, use))); });
}

Value Parameters::load_terms(const Frame& frame, const std::vector<Value>& starts, Value temperature,
                             unsigned vector_lanes) const {
  const ir::Type vector = ir::reals(vector_lanes);
  const ir::Type one_term = ir::reals(starts.size());
  const ir::Variable vectors_size = builder_.variable(builder_.constant(vector, 0));
  const ir::Variable singles_size = builder_.variable(builder_.constant(one_term, 0));
  const Value beta = 1 / temperature;
  const auto set = [&](Value term, Value weight, const ir::Variable& size) {
    store(frame.term_address(term), weight * beta);
    size.set(size.get() + abs(weight * beta));
  };
  for_own_terms(
      vector_lanes,
      [&](Value term, Value parameter) {
        std::vector<Value> weights;
        weights.reserve(starts.size());
        for (const Value& start : starts) weights.push_back(load(vector, element(start, parameter)));
        weights = transpose(weights);
        for (std::size_t index = 0; index < weights.size(); ++index)
          set(term + index, weights[index], vectors_size);
      },
      [&](Value term, Value parameter) { set(term, gather(starts, parameter), singles_size); });
  builder_.repeat(terms_.first_tied.size() - 1, [&](Value parameter) {
    const Value value = gather(starts, parameter);
    for_uses(parameter, [&](Value term, Value coefficient) { set(term, value * coefficient, singles_size); });
  });
  builder_.repeat(terms_.fixed.size(), [&](Value index) {
    set(table_entry(fixed_, index),
        builder_.constant(one_term, load(ir::kReal, element(fixed_values_, index))), singles_size);
  });
  store(frame.term_address(terms_.zero()), builder_.constant(one_term, 0));
  store(frame.term_address(terms_.one()), builder_.constant(one_term, 1));
  return frame.constant(singles_size.get() +
                        (starts.size() > 1 ? vectors_size.get() : sum_of_lanes(vectors_size.get())));
}

Value Parameters::add_gradient(const Frame& frame, const std::vector<Value>& starts, Value temperature,
                               unsigned vector_lanes, const std::function<Value(Value term)>& moment) const {
  const bool per_row = starts.size() > 1;
  const Value weight = frame.get(lower::kRowWeightSlot) / temperature;
  // A number minus itself has no bit set, unless it is infinite or NaN.
  const ir::Variable poison = builder_.variable(builder_.constant(ir::ints(vector_lanes), 0));
  const auto add = [&](Value address, Value amount) {
    const Value sum = load(amount.type(), address) + amount;
    store(address, sum);
    poison.set(poison.get() | bits_of(sum - sum));
  };
  const auto add_one = [&](Value parameter, Value by_row) {
    const Value amounts = per_row ? by_row : sum_of_lanes(by_row);
    for (unsigned row = 0; row < starts.size(); ++row)
      add(element(starts[row], parameter), lane(amounts, row));
  };
  for_own_terms(
      vector_lanes,
      [&](Value term, Value parameter) {
        std::vector<Value> shares;
        for (unsigned index = 0; index < vector_lanes; ++index) shares.push_back(moment(term + index));
        if (frame.lanes() == 1) return add(element(starts[0], parameter), from_lanes(shares) * weight);
        for (Value& share : shares) share = share * weight;
        shares = per_row ? transpose(shares) : std::vector{sums_of_lanes(shares)};
        for (std::size_t row = 0; row < starts.size(); ++row)
          add(element(starts[row], parameter), shares[row]);
      },
      [&](Value term, Value parameter) { add_one(parameter, moment(term) * weight); });
  builder_.repeat(terms_.first_tied.size() - 1, [&](Value parameter) {
    const ir::Variable sum = builder_.variable(frame.constant(0));
    for_uses(parameter, [&](Value term, Value coefficient) {
      sum.set(multiply_add(moment(term), coefficient, sum.get()));
    });
    add_one(parameter, sum.get() * weight);
  });
  return any(poison.get() != 0);
}

}  // namespace bmc::codegen
