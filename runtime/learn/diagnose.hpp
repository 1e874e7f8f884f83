// What a user should know about a fit before reading its weights.
#pragma once

#include <string>

#include "runtime/learn/information.hpp"
#include "runtime/learn/options.hpp"

namespace bmc::learn {

// Without `information`, only what the structure and the size of the weights show is named.
std::vector<std::string> diagnose(const Loss& rows, const std::vector<Column>& columns, const Fit& fit,
                                  Penalty penalty, const std::optional<Information>& information);

// The parameter whose moment is furthest from the data's, if neither chance in the data nor the errors of
// this gradient can explain that.
std::optional<std::size_t> far_from_the_data(const Loss& rows, const Sum& loss);

}  // namespace bmc::learn
