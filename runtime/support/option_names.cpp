#include "runtime/support/option_names.hpp"

#include <atomic>

namespace bmc {
namespace {

std::string plainly(std::string_view name, std::string_view value) {
  return std::string(name).append(value.empty() ? "" : " ").append(value);
}

constinit std::atomic<OptionSpelling> current_spelling = plainly;

}  // namespace

std::string option(std::string_view name, std::string_view value) {
  return current_spelling.load()(name, value);
}

void spell_options_with(OptionSpelling spelling) {
  current_spelling = spelling;
}

}  // namespace bmc
