// What a user should know about a fit before reading its weights.
#pragma once

#include <string>

#include "runtime/learn/information.hpp"

namespace bmc::learn {

// Without `information`, only what the structure and the size of the weights show is named.
std::vector<std::string> diagnose(const Network& network, const std::vector<Column>& columns,
                                  std::span<const double> params, Penalty penalty,
                                  const std::optional<Information>& information);

}  // namespace bmc::learn
