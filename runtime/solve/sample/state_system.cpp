#include "runtime/solve/sample/state_system.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "runtime/solve/sample/parts.hpp"

namespace bmc::gibbs {
namespace {

void add_where(Word chains, double amount, double* sums) {
  for (; chains != 0; chains &= chains - 1) sums[std::countr_zero(chains)] += amount;
}

// Visits each run of monomials that are in the same units.
void for_each_scope(const Polynomial& polynomial, std::span<const std::uint32_t> unit_of, const auto& visit) {
  const auto unit = [&](std::uint32_t spin) { return unit_of[spin]; };
  for (std::span rest(polynomial.monomials); !rest.empty();) {
    std::size_t count = 1;
    while (count < rest.size() &&
           std::ranges::equal(polynomial.spins_of(rest[0]), polynomial.spins_of(rest[count]), {}, unit, unit))
      ++count;
    visit(rest.first(count));
    rest = rest.subspan(count);
  }
}

}  // namespace

void Polynomial::add(std::span<const std::uint32_t> plain, std::span<const std::uint32_t> signs,
                     double weight) {
  monomials.push_back({spins.size(), static_cast<std::uint16_t>(plain.size()),
                       static_cast<std::uint16_t>(plain.size() + signs.size()), weight});
  spins.insert(spins.end(), plain.begin(), plain.end());
  spins.insert(spins.end(), signs.begin(), signs.end());
}

void Polynomial::index(std::size_t spin_count, double scale) {
  const auto is_pair = [](const Monomial& monomial) { return monomial.size == 2 && monomial.plain == 2; };
  first_pair_.assign(spin_count + 1, 0);
  first_other_ = first_pair_;
  for (const Monomial& monomial : monomials) {
    if (monomial.weight == 0) continue;
    for (const std::uint32_t spin : spins_of(monomial))
      ++(is_pair(monomial) ? first_pair_ : first_other_)[spin];
  }
  // Each list is filled from its end, which leaves these at the starts.
  std::partial_sum(first_pair_.begin(), first_pair_.end(), first_pair_.begin());
  std::partial_sum(first_other_.begin(), first_other_.end(), first_other_.begin());
  pairs_.resize(first_pair_.back());
  others_.resize(first_other_.back());
  for (const Monomial& monomial : monomials) {
    const std::span own = spins_of(monomial);
    for (std::size_t at = 0; at < own.size() && monomial.weight != 0; ++at) {
      if (is_pair(monomial)) {
        pairs_[--first_pair_[own[at]]] = {own[1 - at], static_cast<float>(monomial.weight / scale)};
      } else {
        Monomial& other = others_[--first_other_[own[at]]] = monomial;
        other.weight *= (at < monomial.plain ? 1 : 2) / scale;
      }
    }
  }
}

void Polynomial::add_values(const Word* states, double* sums) const {
  for (const Monomial& monomial : monomials) {
    const Value found = value(monomial, states);
    add_where(found.holds ^ found.negative, monomial.weight, sums);
    add_where(found.negative, -monomial.weight, sums);
  }
}

StateSystem::StateSystem(Parts parts)
    : first_spin(std::move(parts.first_spin)),
      terms(std::move(parts.terms)),
      forbidden(std::move(parts.forbidden)),
      ties_(unit_count()) {
  fields = std::move(parts.fields);
  joint_terms = terms.monomials.size() + forbidden.monomials.size();
  forbids = !forbidden.monomials.empty();
  for (std::uint32_t unit = 0; unit < unit_count(); ++unit) {
    unit_of.resize(first_spin[unit + 1], unit);
    log_states += std::log(first_spin[unit + 1] - first_spin[unit]);
  }
  measure_terms();
  choose_scale();
  for (std::size_t unit = 0; unit < unit_count(); ++unit) {
    const std::span own(&fields[first_spin[unit]], first_spin[unit + 1] - first_spin[unit]);
    const double greatest = std::ranges::max(own);
    for (const double field : own) relative_fields.push_back(static_cast<float>((field - greatest) / scale));
  }
  terms.index(size(), scale);
  forbidden.index(size(), 1);
  tie_units(terms, 1);
  tie_units(forbidden, mean_field_heat(1).barrier);
}

void StateSystem::measure_terms() {
  std::vector<double> reach(unit_count());  // of the terms in several units
  std::vector<double> largest(unit_count());
  for_each_scope(terms, unit_of, [&](std::span<const Polynomial::Monomial> scope) {
    // Of a table's plain monomials only one holds at a time.
    double plain = 0;
    double signs = 0;
    for (const Polynomial::Monomial& monomial : scope) {
      if (monomial.plain == monomial.size) plain = std::max(plain, std::abs(monomial.weight));
      if (monomial.plain < monomial.size) signs += std::abs(monomial.weight);
    }
    magnitude += plain + signs;
    for (const std::uint32_t spin : terms.spins_of(scope[0])) {
      reach[unit_of[spin]] += plain + signs;
      largest[unit_of[spin]] = std::max(largest[unit_of[spin]], plain + (2 * signs));
    }
  });
  std::vector<bool> is_constrained(unit_count());
  for (const std::uint32_t spin : forbidden.spins) is_constrained[unit_of[spin]] = true;
  for (std::size_t unit = 0; unit < unit_count(); ++unit) {
    const auto [least, greatest] =
        std::ranges::minmax(std::span(&fields[first_spin[unit]], first_spin[unit + 1] - first_spin[unit]));
    magnitude += std::max(-least, greatest);
    largest_at_spin = std::max(largest_at_spin, ((greatest - least) / 2) + reach[unit]);
    if (!is_constrained[unit]) continue;
    lure_of_one_ = std::max({lure_of_one_, greatest - least, largest[unit]});
    lure_of_all_ = std::max(lure_of_all_, greatest - least + (2 * reach[unit]));
  }
}

void StateSystem::tie_units(const Polynomial& polynomial, double factor) {
  constexpr std::size_t kFarthest = 3;  // in a long product, so that ties do not grow as its square
  for_each_scope(polynomial, unit_of, [&](std::span<const Polynomial::Monomial> scope) {
    double strength = 0;
    for (const Polynomial::Monomial& monomial : scope)
      strength = std::max(strength, factor * std::abs(monomial.weight));
    const std::span spins = polynomial.spins_of(scope[0]);
    for (std::size_t b = 0; b < spins.size() && strength > 0; ++b) {
      for (std::size_t a = b - std::min(b, kFarthest); a < b; ++a) {
        ties_[unit_of[spins[a]]].push_back({unit_of[spins[b]], strength});
        ties_[unit_of[spins[b]]].push_back({unit_of[spins[a]], strength});
      }
    }
  });
}

// While it is low, chains cross between the pieces into which forbidden states cut the space. It keeps pace
// with the terms, or else violations would freeze in.
double StateSystem::barrier(double beta, double progress) const {
  constexpr double kSoonOvertaken = 20;  // by the logarithm
  if (!forbids) return 0;
  if (progress >= 1) return HUGE_VAL;
  return std::max(beta * lure_of_one_, (beta * lure_of_all_) - kSoonOvertaken) - (3 * std::log1p(-progress));
}

void StateSystem::compute_exponents(const Word* states, double* exponents) const {
  std::fill_n(exponents, kChainsInWord, 0);
  for (std::size_t spin = 0; spin < size(); ++spin) {
    if (fields[spin] != 0) add_where(states[spin], fields[spin], exponents);
  }
  terms.add_values(states, exponents);
}

void StateSystem::count_violations(const Word* states, double* counts) const {
  forbidden.add_values(states, counts);
}

// A monomial's count is the sum of its values, which wraps round where it is negative.
std::vector<double> StateSystem::moments_of(std::span<const std::uint32_t> counts, double chains) const {
  std::vector<double> moments = System::moments_of(counts.first(size()), chains);
  for (const std::uint32_t count : counts.subspan(size(), terms.monomials.size()))
    moments.push_back(static_cast<std::int32_t>(count) / chains);
  return moments;
}

std::vector<Part> StateSystem::independent_parts() const {
  Graph graph(unit_count());
  for (std::size_t unit = 0; unit < unit_count(); ++unit) {
    for (const Tie& tie : ties_[unit]) graph[unit].push_back(tie.unit);
  }
  const std::vector<std::size_t> part_of = assign_parts(graph);
  if (part_of.empty()) return {};
  std::vector<Part> parts(std::ranges::max(part_of) + 1);
  std::vector<Parts> contents(parts.size());
  std::vector<std::uint32_t> place(size());
  for (std::uint32_t spin = 0; spin < size(); ++spin) {
    const std::size_t part = part_of[unit_of[spin]];
    place[spin] = parts[part].spins.size();
    parts[part].spins.push_back(spin);
    contents[part].fields.push_back(fields[spin]);
    if (spin + 1 == first_spin[unit_of[spin] + 1]) contents[part].first_spin.push_back(place[spin] + 1);
  }
  const auto share_out = [&](const Polynomial& whole, Polynomial Parts::* member) {
    std::vector<std::uint32_t> own;
    for (const Polynomial::Monomial& monomial : whole.monomials) {
      if (monomial.weight == 0) continue;
      own.clear();
      for (const std::uint32_t spin : whole.spins_of(monomial)) own.push_back(place[spin]);
      (contents[part_of[unit_of[whole.spins[monomial.first]]]].*member)
          .add(std::span(own).first(monomial.plain), std::span(own).subspan(monomial.plain), monomial.weight);
    }
  };
  share_out(terms, &Parts::terms);
  share_out(forbidden, &Parts::forbidden);
  for (std::size_t part = 0; part < parts.size(); ++part)
    parts[part].system = std::make_unique<StateSystem>(std::move(contents[part]));
  return parts;
}

}  // namespace bmc::gibbs
