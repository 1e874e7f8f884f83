#include "compiler/front/sema/evaluate.hpp"

#include <boost/container/small_vector.hpp>
#include <cmath>

namespace bmc::sema {
namespace {

using Kind = syntax::Token::Kind;

double floor_modulo(double a, double b) {
  const double remainder = std::fmod(a, b);
  return remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

double arithmetic(Kind operation, double a, double b) {
  switch (operation) {
    case Kind::Add: return a + b;
    case Kind::Subtract: return a - b;
    case Kind::Multiply: return a * b;
    case Kind::Divide: return a / b;
    case Kind::FloorDivide: return std::round((a - floor_modulo(a, b)) / b);
    default: return floor_modulo(a, b);
  }
}

Weight combine(const syntax::Token& token, Weight a, Weight b, syntax::Span whole) {
  const bool linear = (a.fixed() && b.fixed()) ||
                      (token.kind == Kind::Multiply && (a.fixed() || b.fixed())) ||
                      (token.kind == Kind::Divide && b.fixed());
  if (!linear) fail(whole, "a param can only be multiplied or divided by a constant");
  const bool divides =
      token.kind == Kind::Divide || token.kind == Kind::FloorDivide || token.kind == Kind::Modulo;
  if (divides && b.coefficient == 0) fail(token.span, "division by zero");
  const double result = arithmetic(token.kind, a.coefficient, b.coefficient);
  if (!std::isfinite(result)) fail(whole, "this value is not finite");
  return {a.fixed() ? b.parameter : a.parameter, result};
}

}  // namespace

Weight evaluate_weight(const syntax::Expression& expression, const Scope& scope) {
  boost::container::small_vector<Weight, 8> stack;
  for (const syntax::Token& token : expression.postfix) {
    if (token.kind == Kind::Number) {
      stack.push_back({kNone, token.number});
    } else if (token.kind == Kind::Name) {
      const Symbol& symbol = scope.number(token.name, token.span);
      stack.push_back(symbol.kind == Symbol::Kind::Param ? Weight{symbol.first, 1}
                                                         : Weight{kNone, symbol.value});
    } else if (token.kind == Kind::Negate) {
      stack.back().coefficient = -stack.back().coefficient;
    } else {
      const Weight right = stack.back();
      stack.pop_back();
      stack.back() = combine(token, stack.back(), right, expression.span);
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
