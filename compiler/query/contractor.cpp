#include "compiler/query/contractor.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>
#include <numbers>
#include <numeric>

#include "compiler/plan/cost.hpp"
#include "compiler/query/contraction_run.hpp"
#include "runtime/solve/reference/states.hpp"

namespace bmc {

class Contractions {
 public:
  explicit Contractions(std::shared_ptr<const plan::WideTables> own_tables)
      : tables(std::move(own_tables)), program(lower::lower_contractions(*tables)) {}

  const codegen::ContractionModule& module_of(const codegen::Semiring& semiring) const {
    const std::scoped_lock lock(mutex_);
    return modules_.try_emplace(semiring.name, semiring).first->second;
  }

  std::shared_ptr<const plan::WideTables> tables;
  lower::ContractionProgram program;

 private:
  mutable std::mutex mutex_;
  mutable std::map<std::string, codegen::ContractionModule> modules_;
};

namespace {

using Factors = EntryRules::Factors;

// From the last to the first, in which order the contractions have guarded it.
double product_of(Factors factors) {
  return std::accumulate(factors.rbegin(), factors.rend(), 1.0,
                         [](double product, const double* entry) { return product * *entry; });
}

double sum_of(Factors factors, std::size_t part) {
  return std::accumulate(factors.rbegin(), factors.rend(), 0.0,
                         [&](double sum, const double* entry) { return sum + entry[part]; });
}

void write_extended(double exponent, double* entry, std::size_t plane) {
  entry[plane] = std::round(exponent * std::numbers::log2e);
  // From 2^52 on the remainder is all rounding, and need only be kept small.
  entry[0] = std::exp(std::clamp(
      static_cast<double>(exponent - (entry[plane] * std::numbers::ln2_v<long double>)), -1.0, 1.0));
}

// The parts are those of `sum_product`, which tracks the exponent and the sum of the units or neither.
EntryRules sum_rules(bool extended, bool with_moments) {
  const auto write = [=](double exponent, double unit, double* entry, std::size_t plane) {
    const bool is_zero = exponent < kLeastLogWeight;
    if (extended) {
      write_extended(exponent, entry, plane);
    } else {
      // The guard must not take an underflow for a true zero.
      *entry = is_zero ? 0 : std::max(std::exp(exponent), 0x1p-1022);
    }
    if (!with_moments) return;
    entry += extended ? plane : 0;
    for (const double part : {is_zero ? 0 : exponent, 0.0, unit, 0.0}) *(entry += plane) = part;
  };
  return {write, [=](Factors factors, std::size_t plane) {
            return std::pair(product_of(factors), extended ? sum_of(factors, plane) : 0);
          }};
}

EntryRules maximum_rules(unsigned count_parts) {
  const auto write = [=](double exponent, double /*unit*/, double* entry, std::size_t plane) {
    *entry = exponent;
    for (std::size_t part = 1; part <= count_parts; ++part) entry[part * plane] = part == 1 ? 1 : 0;
  };
  return {write, [](Factors factors, std::size_t /*plane*/) { return std::pair(1.0, sum_of(factors, 0)); },
          true};
}

// Whether sums in plain doubles would drown many of the terms, or miss a tie between whole ones.
bool needs_compensation(const Query& query, bool on_grid) {
  std::vector<double> sizes;
  const auto factor = [&](UnitId unit) { return query.is_clamped(unit) ? query.clamps[unit] : 1; };
  for (const Step& step : query.plan.steps) {
    sizes.push_back(std::abs(query.scaled(query.network.biases[step.unit])));
    for (const Adjacency::Link& link : query.adjacency[step.unit])
      sizes.push_back(std::abs(query.scaled(query.network.edges[link.edge].weight) * factor(link.unit)));
  }
  for (const Term& term : query.network.terms)
    sizes.push_back(std::abs(query.scaled(term.weight) * query.clamped_part(term.literals)));
  std::erase(sizes, 0);
  if (sizes.empty()) return false;
  const auto small = sizes.begin() + (std::ssize(sizes) / 10);
  std::ranges::nth_element(sizes, small);
  return std::reduce(sizes.begin(), sizes.end()) >= (on_grid ? 0x1p53 : 0x1p44 * *small);
}

// The interpreter's entries are larger, so it may need further slices. Other ranks are busy with their own.
Maximum interpreted_maximum(const Query& query, bool on_grid, std::vector<double>* state) {
  const plan::Slicing slicing =
      plan::slice_until(query.adjacency, query.plan, HUGE_VAL, [&](const plan::Slicing& tried) {
        return plan::interpreter_fits(tried.plan, query.memory, true);
      }).value_or(plan::Slicing{{}, query.plan});
  const Query within{
      query.network,     query.adjacency, slicing.plan,  query.clamps,  query.params,
      query.temperature, query.memory,    slicing.units, query.on_step, {.cancelled = query.job.cancelled}};
  std::vector<double> unwanted;
  return maximum_of_slices(SliceSolver(), within, on_grid, state != nullptr ? *state : unwanted);
}

class Contractor final : public SliceSolver {
 public:
  explicit Contractor(std::shared_ptr<const Contractions> contractions)
      : contractions_(std::move(contractions)) {}

