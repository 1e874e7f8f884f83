#include "compiler/front/sema/elaborate.hpp"

#include <filesystem>
#include <utility>

#include "compiler/front/sema/blocks.hpp"
#include "compiler/front/sema/declarations.hpp"
#include "compiler/front/sema/expand.hpp"
#include "compiler/front/sema/full_names.hpp"
#include "compiler/front/sema/located_error.hpp"
#include "compiler/front/sema/loop_check.hpp"
#include "compiler/front/sema/settings.hpp"
#include "grammar/parser.hpp"
#include "grammar/words.hpp"
#include "runtime/model/source_text.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/option_names.hpp"

namespace bmc::sema {
namespace {

using namespace syntax;

// A const in a loop or an array of params, which no single token gives away.
std::optional<Span> new_form_in(const Statement& statement) {
  if (const auto* param = std::get_if<Param>(&statement.node);
      param != nullptr && !param->array.shape.empty())
    return param->array.span;
  if (const auto* loop = std::get_if<Loop>(&statement.node)) {
    for (const Statement& inner : loop->body) {
      if (std::holds_alternative<Constant>(inner.node)) return inner.span;
      if (const std::optional<Span> found = new_form_in(inner)) return found;
    }
  }
  return std::nullopt;
}

class Elaborator {
 public:
  Elaborator(Model& model, const Overrides& overrides)
      : network_(model.network),
        scope_(model.scope),
        overrides_(overrides),
        declarations_(network_, scope_),
        expander_(network_, scope_) {}

  void run_top_level(const Statement& statement, std::optional<Span> new_form) {
    if (format_one_) refuse(new_form ? new_form : new_form_in(statement));
    if (const auto* setting = std::get_if<Setting>(&statement.node)) return run(*setting, statement.span);
    if (const auto* constant = std::get_if<Constant>(&statement.node)) return run(*constant);
    if (std::holds_alternative<Loop>(statement.node) || std::holds_alternative<Choice>(statement.node))
      passes_ = check_ahead(statement, {passes_, expander_.count()}, scope_).passes;
    walk(statement, scope_, *this);
    if (!past_settings_) past_settings_ = statement.span;
  }

  void operator()(const Statement& statement) {
    const auto& [node, span] = statement;
    if (const auto* terms = std::get_if<Terms>(&node)) return expander_.expand(*terms, span);
    if (const auto* forbid = std::get_if<Forbid>(&node)) return expander_.expand(*forbid, span);
    if (const auto* param = std::get_if<Param>(&node)) return declarations_.declare(*param);
    if (const auto* units = std::get_if<Units>(&node)) return declarations_.declare(*units, span);
    if (const auto* states = std::get_if<States>(&node)) return declarations_.spell(*states, span);
    run(std::get<Loop>(node));
  }

  void finish() {
    expander_.finish();
    check_full_names(network_, scope_);
  }

 private:
  void refuse(std::optional<Span> new_form) const {
    if (new_form)
      throw SourceError(*new_form, "this needs format 2", {{format_one_, "the file says format 1 here"}});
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
    if (keyword == "format") {
      if (read_format(setting, scope_) == 1) format_one_ = span;
    } else {
      apply_setting(setting, scope_, network_);
    }
    if (format_one_ && any_const_) refuse(span);
  }

  void run(const Constant& constant) {
    const double written = evaluate_number(constant.value, scope_);
    const auto given = overrides_.find(constant.name.text);
    scope_.declare(constant.name, {.value = given == overrides_.end() ? written : given->second});
    any_const_ = true;
  }

  void run(const Loop& loop) {
    const std::int64_t first = evaluate_whole(loop.first, scope_, "a loop bound");
    const std::int64_t end = evaluate_whole(loop.end, scope_, "a loop bound");
    Symbol& variable = scope_.declare(loop.variable, {.kind = Symbol::Kind::LoopVariable});
    for (std::int64_t value = first; value < end; ++value) {
      variable.value = static_cast<double>(value);
      walk(loop.body, scope_, *this);
    }
    scope_.forget(loop.variable);
  }

  Network& network_;
  Scope& scope_;
  const Overrides& overrides_;
  Declarations declarations_;
  Expander expander_;
  std::map<std::string, Span> settings_;
  std::optional<Span> format_one_;
  std::optional<Span> past_settings_;
  bool any_const_ = false;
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
    parse_file(source.text, [&](const Statement& statement, std::optional<Span> new_form) {
      elaborator.run_top_level(statement, new_form);
    });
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
    if (network.unit_count() > kMaxUnits ||
        network.edges.size() + network.terms.size() + network.forbidden.size() > kMaxEdges)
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
