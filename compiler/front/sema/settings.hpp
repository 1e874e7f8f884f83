// The statements that open a file: format, network, units, temperature, objective and offset.
#pragma once

#include "compiler/front/sema/scope.hpp"

namespace bmc::sema {

int read_format(const syntax::Setting& setting, const Scope& scope);

// Any setting but `format`.
void apply_setting(const syntax::Setting& setting, const Scope& scope, Network& network);

}  // namespace bmc::sema
