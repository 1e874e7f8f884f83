// The statements that open a file: format, network, units, temperature, objective and offset.
#pragma once

#include "compiler/front/sema/scope.hpp"

namespace bmc::sema {

void apply_setting(const syntax::Setting& setting, Network& network);

}  // namespace bmc::sema
