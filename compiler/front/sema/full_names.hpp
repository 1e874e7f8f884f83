#pragma once

#include "compiler/front/sema/scope.hpp"

namespace bmc::sema {

// Results are keyed by full name, so no two units, edges or parameters may share one.
// Only quoted names, such as "s[1]" or "a--b", can bring that about.
void check_full_names(const Network& network, const Scope& scope);

}  // namespace bmc::sema
