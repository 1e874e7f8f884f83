// What the search believes of the weights before it has seen the data.
#pragma once

#include "compiler/search/problem.hpp"

namespace bmc::search {

// Minus the log of the prior, for each observation. Its gradient is added to `gradient`.
double penalty_of(const Problem& problem, const Draft& draft, const Layout& layout, const double* params,
                  double* gradient);

}  // namespace bmc::search
