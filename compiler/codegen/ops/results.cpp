#include "compiler/codegen/ops/results.hpp"

#include <algorithm>

namespace bmc::codegen {

Results::Results(ir::Builder& builder, const Kernel& kernel) : builder_(builder), kernel_(kernel) {
  std::vector<std::uint32_t> means;
  std::vector<std::uint32_t> moments;
  moments.reserve(2 * kernel.programs.size() * kernel.terms.count);
  for (const lower::Program& program : kernel.programs) {
    means.insert(means.end(), program.means.begin(), program.means.end());
    means.push_back(lower::kOneSlot);
    means.insert(means.end(), program.input_moments.begin(), program.input_moments.end());
    moments.insert(moments.end(), program.moments.begin(), program.moments.end());
    for (std::size_t factor = 1; factor < program.moments.size(); factor += 2) {
      if (program.moments[factor] != lower::kOneSlot)
        programs_with_factors_ |= 1U << (&program - kernel.programs.data());
    }
  }
  std::vector<std::uint32_t> links;
  std::vector<std::uint32_t> first_links{0};
  const auto& uses = kernel.terms.input_uses;
  for (std::uint32_t use = 0; const UnitId input : kernel.inputs) {
    for (; use < uses.size() && uses[use].input == input; ++use)
      links.insert(links.end(), {kernel.terms.weight_of[uses[use].term],
                                 static_cast<UnitId>(kernel.network.unit_count() + 1 + use)});
    for (const Adjacency::Link& link : kernel.terms.links[input])
      links.insert(links.end(), {link.edge, link.unit});
    if (const std::uint32_t bias = kernel.terms.bias_of[input]; bias != kNone) {
      links.insert(links.end(), {bias, static_cast<UnitId>(kernel.network.unit_count())});
    }
    first_links.push_back(links.size());
  }
  const std::vector<std::size_t> starts = kernel.network.state_starts();
  state_count_ = starts.back();
  if (state_count_ != 2 * kernel.network.unit_count() || !kernel.network.is_ising())
    first_states_ =
        builder.data("results.first_states", std::vector<std::uint32_t>(starts.begin(), starts.end()));
  mean_slots_ = builder.data("results.means", means);
  moment_slots_ = builder.data("results.moments", moments);
  if (!kernel.terms.layers.empty()) term_edges_ = builder.data("results.term_edges", kernel.terms.edges);
  input_links_ = builder.data("results.input_links", links);
  first_input_links_ = builder.data("results.first_input_links", first_links);
}

Value Results::mean_slot(Value program, Value unit) const {
  return table_entry(
      mean_slots_ + (program * (4 * (kernel_.network.unit_count() + 1 + kernel_.terms.input_uses.size()))),
      unit);
}

Value Results::moment_slot(Value program, Value term, unsigned factor) const {
  return table_entry(moment_slots_ + (program * (8UL * kernel_.terms.count)) + (term * 8), factor);
}

Value Results::has_factors(Value program) const {
  return ((programs_with_factors_ >> program) & 1) != 0;
}

void Results::for_input_terms(Value input, const std::function<void(Value term, Value unit)>& visit) const {
  builder_.repeat(
      table_entry(first_input_links_, input), table_entry(first_input_links_, input + 1), 2,
      [&](Value link) { visit(table_entry(input_links_, link), table_entry(input_links_, link + 1)); });
}

Value Results::visit_states(Value unit, Value slot, const std::function<Value(Value slot)>& get,
                            const std::function<void(Value state, Value chance)>& visit) const {
  const Value first = first_states_ ? table_entry(*first_states_, unit) : unit * 2;
  const Value count = first_states_ ? table_entry(*first_states_, unit + 1) - first : builder_.integer(2);
  const double off = kernel_.network.off_value();
  const ir::Variable mean = builder_.variable(get(slot));
  builder_.when(count == 2, [&] {
    visit(first, (1 - mean.get()) * (1 / (1 - off)));
    visit(first + 1, (mean.get() - off) * (1 / (1 - off)));
  });
  if (kernel_.network.is_ising()) return mean.get();
  builder_.when((count != 2) & (count != 0), [&] {
    mean.set(0);
    builder_.repeat(count, [&](Value state) {
      const Value chance = get(slot + state);
      mean.set(multiply_add(chance, convert(state, ir::Type::Kind::Real), mean.get()));
      visit(first + state, chance);
    });
  });
  return mean.get();
}

void Results::write_moments(const Slots& slots, const Call& call, const Rows& rows, Value program,
                            const std::vector<LayerData>& layers, std::optional<Value> share) const {
  const Network& network = kernel_.network;
  builder_.repeat(select(call.wants_moments(), rows.count(), 0), [&](Value lane) {
    const auto write = [&](double* bmc_call::* array, std::size_t columns, Value column, Value moment) {
      const Value address = element(call[array], ((rows.first() + lane) * columns) + column);
      store(address, share ? multiply_add(moment, *share, load(ir::kReal, address)) : moment);
    };
    // Rounding can carry a moment of free units just past its bounds.
    const auto get = [&](Value slot) {
      const Value moment = load(ir::kReal, element(slots.address(slot), lane));
      return select(slot < kernel_.terms.visible_end, moment, max(min(moment, 1), network.off_value()));
    };
    const auto write_edge = [&](Value edge, Value first, Value second) {
      write(&bmc_call::correlations, network.edges.size(), edge, get(first) * get(second));
    };
    const auto write_chance = [&](Value state, Value chance) {
      builder_.when(call.has(&bmc_call::marginals),
                    [&] { write(&bmc_call::marginals, state_count_, state, chance); });
    };
    builder_.repeat(select(call.wants_means(), builder_.integer(network.unit_count()), 0), [&](Value unit) {
      const Value mean = visit_states(unit, mean_slot(program, unit), get, write_chance);
      builder_.when(call.has(&bmc_call::means),
                    [&] { write(&bmc_call::means, network.unit_count(), unit, mean); });
    });
    builder_.when(call.has(&bmc_call::correlations), [&] {
      builder_.repeat(kernel_.terms.edges.size(), [&](Value term) {
        write_edge(term_edges_ ? table_entry(*term_edges_, term) : term, moment_slot(program, term, 0),
                   moment_slot(program, term, 1));
      });
      for (const LayerData& layer : layers) {
        builder_.repeat(layer.layer.inputs, [&](Value input) {
          builder_.repeat(layer.width, [&](Value unit) {
            write_edge(layer.edge((input * layer.width) + unit),
                       input + (lower::kFirstVisibleSlot + layer.layer.first_column),
                       mean_slot(program, table_entry(layer.units, unit)));
          });
        });
      }
    });
  });
}

Derivatives::Derivatives(const Results& results, const Slots& slots, Value program, Value subtracted,
                         Value temperature)
    : results_(results),
      slots_(slots),
      program_(program),
      subtracted_(subtracted),
      weight_(slots.get(lower::kRowWeightSlot) / temperature) {}

std::vector<Value> Derivatives::differences(
    Value weight, const std::function<std::vector<Value>(Value program)>& moments) const {
  std::vector<Value> results =
      slots_.builder().changed_when(subtracted_ != kNone, moments(program_), [&](std::vector<Value> own) {
        std::ranges::transform(own, moments(subtracted_), own.begin(), std::minus{});
        return own;
      });
  for (Value& result : results) result = result * weight;
  return results;
}

std::vector<Value> Derivatives::by_terms(Value first, unsigned count) const {
  return differences(weight_, [&](Value program) {
    const auto factors = [&](unsigned which) {
      std::vector<Value> values(count);
      for (unsigned index = 0; index < count; ++index)
        values[index] = slots_.get(results_.moment_slot(program, first, (2 * index) + which));
      return values;
    };
    return slots_.builder().changed_when(
        results_.has_factors(program), factors(0), [&](std::vector<Value> own) {
          std::ranges::transform(own, factors(1), own.begin(), std::multiplies{});
          return own;
        });
  });
}

std::vector<Value> Derivatives::by_drives(const LayerData& layer, Value first, unsigned count) const {
  return differences(weight_, [&](Value program) {
    std::vector<Value> means(count);
    for (unsigned index = 0; index < count; ++index)
      means[index] = slots_.get(results_.mean_slot(program, table_entry(layer.units, first + index)));
    return means;
  });
}

Value Derivatives::by_input(const Slots& terms, Value input) const {
  const ir::Variable sum = slots_.builder().variable(slots_.constant(0));
  results_.for_input_terms(input, [&](Value term, Value unit) {
    const Value mean = differences(slots_.get(lower::kRowWeightSlot), [&](Value program) {
      return std::vector{slots_.get(results_.mean_slot(program, unit))};
    })[0];
    sum.set(multiply_add(terms.term(term), mean, sum.get()));
  });
  return sum.get();
}

}  // namespace bmc::codegen
