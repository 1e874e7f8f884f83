#include "compiler/lower/potentials.hpp"

#include <algorithm>
#include <utility>

namespace bmc::lower {
namespace {

constexpr std::size_t kMostPairs = 64;  // in one operation
constexpr std::size_t kLeastTermsToLookUp = 8;
constexpr double kMostEntriesForTerm = 4;

Shape shape_of(Opcode opcode, std::span<const std::uint32_t> operands) {
  return {opcode, static_cast<std::uint8_t>(operands.size() / 2)};
}

}  // namespace

// The products that tables read get their slots first, since exponentials spoil the slots after their own.
PotentialLowering::PotentialLowering(const Network& network, const Terms& terms, const Plan& plan,
                                     std::span<const Slot> clamp_slots, Slot& next)
    : network_(network),
      terms_(terms),
      plan_(plan),
      next_(next),
      literals_(network, plan, clamp_slots, next, first_operations_),
      table_of_(plan.potentials.size(), kNone),
      clamp_slots_(clamp_slots),
      looked_up_(terms.count - terms.first_further) {
  std::map<Contents, std::uint32_t> shared;
  for (std::size_t index = 0; index < plan.potentials.size(); ++index) {
    const Potential& potential = plan.potentials[index];
    if (potential.units.empty()) continue;
    Contents contents = contents_of(potential);
    table_of_[index] =
        may_share(potential) ? shared.try_emplace(contents, tables_.size()).first->second : tables_.size();
    if (table_of_[index] == tables_.size()) tables_.push_back({std::move(contents)});
    ++tables_[table_of_[index]].uses;
  }
}

bool PotentialLowering::is_table(std::size_t potential) const {
  const std::uint32_t step = plan_.potential_steps[potential];
  return step != kNone && plan_.steps[step].kind == Step::Kind::Table;
}

// Marginals and the derivatives by inputs need a potential's own probabilities.
bool PotentialLowering::may_share(const Potential& potential) const {
  const auto is_bare_input = [&](Literal literal) {
    return literal.bare() && is_input(network_.roles[literal.unit]);
  };
  return potential.units.size() > 1 && std::ranges::all_of(potential.terms, [&](std::uint32_t index) {
           const auto& [literals, weight] = network_.terms[index];
           return !network_.is_own(weight) && std::ranges::none_of(literals, is_bare_input);
         });
}

PotentialLowering::Contents PotentialLowering::contents_of(const Potential& potential) {
  Contents contents{static_cast<std::uint32_t>(potential.entries(network_))};
  const auto add = [&](std::vector<Link>& links, const Product& product, std::uint32_t term) {
    const Slot clamped = literals_.product(product);
    if (!is_table(&potential - plan_.potentials.data())) return links.push_back({0, term, clamped});
    potential.for_entries(network_, product, [&](std::size_t entry, double sign) {
      links.push_back({static_cast<std::uint32_t>(entry), term, literals_.with_sign(clamped, sign)});
    });
  };
  for (const std::uint32_t term : potential.terms)
    add(contents.links, network_.terms[term].literals, terms_.weight_of[term]);
  for (const std::uint32_t index : potential.forbidden)
    add(contents.exclusions, network_.forbidden[index], kNone);
  std::ranges::sort(contents.links);
  return contents;
}

void PotentialLowering::add_field_links(std::uint32_t step, std::vector<std::uint32_t>& links) {
  if (plan_.steps[step].kind == Step::Kind::Table) return;
  for (const Potential& potential : plan_.potentials_at(step)) {
    for (const Link& link : tables_[table_of_[&potential - plan_.potentials.data()]].contents.links)
      links.insert(links.end(), {link.term, link.slot});
  }
}

// The operands of operations that add up so many products, with the parts of a long sum first. A part comes
// back as a pair with `one`.
std::vector<PotentialLowering::Words> PotentialLowering::split_sum(Slot destination, Words pairs,
                                                                   std::uint32_t one) {
  std::vector<Words> sums;
  auto first = std::size_t{0};
  for (; pairs.size() - first > 2 * kMostPairs; first += 2 * kMostPairs) {
    std::ranges::copy(std::span(pairs).subspan(first, 2 * kMostPairs),
                      std::back_inserter(sums.emplace_back(1, next_)));
    pairs.insert(pairs.end(), {one, next_++});
  }
  std::ranges::copy(std::span(pairs).subspan(first), std::back_inserter(sums.emplace_back(1, destination)));
  return sums;
}

void PotentialLowering::fill(const Table& table, ListBuilder& operations) {
  const auto& [entries, links, exclusions] = table.contents;
  const bool is_seed =
      std::ranges::all_of(links, [](const Link& link) { return link.slot <= kMinusOneSlot; });
  const auto skips_entry = [](const Link& a, const Link& b) { return a.entry + 1 < b.entry; };
  if (links.empty() || links.front().entry > 0 || links.back().entry + 1 < entries ||
      std::ranges::adjacent_find(links, skips_entry) != links.end())
    operations.append(is_seed ? Opcode::Blank : Opcode::Clear, {table.first, entries});
  for (auto link = links.begin(); link != links.end();) {
    const std::uint32_t entry = link->entry;
    Words pairs;
    for (; link != links.end() && link->entry == entry; ++link)
      pairs.insert(pairs.end(), {link->term, link->slot});

    for (const Words& sum : split_sum(table.first + entry, std::move(pairs), terms_.one()))
      operations.append(shape_of(is_seed ? Opcode::Entry : Opcode::Dot, sum), sum);
  }
  operations.append(Opcode::Start, {table.first, is_seed ? 0 : entries, is_seed ? entries : 0, 0});
  for (const Link& exclusion : exclusions)
    operations.append(Opcode::Exclude, {table.first + exclusion.entry, 1, 1, exclusion.slot, 0});
}

TensorSlots PotentialLowering::table(std::uint32_t potential, ListBuilder& operations) {
  if (potential == kNone) {
    operations.append(Opcode::Start, {next_, 0, 0, 1});
    return {std::exchange(next_, next_ + 2), 1};
  }
  Table& table = tables_[table_of_[potential]];
  --table.uses;
  if (table.first == kNone) {
    table.first = next_;
    next_ += 2 * table.contents.entries;
    fill(table, operations);
  }
  return {table.first, table.contents.entries};
}

// The terms are of the same units. It pays if they are many, and at most one holds in any state.
bool PotentialLowering::try_lookup(std::span<const std::uint32_t> terms, ListBuilder& operations) {
  Potential scope;
  double entries = 1;
  for (const Literal literal : network_.terms[terms[0]].literals)
    entries *= network_.state_counts[scope.units.emplace_back(literal.unit)];
  const auto has_bare = [&](std::uint32_t term) {
    return std::ranges::any_of(network_.terms[term].literals, &Literal::bare);
  };
  if (terms.size() < kLeastTermsToLookUp ||
      entries > kMostEntriesForTerm * static_cast<double>(terms.size()) ||
      std::ranges::any_of(terms, has_bare))
    return false;
  Words by_entry(scope.entries(network_), terms_.zero());
  bool are_distinct = true;
  for (const std::uint32_t term : terms) {
    scope.for_entries(network_, network_.terms[term].literals, [&](std::size_t entry, double /*sign*/) {
      if (std::exchange(by_entry[entry], terms_.weight_of[term]) != terms_.zero()) are_distinct = false;
    });
  }
  if (!are_distinct) return false;
  if (first_count_ == kNone) {
    first_count_ = std::exchange(next_, next_ + looked_up_.size() + 1);
    operations.append(Opcode::Clear, {first_count_, next_ - first_count_});
  }
  for (const std::uint32_t term : terms) looked_up_[terms_.weight_of[term] - terms_.first_further] = true;
  Words operands{first_count_, lists.add(by_entry), terms_.first_further};
  for (const UnitId unit : scope.units)
    operands.insert(operands.end(),
                    {clamp_slots_[unit], static_cast<std::uint32_t>(scope.stride(network_, unit))});
  operations.append({Opcode::Lookup, static_cast<std::uint8_t>(scope.units.size())}, operands);
  return true;
}

void PotentialLowering::lower_constant(ListBuilder& operations) {
  for (const Potential& constant : plan_.potentials_at(kNone)) {
    for (std::span left(constant.terms); !left.empty();) {
      const auto is_like_first = [&](std::uint32_t term) {
        return has_same_units(network_.terms[term].literals, network_.terms[left[0]].literals);
      };
      const std::span same(left.begin(), std::ranges::find_if_not(left, is_like_first));
      if (!try_lookup(same, operations)) multiplied_.insert(multiplied_.end(), same.begin(), same.end());
      left = left.subspan(same.size());
    }
    std::map<Slot, Words> by_first_factor;
    for (const std::uint32_t term : multiplied_) {
      const auto [first, second] = literals_.factors(network_.terms[term].literals);
      Words& links = by_first_factor[first];
      links.insert(links.end(), {terms_.weight_of[term], second});
    }
    for (auto& [first, links] : by_first_factor) {
      for (const Words& sum : split_sum(first, std::move(links), terms_.one()))
        operations.append(shape_of(sum[0] == first ? Opcode::Energy : Opcode::Dot, sum), sum);
    }
    for (const std::uint32_t index : constant.forbidden)
      operations.append(Opcode::Violation, {literals_.product(network_.forbidden[index])});
  }
}

Slot PotentialLowering::moment_of(Words pairs) {
  if (pairs.size() == 2 && pairs[1] == kOneSlot) return pairs[0];
  const Slot destination = next_++;
  std::vector<Words> sums = split_sum(destination, std::move(pairs), kOneSlot);
  for (; !sums.empty(); sums.pop_back())
    first_operations_.append(shape_of(Opcode::Moment, sums.back()), sums.back());
  return destination;
}

void PotentialLowering::locate_term_moments(Program& program) {
  std::vector<Words> pairs(terms_.count - terms_.first_further);
  const auto add = [&](std::uint32_t term, Slot first, Slot second) {
    Words& own = pairs[term - terms_.first_further];
    own.insert(own.end(), {first, second});
  };
  for (const std::uint32_t term : multiplied_) {
    const auto [first, second] = literals_.factors(network_.terms[term].literals);
    add(terms_.weight_of[term], first, second);
  }
  for (std::uint32_t weight = 0; weight < looked_up_.size(); ++weight) {
    if (looked_up_[weight]) add(terms_.first_further + weight, first_count_ + weight, kOneSlot);
  }
  std::vector<bool> counted(tables_.size());
  for (std::size_t index = 0; index < plan_.potentials.size(); ++index) {
    const Potential& potential = plan_.potentials[index];
    if (!potential.units.empty() && !counted[table_of_[index]]) {
      counted[table_of_[index]] = true;
      const Table& table = tables_[table_of_[index]];
      const Slot first =
          is_table(index) ? table.first + table.contents.entries : program.means[potential.units[0]];
      for (const Link& link : table.contents.links) add(link.term, first + link.entry, link.slot);
    }
  }
  for (const std::uint32_t term : terms_.fixed) {
    if (term >= terms_.first_further) pairs[term - terms_.first_further] = {kZeroSlot, kOneSlot};
  }
  for (Words& own : pairs) {
    if (own.size() > 2) own = {moment_of(std::move(own)), kOneSlot};
    program.moments.insert(program.moments.end(), own.begin(), own.end());
  }
}

PotentialLowering::Words PotentialLowering::rest_of_term(const Program& program, std::uint32_t potential,
                                                         Terms::InputUse use) {
  Product rest = network_.terms[use.term].literals;
  std::erase(rest, Literal{use.input});
  const Slot clamped = literals_.product(rest);
  const Potential& own = plan_.potentials[potential];
  if (own.units.empty() || own.units == std::vector{use.input}) return {clamped, kOneSlot};
  if (!is_table(potential)) return {program.means[own.units[0]], clamped};
  const Table& table = tables_[table_of_[potential]];
  Words pairs;
  own.for_entries(network_, rest, [&](std::size_t entry, double sign) {
    pairs.push_back(table.first + table.contents.entries + entry);
    pairs.push_back(literals_.with_sign(clamped, sign));
  });
  return pairs;
}

OperationList PotentialLowering::locate_results(Program& program) && {
  std::vector<std::uint32_t> potential_of(network_.terms.size());
  for (std::uint32_t index = 0; index < plan_.potentials.size(); ++index) {
    const Potential& potential = plan_.potentials[index];
    for (const std::uint32_t term : potential.terms) potential_of[term] = index;
    if (potential.units.size() == 1 && network_.is_categorical(potential.units[0]))
      program.means[potential.units[0]] =
          tables_[table_of_[index]].first + tables_[table_of_[index]].contents.entries;
  }
  for (UnitId unit = 0; unit < network_.unit_count(); ++unit) {
    if (network_.is_categorical(unit) && plan_.step_of[unit] == kNone)
      program.means[unit] = literals_.of({unit, 0});
  }
  locate_term_moments(program);
  for (const Terms::InputUse use : terms_.input_uses)
    program.input_moments.push_back(moment_of(rest_of_term(program, potential_of[use.term], use)));
  return std::move(first_operations_).finish();
}

}  // namespace bmc::lower