  [[nodiscard]] Compensated log_z(const Query& query) const override { return sum(query, false).second; }

  [[nodiscard]] Mixture mixture(const Query& query) const override {
    const auto [result, log_weight] = sum(query, true);
    if (log_of(log_weight) < kLeastLogWeight) return {{kLogOfZero}, {kLogOfZero}};
    const std::span tracked = std::span(result.total).last(4);
    Mixture all{
        log_weight, query.clamped_terms(), tracked[1], {tracked[2] + query.clamped_sum(), tracked[3]}};
    all.mean_exponent += tracked[0];
    return all;
  }

  [[nodiscard]] std::vector<std::uint8_t> draw(const Query& query, std::size_t count,
                                               std::uint64_t seed) const override {
    auto [result, log_weight] = sum(query, false, count, seed);
    require_some_state(log_of(log_weight));
    return std::move(result.on);
  }

  Maximum maximum(const Query& query, bool on_grid, std::vector<double>* state) const override {
    if (needs_compensation(query, on_grid)) {
      memory_.reset();
      return interpreted_maximum(query, on_grid, state);
    }
    const unsigned count_parts = on_grid ? contractions_->tables->parts - 1 : 0;
    const Contracted result = run(query, *codegen::max_plus(count_parts, !query.network.forbidden.empty()),
                                  maximum_rules(count_parts), on_grid, state != nullptr ? 1U : 0U, 0)
                                  .value();
    if (state != nullptr) {
      state->assign(query.clamps.begin(), query.clamps.end());
      for (const Step& step : query.plan.steps)
        (*state)[step.unit] = query.network.value_of(step.unit, result.on[step.unit]);
    }
    Maximum best{query.clamped_terms()};
    best.exponent += result.total[0];
    if (!on_grid) return best;
    const int exponent = count_parts > 1 ? static_cast<int>(result.total[2]) : 0;
    best.count_steps = (exponent + std::ilogb(result.total[1])) / Maximum::kCountStep;
    best.count = std::ldexp(result.total[1], exponent - (best.count_steps * Maximum::kCountStep));
    return best;
  }

 private:
  std::optional<Contracted> run(const Query& query, const codegen::Semiring& semiring, EntryRules rules,
                                bool whole_terms, std::size_t states, std::uint64_t seed) const {
    if (!memory_) memory_.emplace(contractions_->tables->bytes() + plan::kLineBytes);
    return run_contractions(
        {*contractions_->tables, contractions_->program, contractions_->module_of(semiring), *memory_,
         std::move(rules), whole_terms, states, seed},
        query);
  }

  // In plain numbers, or else in extended ones. It comes with log Z.
  std::pair<Contracted, Compensated> sum(const Query& query, bool with_moments, std::size_t states = 0,
                                         std::uint64_t seed = 0) const {
    const auto attempt = [&] {
      return run(query,
                 *codegen::sum_product(extended_, with_moments ? 2 : 0, !query.network.forbidden.empty()),
                 sum_rules(extended_, with_moments), false, states, seed);
    };
    std::optional<Contracted> result = attempt();
    if (!result) {
      extended_ = true;
      result = attempt();
    }
    Compensated log_z = query.clamped_terms();
    log_z += std::log(result.value().total[0]);
    log_z += std::numbers::ln2 * (extended_ ? result.value().total[1] : result.value().scale_exponent);
    return {std::move(result).value(), log_z};
  }

  std::shared_ptr<const Contractions> contractions_;
  mutable std::optional<Workspace> memory_;
  mutable bool extended_ = false;  // where one slice or batch has left the plain range, the next would too
};

}  // namespace

std::shared_ptr<const Contractions> make_contractions(std::shared_ptr<const plan::WideTables> tables) {
  return std::make_shared<Contractions>(std::move(tables));
}

std::unique_ptr<SliceSolver> make_contractor(std::shared_ptr<const Contractions> contractions) {
  return std::make_unique<Contractor>(std::move(contractions));
}

}  // namespace bmc
