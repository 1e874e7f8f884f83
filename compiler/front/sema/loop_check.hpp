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

// For a loop or an `if`. Checks the names in it, even where they do not run, and returns `before` plus its
// own size.
LoopSize check_ahead(const syntax::Statement& statement, LoopSize before, Scope& scope);

}  // namespace bmc::sema
