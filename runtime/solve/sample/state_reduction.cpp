#include "runtime/solve/sample/state_reduction.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "runtime/solve/engine.hpp"

namespace bmc::gibbs {
namespace {

// Rules out a state wherever all the other literals of a forbidden product are sure to hold.
class PossibleStates {
 public:
  PossibleStates(const Network& network, std::span<const std::size_t> starts, std::span<const double> clamps)
      : starts_(starts), possible_(starts.back(), true), counts_(network.state_counts) {
    for (UnitId unit = 0; unit < network.unit_count(); ++unit) {
      for (Literal literal{unit, 0}; literal.state < network.state_counts[unit]; ++literal.state) {
        if (!std::isnan(clamps[unit]) && value_of(literal, clamps[unit]) == 0) rule_out(literal);
      }
    }
    std::vector<std::vector<const Product*>> products_at(network.forbidden.empty() ? 0
                                                                                   : network.unit_count());
    std::vector<const Product*> waiting;
    for (const Product& product : network.forbidden) {
      waiting.push_back(&product);
      for (const Literal literal : product) {
        if (count(literal.unit) > 1) products_at[literal.unit].push_back(&product);
      }
    }
    while (!waiting.empty()) {
      const Product& product = *waiting.back();
      waiting.pop_back();
      if (!std::ranges::all_of(product, [&](Literal literal) { return allows(literal); })) continue;
      const auto is_open = [&](Literal literal) { return count(literal.unit) > 1; };
      const auto open = std::ranges::count_if(product, is_open);
      if (open == 0) throw_if_failed(BMC_ERROR_FORBIDDEN);
      if (open > 1) continue;
      const Literal last = *std::ranges::find_if(product, is_open);
      rule_out(last);
      if (!is_open(last))
        waiting.insert(waiting.end(), products_at[last.unit].begin(), products_at[last.unit].end());
    }
  }

  [[nodiscard]] bool allows(Literal literal) const {
    return possible_[starts_[literal.unit] + literal.state];
  }
  [[nodiscard]] std::size_t count(UnitId unit) const { return counts_[unit]; }

 private:
  void rule_out(Literal literal) {
    possible_[starts_[literal.unit] + literal.state] = false;
    --counts_[literal.unit];
  }

