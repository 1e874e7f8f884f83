#pragma once

#include <iosfwd>
#include <string>
#include <vector>

namespace bmc::driver {

enum ExitStatus : int { kDone = 0, kBadInput = 1, kBadUsage = 2, kNoAnswer = 3, kInternalError = 70 };

// The bmc command. `arguments` leaves out the program's name. `interactive` says that `err` is a terminal.
int run(std::vector<std::string> arguments, std::ostream& out, std::ostream& err, bool interactive = false);

}  // namespace bmc::driver
