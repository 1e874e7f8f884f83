// The statements that declare params and units, and that spell the units' states.
#pragma once

#include "compiler/front/sema/scope.hpp"

namespace bmc::sema {

class Declarations {
 public:
  Declarations(Network& network, Scope& scope) : network_(network), scope_(scope) {}

  void declare(const syntax::Param& param);
  void declare(const syntax::Units& units, syntax::Span span);
  void spell(const syntax::States& states, syntax::Span span);

 private:
  void declare_group(const syntax::Array& group, const std::vector<syntax::Array>& members, Role role);
  void declare_array(const syntax::Array& array, Role role);

  Network& network_;
  Scope& scope_;
  std::vector<syntax::Span> states_spans_;
  std::size_t counted_units_ = 0;  // towards the limit
};

}  // namespace bmc::sema
