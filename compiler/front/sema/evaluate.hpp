// Arithmetic at compile time. Every result is finite.
#pragma once

#include <cstdint>
#include <string_view>

#include "compiler/front/sema/scope.hpp"

namespace bmc::sema {

// Finds the mistakes that do not depend on values.
void check_names(const syntax::Expression& expression, const Scope& scope);

// `part` is an index or a range of the array `name`.
[[noreturn]] void fail_outside(syntax::Span span, const std::string& part, const std::string& name,
                               std::int64_t extent);

// A constant, or a constant multiple of one param.
Weight evaluate_weight(const syntax::Expression& expression, const Scope& scope);

double evaluate_number(const syntax::Expression& expression, const Scope& scope);

// `what` names the expression in messages: "an index".
std::int64_t evaluate_whole(const syntax::Expression& expression, const Scope& scope, std::string_view what);

}  // namespace bmc::sema
