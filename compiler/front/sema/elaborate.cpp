#include "compiler/front/sema/elaborate.hpp"

#include <cmath>
#include <filesystem>
#include <utility>

#include "compiler/front/sema/connections.hpp"
#include "compiler/front/sema/evaluate.hpp"
#include "compiler/front/sema/full_names.hpp"
#include "compiler/front/sema/located_error.hpp"
#include "compiler/front/sema/loop_check.hpp"
#include "compiler/front/sema/select.hpp"
#include "compiler/front/sema/settings.hpp"
#include "grammar/parser.hpp"
#include "grammar/words.hpp"
#include "runtime/model/builder.hpp"
#include "runtime/model/source_text.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/option_names.hpp"

namespace bmc::sema {
namespace {

using namespace syntax;

class Elaborator {
 public:
  Elaborator(Model& model, const Overrides& overrides)
      : network_(model.network), scope_(model.scope), overrides_(overrides), connections_(network_) {}

  void run_top_level(const Statement& statement) {
    if (const auto* loop = std::get_if<Loop>(&statement.node)) {
      passes_ = check_loop(*loop, {passes_, static_cast<double>(connections_.edge_count())}, scope_).passes;
    }
    run(statement);
    if (!past_settings_ && !std::holds_alternative<Setting>(statement.node)) past_settings_ = statement.span;
  }

  void finish() {
    connections_.finish();
    check_full_names(network_, scope_);
  }

 private:
  void run(const Statement& statement) {
    std::visit([&](const auto& node) { run(node, statement.span); }, statement.node);
  }

  void run(const Setting& setting, Span span) {
    const std::string& keyword = setting.keyword.text;
    if (const auto [first, added] = settings_.try_emplace(keyword, span); !added) {
      throw SourceError(span, fmt::format("'{}' is set twice", keyword), {{first->second, "first set here"}});
    }
    if (past_settings_) {
      throw SourceError(span, fmt::format("'{}' is a setting, and settings come first", keyword),
                        {{past_settings_, "move it above this statement"}});
    }
    apply_setting(setting, network_);
  }

  void run(const Constant& constant, Span /*span*/) {
    const double written = evaluate_number(constant.value, scope_);
    const auto given = overrides_.find(constant.name.text);
    scope_.declare(constant.name, {.value = given == overrides_.end() ? written : given->second});
  }

  void run(const Param& param, Span /*span*/) {
    if (param.value && param.value->fixed)
      fail(param.value->span, "a param is trainable; use a const for a fixed value");
    const double value = param.value ? evaluate_number(param.value->expression, scope_) : 0;
    const auto index = static_cast<std::uint32_t>(network_.tied_names.size());
    scope_.declare(param.name, {.kind = Symbol::Kind::Param, .first = index});
    network_.tied_names.push_back(param.name.text);
    network_.add_parameter({Parameter::Kind::Tied, param.value.has_value(), index}, value);
  }

