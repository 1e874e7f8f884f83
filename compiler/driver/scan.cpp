#include "compiler/query/scan.hpp"

#include <algorithm>

#include "compiler/driver/csv_output.hpp"
#include "compiler/driver/outputs.hpp"
#include "compiler/driver/report.hpp"
#include "compiler/plot/chart.hpp"

namespace bmc::driver {
namespace {

bool gives(const Scan& result, double Thermal::* field) {
  return std::ranges::any_of(result.points,
                             [&](const ThermalPoint& point) { return !std::isnan(point.value.*field); });
}

std::string csv_of(const Scan& result) {
  std::string text;
  CsvOutput csv(text);
  std::vector<std::string> names{"temperature"};
  for (const auto& [name, field] : kThermalFields) {
    names.emplace_back(name);
    if (!result.exact()) names.push_back(fmt::format("{}_stderr", name));
  }
  csv.header(names);
  for (const ThermalPoint& point : result.points) {
    csv.number(point.temperature);
    for (const auto& [name, field] : kThermalFields) {
      csv.number(if_known(point.value.*field));
      if (!result.exact()) csv.number(if_known(point.error.*field));
    }
    csv.end_row();
  }
  csv.flush();
  return text;
}

std::string plot_of(const Network& network, Scan result) {
  constexpr std::size_t kMostMarked = 100;
  std::ranges::sort(result.points, {}, &ThermalPoint::temperature);
  std::vector<plot::Panel> panels;
  const auto add = [&](const char* title, double Thermal::* field) {
    plot::Curve curve{.marked = result.points.size() <= kMostMarked};
    for (const ThermalPoint& point : result.points) {
      const double factor = field == &Thermal::log_z ? -point.temperature : 1;
      if (std::isnan(point.value.*field)) continue;
      curve.points.emplace_back(point.temperature, factor * point.value.*field);
      if (!result.exact()) curve.errors.push_back(std::abs(factor) * point.error.*field);
    }
    panels.push_back({title, {std::move(curve)}});
  };
  add("free energy, -T log Z", &Thermal::log_z);
  add("energy, the mean of H", &Thermal::energy);
  add("heat capacity", &Thermal::heat_capacity);
  if (std::ranges::any_of(result.points,
                          [](const ThermalPoint& point) { return std::abs(point.value.m) > 1e-6; }))
    add("magnetization, the mean of M", &Thermal::m);
  if (gives(result, &Thermal::abs_m)) {
    add("the mean of |M|", &Thermal::abs_m);
  } else {
    add("the mean of M squared", &Thermal::m2);
  }
  add("Binder cumulant", &Thermal::binder);
  return plot::plot_svg(fmt::format("The scan of {}", network.name), "temperature", panels);
}

// For people, in few enough digits that a row fits a terminal.
std::string cell_of(const ThermalPoint& point, double Thermal::* field) {
  constexpr double kMostDigits = 8;
  const double value = point.value.*field + 0.0;
  const double error = point.error.*field;
  if (std::isnan(value)) return "";
  if (!(error > 0)) return fmt::format("{:.9g}", value);
  const double power = std::floor(std::log10(std::max(std::abs(value), error)));
  if (std::abs(power) < kMostDigits) return shown(value, error);
  return fmt::format("({})e{}", shown(value / std::pow(10, power), error / std::pow(10, power)), power);
}

void print_scan(std::ostream& out, const Scan& result) {
  TextTable table(result.points.size() + 1);
  table[0].emplace_back("temperature");
  for (std::size_t row = 1; const ThermalPoint& point : result.points)
    table[row++].push_back(fmt::format("{:.6g}", point.temperature));
  for (const auto& [name, field] : kThermalFields) {
    if (!gives(result, field)) continue;
    table[0].emplace_back(name);
    for (std::size_t row = 1; const ThermalPoint& point : result.points)
      table[row++].push_back(cell_of(point, field));
  }
  out << fmt::format("{}, engine: {}\n\n", result.exact() ? "exact" : "sampled", name_of(result.engine));
  print_table(out, table);
}

}  // namespace

void scan(const Options& options, const Console& console) {
  const sema::Model model = load_model(options);
  const Scan result =
      bmc::scan(model.network, load_clamps(options, model), options.temperatures, options.engine);
  save_outputs({{options.output, options.output.empty() ? "" : csv_of(result)},
                {options.plot, options.plot.empty() ? "" : plot_of(model.network, result)}},
               options);
  console.end_progress();
  if (options.json) return print_json(options, console, [&](Fields& fields) { write_scan(fields, result); });
  if (options.output.empty()) print_scan(console.out, result);
}

}  // namespace bmc::driver
