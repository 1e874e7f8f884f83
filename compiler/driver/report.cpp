#include "compiler/driver/report.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace bmc::driver {

void print_table(std::ostream& out, const Table& table) {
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

void print_numbers(std::ostream& out, std::string_view what, std::string_view title,
                   std::span<const double> values, const NameOf& name_of) {
  if (values.empty()) return;
  Table table{{std::string(what), fmt::format(" {}", title)}};
  for (std::size_t index = 0; index < values.size(); ++index)
    table.push_back({name_of(index), fmt::format("{: .9g}", values[index] + 0.0)});
  out << '\n';
  print_table(out, table);
}

}  // namespace bmc::driver
