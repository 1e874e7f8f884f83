// The syntax tree of a .bm file. docs/language.md gives the grammar.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "grammar/diagnostic.hpp"

namespace bmc::syntax {

struct Name {
  std::string text;
  Span span;
};

struct Token {
  enum class Kind : std::uint8_t {
    Number,
    Name,
    Negate,
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Modulo
  };
  Kind kind = Kind::Number;
  double number = 0;
  std::string name;
  Span span;
};

// Postfix rather than a tree, so that no expression is deep enough to overflow the stack.
struct Expression {
  std::vector<Token> postfix;
  Span span;
};

// `[first]` or `[first..end]`.
struct Index {
  Expression first;
  std::optional<Expression> end;
  Span span;
};

struct Reference {
  Name name;
  std::vector<Index> indices;
  Span span;
};

struct UnitSet {
  std::vector<Reference> members;
  bool braced = false;
  Span span;
};

struct Value {
  Expression expression;
  bool fixed = false;
  Span span;
};

// `format`, `temperature` and `offset` take a number; the other settings take a word.
struct Setting {
  Name keyword;
  Name word;
  Expression number;
};

struct Constant {
  Name name;
  Expression value;
};

struct Param {
  Name name;
  std::optional<Value> value;
};

struct Array {
  Name name;
  std::vector<Expression> shape;
  Span span;
};

// A unit or an array of them; with `members`, a group that `array.name` names.
struct Declarator {
  Array array;
  std::optional<std::vector<Array>> members;
  Span span;
};

struct Units {
  Name keyword;
  bool real = false;
  std::vector<Declarator> declarators;
};

struct States {
  UnitSet units;
  Name off;
  Name on;
};

struct Edges {
  UnitSet left;
  UnitSet right;
  std::optional<Value> value;
};

struct Bias {
  UnitSet units;
  std::optional<Value> value;
};

struct Statement;

struct Loop {
  Name variable;
  Expression first;
  Expression end;
  std::vector<Statement> body;
};

struct Statement {
  std::variant<Setting, Constant, Param, Units, States, Edges, Bias, Loop> node;
  Span span;
};

// `units = value`, as options such as --clamp and -D write it.
struct Assignment {
  UnitSet units;
  Expression value;
};

}  // namespace bmc::syntax
