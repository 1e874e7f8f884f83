// Kinds of option value that CLI11 does not read as bmc needs. Only command_line.cpp includes this.
#pragma once

#include <CLI/CLI.hpp>
#include <charconv>
#include <cmath>
#include <utility>

#include "compiler/driver/manual.hpp"
#include "runtime/data/csv.hpp"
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
inline std::uint64_t count_for(const std::string& option, const std::string& text, std::uint64_t least,
                               std::uint64_t most) {
  std::uint64_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  const double number = read_number(text).value_or(-1);
  const bool plain = error == std::errc{} && end == text.data() + text.size();
  const bool whole = number >= 0 && number < 1e15 && number == std::floor(number);
  if (!plain && whole) count = static_cast<std::uint64_t>(number);
  if (!(plain || whole) || count < least || count > most)
    throw UsageError(
        fmt::format("{} needs a whole number from {} to {}, not '{}'", option, least, most, text));
  return count;
}

CLI::Option* add_count(CLI::App& app, const std::string& name, auto& target, const std::string& help,
                       std::uint64_t least = 1, std::uint64_t most = 1'000'000'000'000) {
  return add_text(app, name, "N", help,
                  [=, &target](const std::string& text) { target = count_for(name, text, least, most); });
}

// Values with commas between them, and CSV's quotes around one that holds a comma. It may be repeated.
inline void add_list(CLI::App& app, const std::string& name, const std::string& kind, const std::string& help,
                     const std::function<void(const std::string&)>& read) {
  const auto read_all = [=](const std::vector<std::string>& lists) {
    for (const std::string& list : lists) std::ranges::for_each(split_list(name, list), read);
  };
  app.add_option_function<std::vector<std::string>>(name, read_all, help)
      ->type_name(kind)
      ->allow_extra_args(false);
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

inline double seconds_for(const std::string& option, std::string_view text) {
  const std::size_t unit = text.empty() ? std::string_view::npos : std::string_view("smh").find(text.back());
  if (unit == std::string_view::npos) return number_for(option, text, false);
  return number_for(option, text.substr(0, text.size() - 1), false) * std::pow(60, unit);
}

inline std::vector<CommandHelp> describe(const CLI::App& app) {
  std::vector<CommandHelp> commands;
  for (const CLI::App* command : app.get_subcommands({})) {
    commands.push_back({command->get_name(), command->get_description()});
    for (const CLI::Option* option : command->get_options()) {
      OptionHelp help{CLI::detail::split(option->get_name(true, true), ','),
                      option->get_type_name(),
                      {},
                      option->get_description()};
      // CLI11 shows a list of choices as ":{a,b}".
      if (help.value.starts_with(":{"))
        help.choices = CLI::detail::split(
            std::exchange(help.value, "").substr(2, option->get_type_name().size() - 3), ',');
      commands.back().options.push_back(std::move(help));
    }
  }
  return commands;
}

}  // namespace bmc::driver
