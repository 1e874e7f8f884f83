// The one namespace of a .bm file: constants, loop variables, params, units and groups.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "grammar/syntax.hpp"
#include "runtime/model/network.hpp"

namespace bmc::sema {

struct Symbol {
  enum class Kind : std::uint8_t { Constant, LoopVariable, Param, Units };
  Kind kind = Kind::Constant;
  double value = 0;                  // of a constant or loop variable
  std::uint32_t first = 0;           // the first parameter or unit
  std::vector<std::uint32_t> shape;  // of units or params
  std::uint32_t fewest_states = 2;   // of units
  syntax::Span span;
};

class Scope {
 public:
  // The reference stays valid until the name is forgotten.
  Symbol& declare(const syntax::Name& name, Symbol symbol);
  void forget(const syntax::Name& name) { symbols_.erase(name.text); }

  [[nodiscard]] const Symbol* find(const std::string& name) const;

  // These fail, with a suggestion, if the name is unknown or of the other sort.
  [[nodiscard]] const Symbol& units(const syntax::Name& name) const;
  [[nodiscard]] const Symbol& number(const std::string& name, syntax::Span span) const;

  // Suggests among the names of units, or among all other names.
  [[nodiscard]] std::string suggestion(const std::string& name, bool among_units) const;

 private:
  std::unordered_map<std::string, Symbol> symbols_;
};

}  // namespace bmc::sema
