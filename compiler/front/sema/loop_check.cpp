#include "compiler/front/sema/loop_check.hpp"

#include <algorithm>

#include "compiler/front/sema/evaluate.hpp"
#include "compiler/front/sema/select.hpp"

namespace bmc::sema {
namespace {

using namespace syntax;

void check_names(const Expression& expression, const Scope& scope) {
  for (const Token& token : expression.postfix) {
    if (token.kind == Token::Kind::Name) static_cast<void>(scope.number(token.name, token.span));
  }
}

void check_names(const UnitSet& set, const Scope& scope) {
  for (const Reference& reference : set.members) {
    static_cast<void>(scope.units(reference.name));
    for (const Index& index : reference.indices) {
      check_names(index.first, scope);
      if (index.end) check_names(*index.end, scope);
    }
  }
}

void check_names(const Loop& loop, Scope& scope) {
  check_names(loop.first, scope);
  check_names(loop.end, scope);
  scope.declare(loop.variable, {.kind = Symbol::Kind::LoopVariable});
  for (const Statement& statement : loop.body) {
    if (const auto* edges = std::get_if<Edges>(&statement.node)) {
      check_names(edges->left, scope);
      check_names(edges->right, scope);
      if (edges->value) check_names(edges->value->expression, scope);
    } else if (const auto* bias = std::get_if<Bias>(&statement.node)) {
      check_names(bias->units, scope);
      if (bias->value) check_names(bias->value->expression, scope);
    } else if (const auto* states = std::get_if<States>(&statement.node)) {
      check_names(states->units, scope);
    } else if (const auto* inner = std::get_if<Loop>(&statement.node)) {
      check_names(*inner, scope);
    } else {
      fail(statement.span, "a loop can hold only edges, biases, states and other loops");
    }
  }
  scope.forget(loop.variable);
}

bool mentions(const Expression& expression, const std::string& name) {
  return std::ranges::any_of(expression.postfix, [&](const Token& token) { return token.name == name; });
}

bool sized_by(const UnitSet& set, const std::string& name) {
  return std::ranges::any_of(set.members, [&](const Reference& reference) {
    return std::ranges::any_of(reference.indices, [&](const Index& index) {
      return index.end && (mentions(index.first, name) || mentions(*index.end, name));
    });
  });
}

// Whether passes differ in how much they do, so that they must be counted one by one.
bool sized_by(const std::vector<Statement>& body, const std::string& name) {
  return std::ranges::any_of(body, [&](const Statement& statement) {
    if (const auto* edges = std::get_if<Edges>(&statement.node)) {
      return sized_by(edges->left, name) || sized_by(edges->right, name);
    }
    const auto* loop = std::get_if<Loop>(&statement.node);
    return loop != nullptr &&
           (mentions(loop->first, name) || mentions(loop->end, name) || sized_by(loop->body, name));
  });
}

// A lower bound, whichever way the members overlap.
double least_units(const UnitSet& set, const Scope& scope) {
  std::size_t largest = 0;
  for (const Reference& reference : set.members) largest = std::max(largest, count_units(reference, scope));
  return static_cast<double>(largest);
}

double least_edges(const Edges& edges, const Scope& scope) {
  const double left = least_units(edges.left, scope);
  const double right = least_units(edges.right, scope);
  if (names_one_unit(edges.left, scope) && names_one_unit(edges.right, scope)) return 1;
  const double shared = std::min(left, right);
  return (left * right) - (shared * (shared + 1) / 2);
}

void count(const Loop& loop, double repeats, LoopSize& total, Scope& scope) {
  const std::int64_t first = evaluate_whole(loop.first, scope, "a loop bound");
  const std::int64_t end = evaluate_whole(loop.end, scope, "a loop bound");
  if (end <= first) return;
  const auto passes = static_cast<double>(end - first);
  total.passes += repeats * passes;
  if (total.passes > kMaxLoopPasses) {
    fail({loop.first.span.begin, loop.end.span.end}, "this passes the limit of 10^8 loop passes");
  }
  const bool alike = !sized_by(loop.body, loop.variable.text);
  if (alike) repeats *= passes;
  Symbol& variable = scope.declare(loop.variable, {.kind = Symbol::Kind::LoopVariable});
  for (std::int64_t value = first; value < (alike ? first + 1 : end); ++value) {
    variable.value = static_cast<double>(value);
    for (const Statement& statement : loop.body) {
      if (const auto* inner = std::get_if<Loop>(&statement.node)) count(*inner, repeats, total, scope);
      if (const auto* edges = std::get_if<Edges>(&statement.node))
        total.edges += repeats * least_edges(*edges, scope);
      if (total.edges > kMaxEdges) fail_edge_limit(statement.span);
    }
  }
  scope.forget(loop.variable);
}

}  // namespace

LoopSize check_loop(const Loop& loop, LoopSize before, Scope& scope) {
  check_names(loop, scope);
  count(loop, 1, before, scope);
  return before;
}

void fail_edge_limit(Span span) {
  fail(span, "this passes the limit of 5x10^7 edges");
}

}  // namespace bmc::sema