  void run(const Units& units, Span span) {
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

  void declare_group(const Array& group, const std::vector<Array>& members, Role role) {
    if (!group.shape.empty()) fail(group.span, "a group takes its size from its members, so it has no '[ ]'");
    const auto first = static_cast<UnitId>(network_.unit_count());
    Symbol& symbol = scope_.declare(group.name, {.kind = Symbol::Kind::Units, .first = first});
    network_.groups.push_back({group.name.text, role, network_.declarations.size(), members.size()});
    for (const Array& member : members) declare_array(member, role);
    symbol.shape = {static_cast<std::uint32_t>(network_.unit_count() - first)};
  }

  void declare_array(const Array& array, Role role) {
    const auto fail_unit_limit = [&] { fail(array.span, "this passes the limit of 10^7 units"); };
    std::vector<std::uint32_t> shape;
    std::size_t size = 1;
    for (const Expression& dimension : array.shape) {
      const std::int64_t extent = evaluate_whole(dimension, scope_, "a size");
      if (extent < 0) fail(dimension.span, "a size cannot be negative, but this is {}", extent);
      if (std::cmp_greater(extent, kMaxUnits)) fail_unit_limit();
      shape.push_back(static_cast<std::uint32_t>(extent));
      size = std::min(size * shape.back(), kMaxUnits + 1);
    }
    if (network_.unit_count() + size > kMaxUnits) fail_unit_limit();
    scope_.declare(
        array.name,
        {.kind = Symbol::Kind::Units, .first = static_cast<UnitId>(network_.unit_count()), .shape = shape});
    network_.declare(array.name.text, std::move(shape), role);
  }

  void run(const States& states, Span span) {
    if (states.off.text == states.on.text) fail(states.on.span, "off and on cannot be spelled alike");
    for (const UnitId unit : select_units(states.units, scope_)) {
      if (network_.roles[unit] == Role::RealInput) {
        fail(states.units.span, "'{}' is real, so it has no states", network_.unit_name(unit));
      }
      if (network_.spelling_of[unit] != kNone) {
        throw SourceError(span, fmt::format("the states of '{}' are set twice", network_.unit_name(unit)),
                          {{states_spans_[network_.spelling_of[unit]], "first set here"}});
      }
      network_.spelling_of[unit] = network_.spellings.size();
    }
    network_.spellings.push_back({{states.off.text, states.on.text}});
    states_spans_.push_back(span);
  }

  Setter setter_of(const std::optional<Value>& value, Span span) const {
    if (!value) return {NetworkBuilder::trainable(), span};
    const Weight weight = evaluate_weight(value->expression, scope_);
    if (value->fixed && !weight.fixed()) fail(value->span, "a param is trainable, so it cannot be fixed");
    if (!std::isfinite(weight.value(network_.values.data())))
      fail(value->expression.span, "this value is not finite");
    return {value->fixed || !weight.fixed() ? weight : NetworkBuilder::trainable(weight.coefficient), span};
  }

  void run(const Edges& edges, Span span) {
    const std::vector<UnitId> left = select_units(edges.left, scope_);
    const std::vector<UnitId> right = select_units(edges.right, scope_);
    if (left == right && names_one_unit(edges.left, scope_) && names_one_unit(edges.right, scope_)) {
      fail(span, "an edge cannot join '{}' to itself", network_.unit_name(left[0]));
    }
    const Setter setter = setter_of(edges.value, span);
    const std::size_t count = count_pairs(left, right);
    if (connections_.edge_count() + count > kMaxEdges) fail_edge_limit(span);
    if (count > 0) connections_.begin(setter);
    for_each_pair(left, right, [&](UnitId a, UnitId b) { connections_.add_edge(a, b); });
  }

  void run(const Bias& bias, Span span) {
    const std::vector<UnitId> units = select_units(bias.units, scope_);
    const Setter setter = setter_of(bias.value, span);
    if (!units.empty()) connections_.begin(setter);
    for (const UnitId unit : units) connections_.add_bias(unit);
  }

  void run(const Loop& loop, Span /*span*/) {
    const std::int64_t first = evaluate_whole(loop.first, scope_, "a loop bound");
    const std::int64_t end = evaluate_whole(loop.end, scope_, "a loop bound");
    Symbol& variable = scope_.declare(loop.variable, {.kind = Symbol::Kind::LoopVariable});
    for (std::int64_t value = first; value < end; ++value) {
      variable.value = static_cast<double>(value);
      for (const Statement& statement : loop.body) run(statement);
    }
    scope_.forget(loop.variable);
  }

  Network& network_;
  Scope& scope_;
  const Overrides& overrides_;
  Connections connections_;
  std::map<std::string, Span> settings_;
  std::optional<Span> past_settings_;
  std::vector<Span> states_spans_;
  double passes_ = 0;
};

void check_overrides(const Overrides& overrides, const Scope& scope, std::string_view file) {
  for (const auto& [name, value] : overrides) {
    const Symbol* symbol = scope.find(name);
    if (symbol != nullptr && symbol->kind == Symbol::Kind::Constant) continue;
    throw InputError(fmt::format("{}: {} has no const of that name{}", option("defines", name), file,
                                 symbol == nullptr ? scope.suggestion(name, false) : ""));
  }
}

}  // namespace

Model elaborate(const Source& source, const Overrides& overrides) {
  Model model;
  model.network.name = syntax::identifier_from(std::filesystem::path(source.name).stem());
  model.network.origin = origin_in(source.text);
  try {
    Elaborator elaborator(model, overrides);
    parse_file(source.text, [&](const Statement& statement) { elaborator.run_top_level(statement); });
    elaborator.finish();
    if (model.network.unit_count() == 0)
      fail({}, "the network has no units; declare some, as in 'output a, b'");
  } catch (const SourceError& error) {
    throw located_error(source, error);
  }
  check_overrides(overrides, model.scope, source.name);
  return model;
}

Model model_of(Network network, const std::string& source) {
  Scope scope;
  try {
    if (network.unit_count() == 0) fail({}, "the model has no variables");
    if (network.unit_count() > kMaxUnits || network.edges.size() > kMaxEdges)
      fail({}, "this passes the limit of 10^7 units or 5x10^7 edges");
    for (const Declaration& declared : network.declarations) {
      if (declared.name.find_first_of(std::string_view("\0\r\n", 3)) != std::string::npos)
        fail({}, "a label holds a line end or a NUL, which no unit's name can");
      scope.declare({declared.name},
                    {.kind = Symbol::Kind::Units, .first = declared.first, .shape = declared.shape});
    }
    check_full_names(network, scope);
  } catch (const SourceError& error) {
    throw InputError(source, error.what());
  }
  return {std::move(network), std::move(scope)};
}

}  // namespace bmc::sema
