#include "compiler/codegen/parameters.hpp"

namespace bmc::codegen {
namespace {

// Even every term of the largest network, each this big and tied to one parameter, has a finite sum.
constexpr double kLargestDerivative = 2e300;

}  // namespace

Parameters::Parameters(ir::Builder& builder, const lower::Terms& terms)
    : builder_(builder),
      terms_(terms),
      own_runs_(builder.data("terms.own_runs", terms.own_runs)),
      tied_(builder.data("terms.tied", terms.tied)),
      tied_coefficients_(builder.data("terms.tied_coefficients", terms.tied_coefficients)),
      fixed_(builder.data("terms.fixed", terms.fixed)),
      fixed_values_(builder.data("terms.fixed_values", terms.fixed_values)) {}

void Parameters::for_trainable_terms(unsigned lanes, const Visit& visit_many, const Visit& visit_one) const {
  builder_.repeat(0, terms_.own_runs.size(), 3, [&](Value run) {
    const Value term = table_entry(own_runs_, run);
    const Value parameter = table_entry(own_runs_, run + 1);
    const Value length = table_entry(own_runs_, run + 2);
    const Value in_vectors = length & -static_cast<std::int64_t>(lanes);
    builder_.repeat(0, in_vectors, lanes, [&](Value at) { visit_many(term + at, parameter + at, 1); });
    builder_.repeat(in_vectors, length, 1, [&](Value at) { visit_one(term + at, parameter + at, 1); });
  });
  builder_.repeat(terms_.tied_coefficients.size(), [&](Value index) {
    visit_one(table_entry(tied_, index * 2), table_entry(tied_, (index * 2) + 1),
              load(ir::kReal, element(tied_coefficients_, index)));
  });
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
  for_trainable_terms(
      vector_lanes,
      [&](Value term, Value parameter, Value /*coefficient*/) {
        std::vector<Value> weights;
        weights.reserve(starts.size());
        for (const Value& start : starts) weights.push_back(load(vector, element(start, parameter)));
        weights = transpose(weights);
        for (std::size_t index = 0; index < weights.size(); ++index)
          set(term + index, weights[index], vectors_size);
      },
      [&](Value term, Value parameter, Value coefficient) {
        set(term, gather(starts, parameter) * coefficient, singles_size);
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
                               unsigned vector_lanes) const {
  const bool per_row = starts.size() > 1;
  const ir::Variable overflowed = builder_.variable(builder_.constant(ir::reals(vector_lanes), 0) != 0);
  const auto tally = [&](Value term) { return load(ir::reals(frame.lanes()), frame.tally_address(term)); };
  const Value beta = 1 / temperature;
  const auto derivative = [&](Value by_term) {
    overflowed.set(overflowed.get() | !(abs(by_term * beta) < kLargestDerivative));
    return by_term * beta;
  };
  for_trainable_terms(
      vector_lanes,
      [&](Value term, Value parameter, Value /*coefficient*/) {
        if (frame.lanes() == 1)
          return add_to(element(starts[0], parameter),
                        derivative(load(ir::reals(vector_lanes), frame.tally_address(term))));
        std::vector<Value> tallies;
        for (unsigned index = 0; index < frame.lanes(); ++index) tallies.push_back(tally(term + index));
        tallies = per_row ? transpose(tallies) : std::vector{sums_of_lanes(tallies)};
        for (std::size_t row = 0; row < starts.size(); ++row)
          add_to(element(starts[row], parameter), derivative(tallies[row]));
      },
      [&](Value term, Value parameter, Value coefficient) {
        scatter_add(starts, parameter,
                    derivative((per_row ? tally(term) : sum_of_lanes(tally(term))) * coefficient));
      });
  return any(overflowed.get());
}

}  // namespace bmc::codegen
