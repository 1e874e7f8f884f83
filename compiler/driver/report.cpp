#include "compiler/driver/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace bmc::driver {

void print_table(std::ostream& out, const TextTable& table) {
  constexpr std::size_t kWidestColumn = 48;
  std::vector<std::size_t> widths;
  for (const auto& row : table) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column + 1 < row.size(); ++column) {
      widths[column] = std::max(widths[column], std::min(row[column].size(), kWidestColumn));
    }
  }
  for (const auto& row : table) {
    std::string line;
    for (std::size_t column = 0; column < row.size(); ++column)
      line += fmt::format("{:{}}  ", row[column], widths[column]);
    out << line.erase(line.find_last_not_of(' ') + 1) << '\n';
  }
}

std::string shown(double number) {
  return fmt::format("{:.12g}", number + 0.0);
}

std::string shown(double number, double error) {
  if (error == 0) return shown(number);
  const int decimals = std::clamp(1 - static_cast<int>(std::floor(std::log10(error))), 0, 15);
  return fmt::format("{0:.{2}f} +- {1:.{2}f}", number, error, decimals);
}

void print_numbers(std::ostream& out, std::string_view what, std::string_view title,
                   std::span<const double> values, std::span<const double> errors, const NameOf& name_of) {
  if (values.empty()) return;
  TextTable table{{std::string(what), fmt::format(" {}", title)}};
  for (std::size_t index = 0; index < values.size(); ++index) {
    const double value = values[index] + 0.0;
    table.push_back({name_of(index), errors.empty() || errors[index] == 0
                                         ? fmt::format("{: .9g}", value)
                                         : (value < 0 ? "" : " ") + shown(value, errors[index])});
  }
  out << '\n';
  print_table(out, table);
}

}  // namespace bmc::driver
