// The syntax tree of a .bm file. docs/language.md gives the grammar.
#pragma once

#include <cstdint>
#include <memory>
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
    Name,  // after its `count` indices
    Call,  // after its `count` arguments
    Negate,
    Not,
    Truth,  // 1 for anything but 0
    And,    // these two stand between their operands, and skip `count` tokens if the first decides
    Or,
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Modulo,
    Power,
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast
  };
  Kind kind = Kind::Number;
  std::uint32_t count = 0;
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
  std::shared_ptr<const Expression> state;  // after a ':'
  bool state_quoted = false;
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
  bool adds = false;  // `+=`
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

struct Array {
  Name name;
  std::vector<Expression> shape;
  std::optional<Expression> states;  // after `of`
  Span span;
};

struct Param {
  Array array;
  std::optional<Value> value;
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
  std::vector<Name> labels;
};

// `A -- B -- ...`, or with one set `bias A`.
struct Terms {
  std::vector<UnitSet> sets;
  std::optional<Value> value;
};

struct Forbid {
  std::vector<UnitSet> sets;
};

struct Statement;
using Block = std::vector<Statement>;

struct Loop {
  Name variable;
  Expression first;
  Expression end;
  Block body;
};

// An `else` has no condition.
struct Branch {
  std::optional<Expression> condition;
  Block body;
};

struct Choice {
  std::vector<Branch> branches;
};

struct Statement {
  std::variant<Setting, Constant, Param, Units, States, Terms, Forbid, Loop, Choice> node;
  Span span;
};

// `units = value`, as options such as --clamp and -D write it.
struct Assignment {
  UnitSet units;
  Expression value;
};

}  // namespace bmc::syntax
