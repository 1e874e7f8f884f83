#include "compiler/codegen/ops/results.hpp"

namespace bmc::codegen {

namespace {

// The slot of a term's factor has TermDerivatives::alike_factors in its low bits.
constexpr unsigned kCountBits = 4;

}  // namespace

Value TermDerivatives::moment(Value term) const {
  return frame_.get(table_entry(slots_ + (term * 8), 0));
}

Value TermDerivatives::factor(Value term) const {
  return load(ir::reals(frame_.lanes()),
              frame_.weighted_address(table_entry(slots_ + (term * 8), 1) >> kCountBits));
}

Value TermDerivatives::alike_factors(Value term) const {
  return table_entry(slots_ + (term * 8), 1) & ((1U << kCountBits) - 1);
}

Results::Results(ir::Builder& builder, const Kernel& kernel) : builder_(builder), kernel_(kernel) {
  std::vector<std::uint32_t> means;
  std::vector<std::uint32_t> moments;
  std::vector<std::uint32_t> clamped_ends;
  for (const lower::Program& program : kernel.programs) {
    means.insert(means.end(), program.means.begin(), program.means.end());
    means.push_back(lower::kOneSlot);
    clamped_ends.push_back(program.clamped_end);
    moments.insert(moments.end(), program.moments.begin(), program.moments.end());
  }
  std::uint32_t alike = 0;
  for (std::size_t end = moments.size(); end > 0; end -= 2) {
    const bool as_next = end < moments.size() && moments[end - 1] == moments[end + 1] >> kCountBits;
    alike = as_next ? std::min(alike + 1, lower::kGroupTerms) : 1;
    moments[end - 1] = moments[end - 1] << kCountBits | alike;
  }
  std::vector<std::uint32_t> links;
  std::vector<std::uint32_t> first_links{0};
  for (const UnitId input : kernel.inputs) {
    for (const Adjacency::Link& link : kernel.adjacency[input])
      links.insert(links.end(), {link.edge, link.unit});
    if (const std::uint32_t bias = kernel.terms.bias_of[input]; bias != kNone) {
      links.insert(links.end(), {bias, static_cast<UnitId>(kernel.network.unit_count())});
    }
    first_links.push_back(links.size());
  }
  mean_slots_ = builder.data("results.means", means);
  moment_slots_ = builder.data("results.moments", moments);
  clamped_ends_ = builder.data("results.clamped_ends", clamped_ends);
  input_links_ = builder.data("results.input_links", links);
  first_input_links_ = builder.data("results.first_input_links", first_links);
}

Value Results::mean_slot(Value program, Value unit) const {
  return table_entry(mean_slots_, (program * (kernel_.network.unit_count() + 1)) + unit);
}

Value Results::moment_slot(Value program, Value term, int factor) const {
  return table_entry(moment_slots_ + (program * (8UL * kernel_.terms.count)) + (term * 8), factor) >>
         (factor * kCountBits);
}

TermDerivatives Results::term_derivatives(const Frame& frame, Value program, Value temperature) const {
  const Value weight = frame.get(lower::kRowWeightSlot) / temperature;
  store(frame.weighted_address(lower::kOneSlot), weight);
  builder_.repeat(lower::kFirstVisibleSlot, table_entry(clamped_ends_, program), 1,
                  [&](Value slot) { store(frame.weighted_address(slot), frame.get(slot) * weight); });
  return {frame, moment_slots_ + (program * (8UL * kernel_.terms.count))};
}

void Results::write_moments(const Frame& frame, const Call& call, const Rows& rows, Value program,
                            std::optional<Value> share) const {
  const auto write = [&](Value array, std::size_t columns,
                         const std::function<Value(Value column, Value lane)>& value) {
    builder_.when(array != 0, [&] {
      builder_.repeat(rows.count(), [&](Value lane) {
        const Value row = element(array, (rows.first() + lane) * columns);
        builder_.repeat(columns, [&](Value column) {
          if (share) return add_to(element(row, column), value(column, lane) * *share);
          store(element(row, column), value(column, lane));
        });
      });
    });
  };
  const auto get = [&](Value slot, Value lane) {
    return load(ir::kReal, element(frame.slot_address(slot), lane));
  };
  // Rounding can carry a moment of free units just past its bounds.
  const auto bounded = [&](Value slot, Value lane) {
    const Value moment = get(slot, lane);
    return select(slot < kernel_.terms.visible_end, moment, max(min(moment, 1), kernel_.network.off_value()));
  };
  const std::size_t edges = kernel_.network.edges.size();
  write(call[&bmc_call::means], kernel_.network.unit_count(),
        [&](Value unit, Value lane) { return bounded(mean_slot(program, unit), lane); });
  write(call[&bmc_call::correlations], edges, [&](Value edge, Value lane) {
    return bounded(moment_slot(program, edge, 0), lane) * bounded(moment_slot(program, edge, 1), lane);
  });
}

Value Results::add_input_gradient(const Frame& frame, const Call& call, const Rows& rows,
                                  Value program) const {
  const ir::Variable overflowed = builder_.variable(frame.constant(0) != 0);
  const std::vector<Value> starts = rows.starts(call[&bmc_call::input_gradient], kernel_.inputs.size());
  builder_.repeat(kernel_.inputs.size(), [&](Value input) {
    const ir::Variable field = builder_.variable(frame.constant(0));
    builder_.repeat(table_entry(first_input_links_, input), table_entry(first_input_links_, input + 1), 2,
                    [&](Value link) {
                      const Value mean = frame.get(mean_slot(program, table_entry(input_links_, link + 1)));
                      field.set(multiply_add(frame.term(table_entry(input_links_, link)), mean, field.get()));
                    });
    const Value derivative = field.get() * frame.get(lower::kRowWeightSlot);
    overflowed.set(overflowed.get() | !is_finite(derivative * 2));  // a loss adds two of these
    scatter_add(starts, input, derivative);
  });
  return any(overflowed.get());
}

}  // namespace bmc::codegen
