#include "compiler/front/sema/arguments.hpp"

#include <cmath>

#include "compiler/front/sema/evaluate.hpp"
#include "compiler/front/sema/located_error.hpp"
#include "compiler/front/sema/select.hpp"
#include "grammar/parser.hpp"
#include "runtime/model/source_text.hpp"
#include "runtime/model/spelling.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/option_names.hpp"
#include "runtime/support/text.hpp"

namespace bmc::sema {
namespace {

constexpr std::size_t kMostPairs = 10'000'000;

void read_each(std::string_view option, const std::vector<std::string>& arguments, auto parse,
               const auto& consume) {
  for (const std::string& argument : arguments) {
    try {
      for (const auto& node : parse(argument)) consume(node);
    } catch (const syntax::SourceError& error) {
      throw located_error({option, argument}, error);
    }
  }
}

// A lone word or number, which may be a spelling. Anything computed is a value in the network's coding.
std::optional<std::string> literal_of(const syntax::Expression& value) {
  using Kind = syntax::Token::Kind;
  const syntax::Token& first = value.postfix.front();
  const bool negated = value.postfix.size() == 2 && value.postfix[1].kind == Kind::Negate;
  if (first.kind == Kind::Number && (negated || value.postfix.size() == 1))
    return fmt::format("{}", negated ? -first.number : first.number);
  return value.postfix.size() == 1 ? std::optional(first.name) : std::nullopt;
}

// With states "1", "2", someone who writes 0 for off would also write 1 for on.
bool contradicts_the_coding(const Spelling* own) {
  if (own == nullptr) return false;
  const double on = read_number(own->on()).value_or(1);
  return read_number(own->off()) == 1 || on == 0 || on == -1;
}

double clamp_state(const syntax::Expression& value, UnitId unit, const Model& model) {
  const Network& network = model.network;
  const Spelling* own = own_spelling(network, unit);
  if (const std::optional<std::string> text = literal_of(value); own != nullptr && text) {
    if (const std::optional<std::uint32_t> state = read_category(*text, network, unit)) return *state;
    if (model.scope.find(*text) == nullptr) {
      fail(value.span, "'{}' has no state '{}'; it takes {}", network.unit_name(unit), *text,
           listed(own->labels, [](const std::string& label) { return "'" + label + "'"; }));
    }
  }
  const double number = evaluate_number(value, model.scope);
  if (!network.can_take(unit, number)) {
    fail(value.span, "'{}' takes a state from 0 to {}, not {}", network.unit_name(unit),
         network.state_counts[unit] - 1, number);
  }
  return number + 0.0;  // not -0
}

// A label such as I-place parses as a difference.
void reject_unquoted_label(const syntax::Expression& value, UnitId unit, const Model& model) {
  const Spelling* own = own_spelling(model.network, unit);
  const syntax::Token& first = value.postfix.front();
  if (own == nullptr || value.postfix.size() == 1 || first.kind != syntax::Token::Kind::Name ||
      model.scope.find(first.name) != nullptr)
    return;
  const auto starts = [&](const std::string& label) { return label.starts_with(first.name); };
  auto label = std::ranges::find_if(own->labels, [&](const std::string& each) {
    return starts(each) && each.ends_with(value.postfix[1].name);
  });
  if (label == own->labels.end()) label = std::ranges::find_if(own->labels, starts);
  if (label != own->labels.end())
    fail(value.span, "a label that is not one word needs double quotes, as in \"{}\"", *label);
}

double clamp_value(const syntax::Expression& value, UnitId unit, const Model& model) {
  const Network& network = model.network;
  if (network.roles[unit] == Role::RealInput) return evaluate_number(value, model.scope);
  reject_unquoted_label(value, unit, model);
  if (network.is_categorical(unit)) return clamp_state(value, unit, model);
  if (const std::optional<std::string> text = literal_of(value)) {
    const Spelling* own = own_spelling(network, unit);
    const bool is_word = value.postfix.front().kind == syntax::Token::Kind::Name;
    const Reading reading = is_word ? read_state(*text, own) : read_own_state(*text, own);
    if (reading == Reading::On) return 1;
    if (reading == Reading::Off) return network.off_value();
    if (is_word ? own != nullptr && model.scope.find(*text) == nullptr : contradicts_the_coding(own))
      fail(value.span, "'{}' takes '{}' or '{}', not '{}'", network.unit_name(unit), own->off(), own->on(),
           *text);
  }
  const double number = evaluate_number(value, model.scope);
  if (number != 1 && number != network.off_value()) {
    fail(value.span, "'{}' takes {} or 1, not {}", network.unit_name(unit), network.off_value(), number);
  }
  return number;
}

}  // namespace

Overrides read_overrides(const std::vector<std::string>& arguments) {
  Overrides overrides;
  read_each(option("defines"), arguments, syntax::parse_assignments,
            [&](const syntax::Assignment& assignment) {
              const syntax::UnitSet& target = assignment.units;
              if (target.braced || !is_bare(target) || !target.members[0].indices.empty())
                fail(target.span, "expected the name of a const");
              overrides[target.members[0].name.text] = evaluate_number(assignment.value, Scope{});
            });
  return overrides;
}

std::vector<double> read_clamps(const std::vector<std::string>& arguments, const Model& model) {
  const Network& network = model.network;
  std::vector<double> clamps(network.unit_count(), NAN);
  read_each(option("clamp"), arguments, syntax::parse_assignments, [&](const syntax::Assignment& assignment) {
    for (const UnitId unit : select_units(assignment.units, model.scope)) {
      if (!std::isnan(clamps[unit]))
        fail(assignment.units.span, "'{}' is clamped twice", network.unit_name(unit));
      clamps[unit] = clamp_value(assignment.value, unit, model);
    }
  });
  return clamps;
}

void require_inputs(const Network& network, const std::vector<double>& clamps) {
  std::vector<UnitId> unset = network.inputs();
  std::erase_if(unset, [&](UnitId unit) { return !std::isnan(clamps[unit]); });
  if (!unset.empty() && network.objective == Objective::Conditional) {
    throw InputError(fmt::format("every input needs a value, as in {}; none was given for {}",
                                 option("clamp", fmt::format("'{}=1'", unit_source(network, unset[0]))),
                                 listed(unset, [&](UnitId unit) { return network.unit_name(unit); })));
  }
}

std::vector<std::pair<UnitId, UnitId>> read_pairs(const std::vector<std::string>& arguments,
                                                  const Model& model) {
  std::vector<std::pair<UnitId, UnitId>> pairs;
  const auto select = [&](const syntax::UnitSet& set) {
    std::vector<UnitId> units = select_units(set, model.scope);
    for (const UnitId unit : units) {
      if (!model.network.is_categorical(unit)) continue;
      fail(set.span, "a pair's correlation needs two-state units, but '{}' has {}",
           model.network.unit_name(unit), model.network.state_counts[unit] + 0);
    }
    return units;
  };
  read_each(option("pairs"), arguments, syntax::parse_pairs, [&](const syntax::Terms& terms) {
    if (terms.value) fail(terms.value->span, "a pair takes no value");
    if (terms.sets.size() > 2) fail(terms.sets[2].span, "a pair has two units");
    const std::vector<UnitId> left = select(terms.sets[0]);
    const std::vector<UnitId> right = select(terms.sets[1]);
    const syntax::Span span{terms.sets[0].span.begin, terms.sets[1].span.end};
    if (count_pairs(left, right) == 0) fail(span, "a pair needs two different units");
    if (pairs.size() + count_pairs(left, right) > kMostPairs)
      fail(span, "this makes {} pairs, past the limit of 10^7", pairs.size() + count_pairs(left, right));
    for_each_pair(left, right, [&](UnitId a, UnitId b) { pairs.emplace_back(a, b); });
  });
  std::ranges::sort(pairs);
  pairs.erase(std::unique(pairs.begin(), pairs.end()), pairs.end());
  return pairs;
}

}  // namespace bmc::sema
