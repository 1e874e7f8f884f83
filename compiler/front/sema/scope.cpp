#include "compiler/front/sema/scope.hpp"

#include <numbers>

#include "grammar/words.hpp"

namespace bmc::sema {

Symbol& Scope::declare(const syntax::Name& name, Symbol symbol) {
  if (name.text.empty()) fail(name.span, "a name cannot be empty");
  symbol.span = name.span;
  const auto [entry, added] = symbols_.try_emplace(name.text, std::move(symbol));
  if (!added) {
    throw syntax::SourceError(name.span, fmt::format("'{}' is already declared", name.text),
                              {{entry->second.span, "first declared here"}});
  }
  return entry->second;
}

const Symbol* Scope::find(const std::string& name) const {
  const auto entry = symbols_.find(name);
  return entry == symbols_.end() ? nullptr : &entry->second;
}

const Symbol& Scope::units(const syntax::Name& name) const {
  const Symbol* symbol = find(name.text);
  if (symbol == nullptr) fail(name.span, "unknown unit '{}'{}", name.text, suggestion(name.text, true));
  if (symbol->kind != Symbol::Kind::Units) fail(name.span, "'{}' is a number, not a unit", name.text);
  return *symbol;
}

const Symbol& Scope::number(const std::string& name, syntax::Span span) const {
  static const Symbol kPi{.value = std::numbers::pi};
  const Symbol* symbol = find(name);
  if (symbol == nullptr && name == "pi") return kPi;
  if (symbol == nullptr) fail(span, "unknown name '{}'{}", name, suggestion(name, false));
  if (symbol->kind == Symbol::Kind::Units) fail(span, "'{}' is a unit, not a number", name);
  return *symbol;
}

std::string Scope::suggestion(const std::string& name, bool among_units) const {
  std::vector<std::string_view> candidates;
  for (const auto& [candidate, symbol] : symbols_) {
    if ((symbol.kind == Symbol::Kind::Units) == among_units) candidates.push_back(candidate);
  }
  return syntax::suggestion(name, candidates);
}

}  // namespace bmc::sema
