#pragma once

#include "compiler/driver/commands.hpp"

namespace bmc::driver {

struct Invocation {
  void (*command)(const Options&, const Console&) = nullptr;
  Options options;
};

// Returns nothing after printing help or the version. Throws UsageError.
std::optional<Invocation> parse_command_line(std::vector<std::string> arguments, const Console& console);

}  // namespace bmc::driver
