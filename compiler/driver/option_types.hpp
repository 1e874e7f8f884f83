// Kinds of option value that CLI11 does not read as bmc needs. Only command_line.cpp includes this.
#pragma once

#include <CLI/CLI.hpp>
#include <charconv>
#include <cmath>

#include "runtime/network/spelling.hpp"
#include "runtime/support/error.hpp"

namespace bmc::driver {

inline CLI::Option* add_text(CLI::App& app, const std::string& name, const std::string& kind,
                             const std::string& help, const std::function<void(const std::string&)>& read) {
  return app.add_option_function<std::string>(name, read, help)->type_name(kind);
}

// CLI11 reads numbers through long double, which rounds twice, and takes "nan".
inline double number_for(const std::string& option, std::string_view text, bool zero_allowed) {
  const std::optional<double> number = read_number(trimmed(text));
  if (!number || *number < 0 || (*number == 0 && !zero_allowed)) {
    throw UsageError(fmt::format("{} needs a number {}, not '{}'", option,
                                 zero_allowed ? "of 0 or more" : "above 0", text));
  }
  return *number;
}

void add_number(CLI::App& app, const std::string& name, auto& target, const std::string& help,
                bool zero_allowed = false) {
  add_text(app, name, "X", help,
           [=, &target](const std::string& text) { target = number_for(name, text, zero_allowed); });
}

inline std::vector<double> numbers_for(const std::string& option, const std::string& text) {
  std::vector<double> numbers;
  for (const std::string& part : CLI::detail::split(text, ','))
    numbers.push_back(number_for(option, part, true));
  return numbers;
}

// Also takes 1e6.
CLI::Option* add_count(CLI::App& app, const std::string& name, auto& target, const std::string& help,
                       std::uint64_t least = 1, std::uint64_t most = 1'000'000'000'000) {
  return add_text(app, name, "N", help, [=, &target](const std::string& text) {
    std::uint64_t count = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
    const double number = read_number(text).value_or(-1);
    const bool plain = error == std::errc{} && end == text.data() + text.size();
    const bool whole = number >= 0 && number < 1e15 && number == std::floor(number);
    if (!plain && whole) count = static_cast<std::uint64_t>(number);
    if (!(plain || whole) || count < least || count > most)
      throw UsageError(
          fmt::format("{} needs a whole number from {} to {}, not '{}'", name, least, most, text));
    target = count;
  });
}

// The words are in the order of the enumerators, from `first`.
template <typename Choice>
void add_choice(CLI::App& app, const std::string& name, auto& target, const std::vector<std::string>& words,
                const std::string& help, int first = 0) {
  add_text(app, name, "", help, [=, &target](const std::string& word) {
    target = static_cast<Choice>(first + (std::ranges::find(words, word) - words.begin()));
  })->check(CLI::IsMember(words));
}

// "3G", "512MiB", "1000000". As with ulimit and Slurm, a K is 1024.
inline double bytes_for(const std::string& option, const std::string& text) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const std::string unit = CLI::detail::to_lower(std::string(trimmed(text.substr(digits))));
  const double number = read_number(text.substr(0, digits)).value_or(0);
  int power = 0;
  for (const std::string prefix : {"", "k", "m", "g", "t"}) {
    if (number > 0 && (unit == prefix || unit == prefix + "b" || unit == prefix + "ib"))
      return std::ldexp(number, power);
    power += 10;
  }
  throw UsageError(fmt::format("{} needs a size such as 512M or 3G, not '{}'", option, text));
}

}  // namespace bmc::driver
