// From a table to a sparse network of its columns, by a path of L1 penalties.
#pragma once

#include "compiler/query/search.hpp"

namespace bmc {

// `visible` is a survey's network. `validation` may be null, and is only scored.
SearchResult fit_lasso(const Network& visible, const Dataset& data, const Dataset* validation,
                       const Request& request);

}  // namespace bmc
