// Running under mpirun.
#pragma once

#include "compiler/driver/commands.hpp"

namespace bmc::driver {

// Loads the MPI library, which is why nothing else pays for it. Throws UsageError if there is none.
std::unique_ptr<Ranks> join_ranks();

// Gives each rank its part of its machine's threads and memory, unless the options say how much.
void share_machines(const Ranks& ranks, Options& options);

}  // namespace bmc::driver
