// How loops and `if` pass through their blocks, for the check that looks ahead and the run itself.
#pragma once

#include "compiler/front/sema/evaluate.hpp"

namespace bmc::sema {

inline void forget_consts(const syntax::Block& block, Scope& scope) {
  for (const syntax::Statement& statement : block) {
    if (const auto* constant = std::get_if<syntax::Constant>(&statement.node)) scope.forget(constant->name);
  }
}

// Visits the statements that run, other than `const` and `if`, with the local consts in scope.
void walk(const syntax::Block& block, Scope& scope, auto&& visit);

void walk(const syntax::Statement& statement, Scope& scope, auto&& visit) {
  if (const auto* constant = std::get_if<syntax::Constant>(&statement.node)) {
    scope.declare(constant->name, {.value = evaluate_number(constant->value, scope)});
  } else if (const auto* choice = std::get_if<syntax::Choice>(&statement.node)) {
    for (const auto& [condition, body] : choice->branches) {
      if (!condition || evaluate_number(*condition, scope) != 0) return walk(body, scope, visit);
    }
  } else {
    visit(statement);
  }
}

void walk(const syntax::Block& block, Scope& scope, auto&& visit) {
  for (const syntax::Statement& statement : block) walk(statement, scope, visit);
  forget_consts(block, scope);
}

}  // namespace bmc::sema
