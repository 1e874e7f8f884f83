#include "compiler/front/sema/loop_check.hpp"

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <span>

#include "compiler/front/sema/blocks.hpp"
#include "compiler/front/sema/expand.hpp"
#include "compiler/front/sema/select.hpp"

namespace bmc::sema {
namespace {

using namespace syntax;

std::span<const UnitSet> sets_of(const Statement& statement) {
  if (const auto* terms = std::get_if<Terms>(&statement.node)) return terms->sets;
  if (const auto* forbid = std::get_if<Forbid>(&statement.node)) return forbid->sets;
  return {};
}

void check_set(const UnitSet& set, const Scope& scope) {
  for (const Reference& reference : set.members) {
    static_cast<void>(scope.units(reference.name));
    for (const Index& index : reference.indices) {
      check_names(index.first, scope);
      if (index.end) check_names(*index.end, scope);
    }
    if (reference.state && !state_is_spelled(reference, scope)) check_names(*reference.state, scope);
  }
}

void check_statement(const Statement& statement, Scope& scope) {
  const auto check_block = [&](const Block& block) {
    for (const Statement& inner : block) check_statement(inner, scope);
    forget_consts(block, scope);
  };
  for (const UnitSet& set : sets_of(statement)) check_set(set, scope);
  if (const auto* terms = std::get_if<Terms>(&statement.node)) {
    if (terms->value) check_names(terms->value->expression, scope);
  } else if (const auto* states = std::get_if<States>(&statement.node)) {
    check_set(states->units, scope);
  } else if (const auto* constant = std::get_if<Constant>(&statement.node)) {
    check_names(constant->value, scope);
    scope.declare(constant->name, {});
  } else if (const auto* loop = std::get_if<Loop>(&statement.node)) {
    check_names(loop->first, scope);
    check_names(loop->end, scope);
    scope.declare(loop->variable, {.kind = Symbol::Kind::LoopVariable});
    check_block(loop->body);
    scope.forget(loop->variable);
  } else if (const auto* choice = std::get_if<Choice>(&statement.node)) {
    for (const auto& [condition, body] : choice->branches) {
      if (condition) check_names(*condition, scope);
      check_block(body);
    }
  } else if (!std::holds_alternative<Forbid>(statement.node)) {
    fail(statement.span, "settings, units and params cannot be inside a loop or an 'if'");
  }
}

// Whether passes differ in how much they do, so that they must be counted one by one. `varying` holds the
// loop's variable and the consts that follow from it.
bool sized_by(const Block& block, std::vector<std::string_view> varying) {
  const auto varies = [&](const Expression& expression) {
    return std::ranges::any_of(expression.postfix, [&](const Token& token) {
      return std::ranges::find(varying, token.name) != varying.end();
    });
  };
  const auto reference_varies = [&](const Reference& reference) {
    return std::ranges::any_of(reference.indices, [&](const Index& index) {
      return index.end && (varies(index.first) || varies(*index.end));
    });
  };
  for (const Statement& statement : block) {
    for (const UnitSet& set : sets_of(statement)) {
      if (std::ranges::any_of(set.members, reference_varies)) return true;
    }
    if (const auto* constant = std::get_if<Constant>(&statement.node)) {
      if (varies(constant->value)) varying.emplace_back(constant->name.text);
    } else if (const auto* loop = std::get_if<Loop>(&statement.node)) {
      if (varies(loop->first) || varies(loop->end) || sized_by(loop->body, varying)) return true;
    } else if (const auto* choice = std::get_if<Choice>(&statement.node)) {
      for (const auto& [condition, body] : choice->branches) {
        if ((condition && varies(*condition)) || sized_by(body, varying)) return true;
      }
    }
  }
  return false;
}

// Lower bounds for a set, whichever way its members overlap.
struct Least {
  double units = 0;
  double literals_each = 1;
  bool single = false;
  UnitId first = 0;  // it lies within these units
  UnitId end = 0;
};

Least least_of(const UnitSet& set, const Scope& scope) {
  Least least{.single = names_one_unit(set, scope)};
  for (const Reference& reference : set.members) {
    const auto units = static_cast<double>(count_units(reference, scope));
    if (units <= least.units) continue;
    const Symbol& symbol = scope.units(reference.name);
    least.units = units;
    least.literals_each = reference.state ? 1 : symbol.fewest_states - 1;
    least.first = set.members.size() == 1 ? symbol.first : 0;
    least.end = set.members.size() == 1 ? symbol.first + Declaration{.shape = symbol.shape}.size() : kNone;
  }
  return least;
}

// At most what Expander counts for the statement.
double least_products(const Statement& statement, const Scope& scope) {
  const std::span sets = sets_of(statement);
  const auto* terms = std::get_if<Terms>(&statement.node);
  const bool sets_biases = sets.size() == 1 && terms != nullptr && !(terms->value && terms->value->adds);
  if (sets.empty() || sets.size() > kMaxLiterals || sets_biases) return 0;
  boost::container::small_vector<Least, 4> bounds;
  double count = 1;
  for (const UnitSet& set : sets) count *= bounds.emplace_back(least_of(set, scope)).literals_each;
  const auto overlap = [](const Least& a, const Least& b) { return a.first < b.end && b.first < a.end; };
  if (sets.size() == 2 && !(bounds[0].single && bounds[1].single)) {
    const double shared = overlap(bounds[0], bounds[1]) ? std::min(bounds[0].units, bounds[1].units) : 0;
    return count * ((bounds[0].units * bounds[1].units) - (shared * (shared + 1) / 2));
  }
  for (const Least& set : bounds) {
    if (set.single) continue;
    // The sets taken before it that may equal it.
    const auto equals = static_cast<double>(std::ranges::count_if(
        bounds, [&](const Least& other) { return (other.single || &other < &set) && overlap(set, other); }));
    count *= std::max(set.units - equals, 0.0) / (equals + 1);
  }
  return count;
}

class Counter {
 public:
  Counter(LoopSize& total, Scope& scope, double repeats) : total_(total), scope_(scope), repeats_(repeats) {}

  void operator()(const Statement& statement) const {
    if (const auto* loop = std::get_if<Loop>(&statement.node)) return count(*loop);
    total_.edges += repeats_ * least_products(statement, scope_);
    if (total_.edges > kMaxEdges) fail_edge_limit(statement.span);
  }

 private:
  void count(const Loop& loop) const {
    const std::int64_t first = evaluate_whole(loop.first, scope_, "a loop bound");
    const std::int64_t end = evaluate_whole(loop.end, scope_, "a loop bound");
    if (end <= first) return;
    const auto passes = static_cast<double>(end - first);
    total_.passes += repeats_ * passes;
    if (total_.passes > kMaxLoopPasses) {
      fail({loop.first.span.begin, loop.end.span.end}, "this passes the limit of 10^8 loop passes");
    }
    const bool alike = !sized_by(loop.body, {loop.variable.text});
    Symbol& variable = scope_.declare(loop.variable, {.kind = Symbol::Kind::LoopVariable});
    for (std::int64_t value = first; value < (alike ? first + 1 : end); ++value) {
      variable.value = static_cast<double>(value);
      walk(loop.body, scope_, Counter(total_, scope_, alike ? repeats_ * passes : repeats_));
    }
    scope_.forget(loop.variable);
  }

  LoopSize& total_;
  Scope& scope_;
  double repeats_;
};

}  // namespace

LoopSize check_ahead(const Statement& statement, LoopSize before, Scope& scope) {
  check_statement(statement, scope);
  walk(statement, scope, Counter(before, scope, 1));
  return before;
}

}  // namespace bmc::sema
