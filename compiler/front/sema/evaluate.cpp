#include "compiler/front/sema/evaluate.hpp"

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <cmath>
#include <span>

#include "grammar/words.hpp"

namespace bmc::sema {
namespace {

using Kind = syntax::Token::Kind;

double floor_modulo(double a, double b) {
  const double remainder = std::fmod(a, b);
  return remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

bool compare(Kind operation, double a, double b) {
  switch (operation) {
    case Kind::Equal: return a == b;
    case Kind::Unequal: return a != b;
    case Kind::Less: return a < b;
    case Kind::AtMost: return a <= b;
    case Kind::Greater: return a > b;
    default: return a >= b;
  }
}

double arithmetic(Kind operation, double a, double b) {
  switch (operation) {
    case Kind::Add: return a + b;
    case Kind::Subtract: return a - b;
    case Kind::Multiply: return a * b;
    case Kind::Divide: return a / b;
    case Kind::FloorDivide: return std::round((a - floor_modulo(a, b)) / b);
    case Kind::Modulo: return floor_modulo(a, b);
    case Kind::Power: return std::pow(a, b);
    default: return compare(operation, a, b) ? 1 : 0;
  }
}

void require_linear(bool linear, syntax::Span whole) {
  if (!linear) fail(whole, "a param can only be multiplied or divided by a constant");
}

Weight combine(const syntax::Token& token, Weight a, Weight b, syntax::Span whole) {
  require_linear((a.fixed() && b.fixed()) || (token.kind == Kind::Multiply && (a.fixed() || b.fixed())) ||
                     (token.kind == Kind::Divide && b.fixed()),
                 whole);
  const bool divides =
      token.kind == Kind::Divide || token.kind == Kind::FloorDivide || token.kind == Kind::Modulo;
  if (divides && b.coefficient == 0) fail(token.span, "division by zero");
  const double result = arithmetic(token.kind, a.coefficient, b.coefficient);
  if (!std::isfinite(result)) fail(whole, "this value is not finite");
  return {a.fixed() ? b.parameter : a.parameter, result};
}

void check_call(const syntax::Token& call) {
  static constexpr auto kFunctions =
      std::to_array<std::string_view>({"sqrt", "exp", "log", "abs", "min", "max"});
  if (std::ranges::find(kFunctions, call.name) == kFunctions.end())
    fail(call.span, "unknown function '{}'{}", call.name, syntax::suggestion(call.name, kFunctions));
  const bool several = call.name == "min" || call.name == "max";
  if (several != (call.count > 1))
    fail(call.span, "'{}' takes {}", call.name, several ? "two or more numbers" : "one number");
}

double call(const syntax::Token& token, std::span<const Weight> arguments) {
  check_call(token);
  if (token.name == "min") return std::ranges::min(arguments, {}, &Weight::coefficient).coefficient;
  if (token.name == "max") return std::ranges::max(arguments, {}, &Weight::coefficient).coefficient;
  const double argument = arguments[0].coefficient;
  double result = std::abs(argument);
  if (token.name == "sqrt") result = std::sqrt(argument);
  if (token.name == "exp") result = std::exp(argument);
  if (token.name == "log") result = std::log(argument);
  if (!std::isfinite(result)) fail(token.span, "{}({}) has no finite value", token.name, argument);
  return result;
}

const Symbol& symbol_of(const syntax::Token& token, const Scope& scope) {
  const Symbol& symbol = scope.number(token.name, token.span);
  const std::size_t rank = symbol.shape.size();
  if (token.count == rank) return symbol;
  if (rank == 0) fail(token.span, "'{}' is one number and takes no index", token.name);
  fail(token.span, "'{}' is an array of params, and takes {} {}", token.name, rank,
       rank == 1 ? "index" : "indices");
}

Weight look_up(const syntax::Token& token, std::span<const Weight> indices, const Scope& scope) {
  const Symbol& symbol = symbol_of(token, scope);
  if (symbol.kind != Symbol::Kind::Param) return {kNone, symbol.value};
  std::uint32_t element = 0;
  for (std::size_t dimension = 0; dimension < indices.size(); ++dimension) {
    const double index = indices[dimension].coefficient;
    const std::uint32_t extent = symbol.shape[dimension];
    if (index != std::floor(index))
      fail(token.span, "an index must be a whole number, but this is {}", index);
    if (index < 0 || index >= extent)
      fail_outside(token.span, fmt::format("index {}", index), token.name, extent);
    element = (element * extent) + static_cast<std::uint32_t>(index);
  }
  return {symbol.first + element, 1};
}

}  // namespace

void fail_outside(syntax::Span span, const std::string& part, const std::string& name, std::int64_t extent) {
  fail(span, "{} is outside '{}', which {}", part, name,
       extent == 0 ? "is empty" : fmt::format("counts from 0 to {} here", extent - 1));
}

void check_names(const syntax::Expression& expression, const Scope& scope) {
  for (const syntax::Token& token : expression.postfix) {
    if (token.kind == Kind::Name) static_cast<void>(symbol_of(token, scope));
    if (token.kind == Kind::Call) check_call(token);
  }
}

Weight evaluate_weight(const syntax::Expression& expression, const Scope& scope) {
  if (expression.postfix.size() == 1) {
    const syntax::Token& lone = expression.postfix[0];
    return lone.kind == Kind::Number ? Weight{kNone, lone.number} : look_up(lone, {}, scope);
  }
  boost::container::small_vector<Weight, 8> stack;
  const auto pop = [&] {
    const Weight top = stack.back();
    stack.pop_back();
    return top;
  };
  const auto pop_truth = [&] {
    require_linear(stack.back().fixed(), expression.span);
    return pop().coefficient != 0;
  };
  const auto push_truth = [&](bool truth) { stack.push_back({kNone, truth ? 1.0 : 0.0}); };
  for (auto token = expression.postfix.begin(); token != expression.postfix.end(); ++token) {
    switch (token->kind) {
      case Kind::Number: stack.push_back({kNone, token->number}); break;
      case Kind::Name:
      case Kind::Call: {
        const auto given = std::span<const Weight>(stack.data(), stack.size()).last(token->count);
        require_linear(std::ranges::all_of(given, &Weight::fixed), expression.span);
        const Weight result =
            token->kind == Kind::Name ? look_up(*token, given, scope) : Weight{kNone, call(*token, given)};
        for (std::size_t left = given.size(); left > 0; --left) stack.pop_back();
        stack.push_back(result);
        break;
      }
      case Kind::Negate: stack.back().coefficient = -stack.back().coefficient; break;
      case Kind::Not: push_truth(!pop_truth()); break;
      case Kind::Truth: push_truth(pop_truth()); break;
      case Kind::And:
      case Kind::Or:
        if (const bool first = pop_truth(); first == (token->kind == Kind::Or)) {
          push_truth(first);
          token += token->count;
        }
        break;
      default: {
        const Weight right = pop();
        stack.back() = combine(*token, stack.back(), right, expression.span);
      }
    }
  }
  return stack.back();
}

double evaluate_number(const syntax::Expression& expression, const Scope& scope) {
  const Weight result = evaluate_weight(expression, scope);
  if (!result.fixed())
    fail(expression.span, "a param can only be the value of an edge or a bias; use a const here");
  return result.coefficient;
}

std::int64_t evaluate_whole(const syntax::Expression& expression, const Scope& scope, std::string_view what) {
  const double number = evaluate_number(expression, scope);
  if (number != std::floor(number))
    fail(expression.span, "{} must be a whole number, but this is {}", what, number);
  if (std::abs(number) > 0x1p53)
    fail(expression.span, "{} must be at most 2^53, but this is {}", what, number);
  return static_cast<std::int64_t>(number);
}

}  // namespace bmc::sema
