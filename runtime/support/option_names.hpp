// How messages name an option. Only the front end knows how its users write one.
#pragma once

#include <string>
#include <string_view>

namespace bmc {

// The name has underscores, as in option("max_memory") or option("empty", "off").
std::string option(std::string_view name, std::string_view value = {});

// A front end calls this once, before any work. Otherwise an option is shown by its name alone.
using OptionSpelling = std::string (*)(std::string_view name, std::string_view value);
void spell_options_with(OptionSpelling spelling);

}  // namespace bmc