  std::span<const std::size_t> starts_;
  std::vector<bool> possible_;
  std::vector<std::uint8_t> counts_;
};

}  // namespace

StateReduction::StateReduction(const Network& network, std::span<const double> clamps, const double* params,
                               double temperature)
    : network_(network),
      temperature_(temperature),
      starts_(network.state_starts()),
      known_(clamps.begin(), clamps.end()),
      spin_of_(starts_.back(), kNone),
      core_(describe_core(params)) {}

StateSystem::Parts StateReduction::describe_core(const double* params) {
  StateSystem::Parts parts;
  const PossibleStates possible(network_, starts_, known_);
  for (UnitId unit = 0; unit < network_.unit_count(); ++unit) {
    for (std::uint32_t state = 0; state < network_.state_counts[unit]; ++state) {
      if (!possible.allows({unit, state})) continue;
      if (possible.count(unit) == 1) {
        known_[unit] = network_.value_of(unit, state);
      } else {
        spin_of_[starts_[unit] + state] = spins_.size();
        spins_.push_back({unit, network_.value_of(unit, state)});
      }
    }
    if (possible.count(unit) > 1) parts.first_spin.push_back(spins_.size());
  }
  parts.fields.resize(spins_.size());

  log_factor_ = -network_.offset / temperature_;
  Rest rest{};
  const auto add = [&](std::span<const Literal> product, const Weight& weight) {
    reduce(product, rest);
    return add_term(rest, weight.value(params) / temperature_ * rest.factor, parts);
  };
  for (UnitId unit = 0; unit < network_.unit_count(); ++unit) {
    if (!network_.biases[unit].absent()) add(std::array{Literal{unit}}, network_.biases[unit]);
  }
  for (const Edge& edge : network_.edges) {
    const Source source = add(std::array{Literal{edge.a}, Literal{edge.b}}, edge.weight);
    sources_.push_back({rest.factor * source.constant, rest.factor * source.slope, source.moment});
  }
  for (const Term& term : network_.terms) sources_.push_back(add(term.literals, term.weight));
  for (const Product& product : network_.forbidden) {
    reduce(product, rest);
    if (rest.can_hold) parts.forbidden.add(rest.plain, {}, 1);
  }
  return parts;
}

void StateReduction::reduce(std::span<const Literal> product, Rest& rest) const {
  rest.factor = 1;
  rest.can_hold = true;
  rest.plain.clear();
  rest.signs.clear();
  for (const Literal literal : product) {
    if (!std::isnan(known_[literal.unit])) {
      const double value = value_of(literal, known_[literal.unit]);
      rest.factor *= value;
      rest.can_hold = rest.can_hold && (value != 0 || literal.bare());
    } else if (literal.bare() && network_.coding == Coding::Bipolar) {
      rest.signs.push_back(spin_of_[starts_[literal.unit]]);
    } else {
      rest.plain.push_back(spin_of_[starts_[literal.unit] + (literal.bare() ? 1 : literal.state)]);
      rest.can_hold = rest.can_hold && rest.plain.back() != kNone;
    }
  }
}

// Returns where to find the mean of its unknown literals.
StateReduction::Source StateReduction::add_term(const Rest& rest, double weight, StateSystem::Parts& parts) {
  if (!rest.can_hold) return {0};
  const std::size_t size = rest.plain.size() + rest.signs.size();
  if (size == 0) {
    log_factor_ += weight;
    return {1};
  }
  if (size > 1) {
    parts.terms.add(rest.plain, rest.signs, weight);
    return {0, 1, spins_.size() + parts.terms.monomials.size() - 1};
  }
  if (rest.signs.empty()) {
    parts.fields[rest.plain[0]] += weight;
    return {0.5, 0.5, rest.plain[0]};
  }
  parts.fields[rest.signs[0]] -= weight;
  parts.fields[rest.signs[0] + 1] += weight;
  return {0, -1, rest.signs[0]};
}

std::vector<double> StateReduction::recover(std::span<const double> core_moments) const {
  const std::size_t first_chance = network_.unit_count() + sources_.size();
  std::vector<double> result(first_chance + starts_.back());
  for (UnitId unit = 0; unit < network_.unit_count(); ++unit) {
    if (std::isnan(known_[unit])) continue;
    result[unit] = known_[unit];
    if (network_.state_counts[unit] > 0)
      result[first_chance + starts_[unit] + Network::state_of(known_[unit])] = 1;
  }
  for (std::size_t spin = 0; spin < spins_.size(); ++spin) {
    const auto [unit, value] = spins_[spin];
    const double chance = (1 + core_moments[spin]) / 2;
    result[unit] += chance * value;
    result[first_chance + starts_[unit] + Network::state_of(value)] = chance;
  }
  std::ranges::transform(sources_, result.begin() + std::ssize(known_), [&](const Source& source) {
    return source.constant + (source.slope == 0 ? 0 : source.slope * core_moments[source.moment]);
  });
  return result;
}

std::vector<double> StateReduction::complete(const IsOn& is_on, RandomStream& /*random*/) const {
  std::vector<double> state = known_;
  for (std::size_t spin = 0; spin < spins_.size(); ++spin) {
    double& value = state[spins_[spin].unit];
    if (std::isnan(value) || is_on(spin)) value = spins_[spin].value;
  }
  return state;
}

Means StateReduction::spins_of(std::span<const double> values) const {
  Means means;
  for (const auto [unit, value] : spins_) {
    const float known = values[unit] == value ? 1 : -1;
    means.push_back(std::isnan(values[unit]) ? NAN : known);
  }
  return means;
}

void StateReduction::list_changes(std::span<const double> state, std::vector<Change>& changes) const {
  Means means = spins_of(state);
  for (std::size_t place = 0; place < core_.unit_count(); ++place) {
    const std::size_t first = core_.first_spin[place];
    const UnitId unit = spins_[first].unit;
    const std::vector<double> logs = core_.log_weights(place, {1, HUGE_VAL}, means);
    const std::size_t own = spin_of_[starts_[unit] + Network::state_of(state[unit])] - first;
    for (std::size_t other = 0; other < logs.size(); ++other) {
      const double log_odds = logs[other] - logs[own];
      if (other == own || !std::isfinite(log_odds)) continue;
      changes.push_back({log_odds, -log_odds * temperature_,
                         network_.is_categorical(unit) ? 0 : spins_[first + other].value - state[unit]});
    }
  }
}

}  // namespace bmc::gibbs
