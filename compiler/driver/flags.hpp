// How the command spells an option.
#pragma once

#include <algorithm>
#include <string>

namespace bmc::driver {

inline std::string as_flag(std::string_view name, std::string_view value = {}) {
  std::string flag = name == "defines" ? "-D" : std::string(name.size() == 1 ? "-" : "--").append(name);
  std::ranges::replace(flag, '_', '-');
  // Missing codes are often negative, and would look like flags of their own.
  const bool attached = name == "missing" && value != "''";
  return value.empty() ? flag : flag.append(attached ? "=" : " ").append(value);
}

}  // namespace bmc::driver
