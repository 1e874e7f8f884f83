#include "compiler/codegen/ops/parameters.hpp"

namespace bmc::codegen {
namespace {

// Adds the products up until no more than `lanes` remain.
Value folded_product(Value a, Value b, unsigned lanes, std::optional<Value> sum = {}) {
  if (a.type().lanes <= lanes) return sum ? multiply_add(a, b, *sum) : a * b;
  sum = folded_product(halves(a).first, halves(b).first, lanes, sum);
  return folded_product(halves(a).second, halves(b).second, lanes, sum);
}

}  // namespace

Parameters::Parameters(ir::Builder& builder, const lower::Terms& terms)
    : builder_(builder),
      terms_(terms),
      own_groups_(builder.data("terms.own_groups", terms.own_groups)),
      own_groups_by_unit_(builder.data("terms.own_groups_by_unit", terms.own_groups_by_unit)),
      own_singles_(builder.data("terms.own_singles", terms.own_singles)),
      first_tied_(builder.data("terms.first_tied", terms.first_tied)),
      tied_(builder.data("terms.tied", terms.tied)),
      tied_coefficients_(builder.data("terms.tied_coefficients", terms.tied_coefficients)),
      fixed_(builder.data("terms.fixed", terms.fixed)),
      fixed_values_(builder.data("terms.fixed_values", terms.fixed_values)) {}

void Parameters::for_own_terms(Value groups, unsigned lanes, const Visit& visit_many,
                               const Visit& visit_one) const {
  builder_.repeat(0, terms_.own_groups.size(), 2, [&](Value group) {
    const Value term = table_entry(groups, group);
    const Value parameter = table_entry(groups, group + 1);
    if (lanes == lower::kGroupTerms) return visit_many(term, parameter);
    builder_.repeat(0, lower::kGroupTerms, lanes, [&](Value at) { visit_many(term + at, parameter + at); });
  });
  builder_.repeat(0, terms_.own_singles.size(), 2, [&](Value single) {
    visit_one(table_entry(own_singles_, single), table_entry(own_singles_, single + 1));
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
  const ir::Variable vectors_size =
      builder_.variable(builder_.constant(starts.size() > 1 ? one_term : vector, 0));
  const ir::Variable singles_size = builder_.variable(builder_.constant(one_term, 0));
  const Value beta = 1 / temperature;
  const auto set = [&](Value term, Value weight, const ir::Variable& size) {
    store(frame.term_address(term), weight * beta);
    size.set(size.get() + abs(weight * beta));
  };
  for_own_terms(
      own_groups_, vector_lanes,
      [&](Value term, Value parameter) {
        std::vector<Value> weights;
        weights.reserve(starts.size());
        for (const Value& start : starts) weights.push_back(load(vector, element(start, parameter)));
        if (starts.size() > 1) weights = transpose(weights);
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

Value Parameters::add_gradient(const Frame& frame, const std::vector<Value>& starts, unsigned vector_lanes,
                               Value is_first, const TermDerivatives& derivatives) const {
  const bool per_row = starts.size() > 1;
  const auto moment = [&](Value term) { return derivatives.moment(term) * derivatives.factor(term); };
  // A number minus itself has no bit set, unless it is infinite or NaN.
  const ir::Variable poison = builder_.variable(builder_.constant(ir::ints(vector_lanes), 0));
  const Value kept_bits = convert(is_first, ir::Type::Kind::Int) - 1;
  // Spare lanes repeat the last row, so its own lane goes last.
  const auto add = [&](Value parameter, const std::vector<Value>& amounts) {
    for (std::size_t row = starts.size(); row-- > 0;) {
      const Value address = element(starts[row], parameter);
      const Value before = load(amounts[row].type(), address);
      const Value sum = real_from_bits(bits_of(before) & kept_bits) + amounts[row];
      store(address, sum);
      poison.set(poison.get() | bits_of(sum - sum));
    }
  };
  const auto add_one = [&](Value parameter, Value by_row) {
    add(parameter, per_row ? transpose({by_row}) : std::vector{sum_of_lanes(by_row)});
  };
  const auto add_many = [&](Value term, Value parameter, bool same_factor) {
    std::vector<Value> shares;
    for (unsigned index = 0; index < vector_lanes; ++index) {
      const Value a = derivatives.moment(term + index);
      const Value b = derivatives.factor(same_factor ? term : term + index);
      shares.push_back(per_row ? a * b : folded_product(a, b, vector_lanes));
    }
    if (frame.lanes() == 1) return add(parameter, {from_lanes(shares)});
    add(parameter, per_row ? transpose(shares) : std::vector{sums_of_lanes(shares)});
  };
  // Going by unit reuses each slot while it is in the cache, which pays only if it is larger than a
  // derivative.
  for_own_terms(
      per_row || frame.lanes() == 1 ? own_groups_ : own_groups_by_unit_, vector_lanes,
      [&](Value term, Value parameter) {
        if (per_row) return add_many(term, parameter, false);
        builder_.when(
            derivatives.alike_factors(term) >= vector_lanes, [&] { add_many(term, parameter, true); },
            [&] { add_many(term, parameter, false); });
      },
      [&](Value term, Value parameter) { add_one(parameter, moment(term)); });
  builder_.repeat(terms_.first_tied.size() - 1, [&](Value parameter) {
    const ir::Variable sum = builder_.variable(frame.constant(0));
    for_uses(parameter, [&](Value term, Value coefficient) {
      sum.set(multiply_add(moment(term), coefficient, sum.get()));
    });
    add_one(parameter, sum.get());
  });
  return any(poison.get() != 0);
}

}  // namespace bmc::codegen
