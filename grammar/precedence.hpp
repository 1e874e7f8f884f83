// Puts an expression's operands and operators, as they are read, into postfix order. Only the parser
// includes this. There is no recursion, so chains of signs or powers need no limit.
#pragma once

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <iterator>

#include "grammar/syntax.hpp"

namespace bmc::syntax::grammar {

class Precedence {
 public:
  void add_operand(Expression operand) {
    operands_.push_back(operand.span);
    if (postfix_.empty()) {
      postfix_ = std::move(operand.postfix);
    } else {
      std::ranges::move(operand.postfix, std::back_inserter(postfix_));
    }
  }

  void add_operator(Token::Kind kind, Span span) {
    const int binds = strength(kind);
    while (!is_prefix(kind) && kind != Kind::Power && !waiting_.empty() &&
           strength(waiting_.back().kind) >= binds) {
      if (binds == strength(Kind::Less) && binds == strength(waiting_.back().kind))
        fail(span, "comparisons do not chain; join them with 'and'");
      apply();
    }
    waiting_.push_back({kind, span.begin, postfix_.size()});
    if (kind == Kind::And || kind == Kind::Or) postfix_.push_back({.kind = kind, .span = span});
  }

  std::vector<Token> finish() {
    while (!waiting_.empty()) apply();
    return std::move(postfix_);
  }

 private:
  using Kind = Token::Kind;

  struct Operator {
    Kind kind;
    std::size_t begin;     // in the text
    std::size_t position;  // in the postfix, when it was read
  };

  static bool is_prefix(Kind kind) { return kind == Kind::Negate || kind == Kind::Not; }

  static int strength(Kind kind) {
    switch (kind) {
      case Kind::Or: return 1;
      case Kind::And: return 2;
      case Kind::Not: return 3;
      case Kind::Add:
      case Kind::Subtract: return 5;
      case Kind::Multiply:
      case Kind::Divide:
      case Kind::FloorDivide:
      case Kind::Modulo: return 6;
      case Kind::Negate: return 7;
      case Kind::Power: return 8;
      default: return 4;
    }
  }

  // An operator's token has the span of its last operand.
  void apply() {
    const auto [kind, begin, position] = waiting_.back();
    waiting_.pop_back();
    const Span last = operands_.back();
    const bool skips = kind == Kind::And || kind == Kind::Or;
    if (skips) postfix_[position].count = postfix_.size() - position;
    postfix_.push_back({.kind = skips ? Kind::Truth : kind, .span = last});
    if (is_prefix(kind)) {
      operands_.back().begin = begin;
    } else {
      operands_.pop_back();
      operands_.back().end = last.end;
    }
  }

  std::vector<Token> postfix_;
  boost::container::small_vector<Operator, 4> waiting_;
  boost::container::small_vector<Span, 4> operands_;
};

}  // namespace bmc::syntax::grammar
