// Runs the statements of a .bm file to build its network.
#pragma once

#include <map>
#include <string>

#include "compiler/front/sema/scope.hpp"

namespace bmc::sema {

// Values that replace those of `const` statements, as -D gives them.
using Overrides = std::map<std::string, double>;

// The scope is kept so that options can name units as the file does.
struct Model {
  Network network;
  Scope scope;
};

// Throws InputError with a rendered diagnostic. The network's default name comes from the source's.
Model elaborate(const syntax::Source& source, const Overrides& overrides = {});

// For a network with no groups or tied parameters that no .bm file gave. Throws InputError, in the name of
// `source`, if it could not be saved as one.
Model model_of(Network network, const std::string& source);

}  // namespace bmc::sema
