#include "compiler/front/sema/declarations.hpp"

#include <algorithm>
#include <utility>

#include "compiler/front/sema/evaluate.hpp"
#include "compiler/front/sema/select.hpp"

namespace bmc::sema {
namespace {

using namespace syntax;

struct Extent {
  std::vector<std::uint32_t> shape;
  std::size_t size = 1;  // or anything past the limit, if it or a dimension is past the limit
};

Extent evaluate_extent(const Array& array, const Scope& scope) {
  Extent extent;
  for (const Expression& dimension : array.shape) {
    const std::int64_t length = evaluate_whole(dimension, scope, "a size");
    if (length < 0) fail(dimension.span, "a size cannot be negative, but this is {}", length);
    if (std::cmp_greater(length, kMaxUnits)) return {.size = kMaxUnits + 1};
    extent.shape.push_back(static_cast<std::uint32_t>(length));
    extent.size = std::min(extent.size * extent.shape.back(), kMaxUnits + 1);
  }
  return extent;
}

std::uint32_t evaluate_states(const Array& array, Role role, const Scope& scope) {
  if (!array.states) return 2;
  if (role == Role::RealInput) fail(array.states->span, "'{}' is real, so it has no states", array.name.text);
  const std::int64_t states = evaluate_whole(*array.states, scope, "a number of states");
  if (states < 1 || std::cmp_greater(states, kMaxStates))
    fail(array.states->span, "a unit has from 1 to {} states, but this is {}", kMaxStates, states);
  return static_cast<std::uint32_t>(states);
}

void check_labels(const std::vector<Name>& labels) {
  if (labels.size() > kMaxStates) fail(labels[kMaxStates].span, "a unit has at most {} states", kMaxStates);
  for (auto label = labels.begin(); label != labels.end(); ++label) {
    if (std::ranges::find(labels, label->text, &Name::text) != label)
      fail(label->span, "{} cannot be spelled alike", labels.size() == 2 ? "off and on" : "two states");
  }
}

}  // namespace

void Declarations::declare(const Param& param) {
  if (param.array.states) fail(param.array.states->span, "a param is a number, so it has no states");
  if (param.value && param.value->adds) fail(param.value->span, "a param takes its value with '='");
  if (param.value && param.value->fixed)
    fail(param.value->span, "a param is trainable; use a const for a fixed value");
  const double value = param.value ? evaluate_number(param.value->expression, scope_) : 0;
  const auto [shape, size] = evaluate_extent(param.array, scope_);
  const auto first = static_cast<std::uint32_t>(network_.tied_names.size());
  if (first + size > kMaxUnits) fail(param.array.span, "this passes the limit of 10^7 params");
  scope_.declare(param.array.name, {.kind = Symbol::Kind::Param, .first = first, .shape = shape});
  for (std::uint32_t element = 0; element < size; ++element) {
    std::string& name = network_.tied_names.emplace_back(param.array.name.text);
    std::size_t stride = size;
    for (const std::uint32_t length : shape) {
      stride /= length;
      name += fmt::format("[{}]", element / stride % length);
    }
    network_.add_parameter({Parameter::Kind::Tied, param.value.has_value(), first + element}, value);
  }
}

void Declarations::declare(const Units& units, Span span) {
  const std::string& keyword = units.keyword.text;
  if (units.real && keyword != "input") fail(span, "only inputs can be real");
  if (units.real && network_.objective == Objective::Joint) {
    fail(span, "real inputs are always clamped, so 'objective joint' cannot model them");
  }
  Role role = keyword == "hidden" ? Role::Hidden : Role::Output;
  if (keyword == "input") role = units.real ? Role::RealInput : Role::Input;
  for (const Declarator& declarator : units.declarators) {
    if (declarator.members) {
      declare_group(declarator.array, *declarator.members, role);
    } else {
      declare_array(declarator.array, role);
    }
  }
}

void Declarations::declare_group(const Array& group, const std::vector<Array>& members, Role role) {
  if (!group.shape.empty()) fail(group.span, "a group takes its size from its members, so it has no '[ ]'");
  if (group.states) fail(group.span, "each member of a group has its own 'of'");
  const auto first = static_cast<UnitId>(network_.unit_count());
  Symbol& symbol =
      scope_.declare(group.name, {.kind = Symbol::Kind::Units, .first = first, .fewest_states = kMaxStates});
  network_.groups.push_back({group.name.text, role, network_.declarations.size(), members.size()});
  for (const Array& member : members) {
    declare_array(member, role);
    symbol.fewest_states = std::min(symbol.fewest_states, network_.declarations.back().states);
  }
  symbol.shape = {static_cast<std::uint32_t>(network_.unit_count() - first)};
}

void Declarations::declare_array(const Array& array, Role role) {
  auto [shape, size] = evaluate_extent(array, scope_);
  const std::uint32_t states = evaluate_states(array, role, scope_);
  counted_units_ += size * std::max(states - 1, 1U);
  if (counted_units_ > kMaxUnits) {
    fail(array.span, "this passes the limit of 10^7 units{}",
         counted_units_ > network_.unit_count() + size ? ", where one of K states counts K - 1 times" : "");
  }
  scope_.declare(array.name, {.kind = Symbol::Kind::Units,
                              .first = static_cast<UnitId>(network_.unit_count()),
                              .shape = shape,
                              .fewest_states = states});
  network_.declare(array.name.text, std::move(shape), role, states);
}

void Declarations::spell(const States& states, Span span) {
  check_labels(states.labels);
  for (const UnitId unit : select_units(states.units, scope_)) {
    if (network_.roles[unit] == Role::RealInput) {
      fail(states.units.span, "'{}' is real, so it has no states", network_.unit_name(unit));
    }
    if (const std::size_t count = network_.state_counts[unit]; count != states.labels.size()) {
      fail({states.labels.front().span.begin, span.end}, "'{}' has {} state{}, but this spells {}",
           network_.unit_name(unit), count, count == 1 ? "" : "s", states.labels.size());
    }
    if (network_.spelling_of[unit] != kNone) {
      throw SourceError(span, fmt::format("the states of '{}' are set twice", network_.unit_name(unit)),
                        {{states_spans_[network_.spelling_of[unit]], "first set here"}});
    }
    network_.spelling_of[unit] = network_.spellings.size();
  }
  Spelling& spelling = network_.spellings.emplace_back();
  for (const Name& label : states.labels) spelling.labels.push_back(label.text);
  states_spans_.push_back(span);
}

}  // namespace bmc::sema
