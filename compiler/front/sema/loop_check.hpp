// Looks a loop over before it runs, so that mistakes in it and passed limits are reported at once.
#pragma once

#include "compiler/front/sema/scope.hpp"

namespace bmc::sema {

inline constexpr double kMaxLoopPasses = 1e8;

// Doubles, because nested loops overflow any integer.
struct LoopSize {
  double passes = 0;
  double edges = 0;  // a lower bound
};

// Checks the names in the loop, even where it runs no pass, and returns `before` plus the loop's own size.
LoopSize check_loop(const syntax::Loop& loop, LoopSize before, Scope& scope);

[[noreturn]] void fail_edge_limit(syntax::Span span);

}  // namespace bmc::sema
