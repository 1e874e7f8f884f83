#pragma once

#include "runtime/gibbs/engine.hpp"

namespace bmc::gibbs {

// Estimates log Z and whatever else a valid call asks for, row by row. Returns a code of the C ABI.
int sample_rows(const Network& network, Method method, const bmc_call& call, const Job& job,
                const Examples& examples);

}  // namespace bmc::gibbs
