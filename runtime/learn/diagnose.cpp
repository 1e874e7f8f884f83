#include "runtime/learn/diagnose.hpp"

#include <cmath>

#include "runtime/support/option_names.hpp"
#include "runtime/support/text.hpp"

namespace bmc::learn {
namespace {

// One standard deviation of a feature then changes the odds by a factor of more than 400.
constexpr double kHugeStandardWeight = 3;

// Parameters that touch no unit the loss is about, or only one that the data never show apart from a
// constant.
std::vector<bool> idle_parameters(const Network& network, const std::vector<Column>& columns) {
  std::vector<bool> idle(network.values.size(), true);
  const auto given = [&](UnitId unit) {
    return network.objective == Objective::Conditional && is_input(network.roles[unit]);
  };
  const auto like_bias = [&](UnitId unit, UnitId other) {
    return given(unit) && columns[unit].constant && !network.biases[other].fixed();
  };
  const auto use = [&](const Weight& weight) {
    if (!weight.fixed() && weight.coefficient != 0) idle[weight.parameter] = false;
  };
  for (const Edge& edge : network.edges) {
    if ((!given(edge.a) || !given(edge.b)) && !like_bias(edge.a, edge.b) && !like_bias(edge.b, edge.a))
      use(edge.weight);
  }
  for (UnitId unit = 0; unit < network.unit_count(); ++unit) {
    if (!given(unit)) use(network.biases[unit]);
  }
  return idle;
}

std::vector<bool> huge_parameters(const Network& network, const std::vector<Column>& columns,
                                  std::span<const double> params) {
  const Coordinates axes(network, columns, Coordinates::Kind::Standard);
  const std::vector<double> point = axes.point_of(params);
  std::vector<bool> huge(params.size());
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    const std::size_t parameter = axes.parameter(axis);
    huge[parameter] = parameter >= network.tied_names.size() && std::abs(point[axis]) > kHugeStandardWeight;
  }
  return huge;
}

}  // namespace

std::vector<std::string> diagnose(const Network& network, const std::vector<Column>& columns,
                                  std::span<const double> params, Penalty penalty,
                                  const std::optional<Information>& information) {
  std::vector<std::string> warnings;
  const auto warn = [&](std::size_t count, const auto& applies, const auto& name_of, std::string_view what,
                        std::string_view meaning) {
    std::vector<std::size_t> found;
    for (std::size_t index = 0; index < count; ++index) {
      if (applies(index)) found.push_back(index);
    }
    if (!found.empty())
      warnings.push_back(fmt::format("{}: {}. {}", what, listed(found, name_of, 20), meaning));
  };
  const auto warn_of_units = [&](bool Column::* flag, std::string_view what, std::string_view meaning) {
    warn(
        columns.size(), [&](std::size_t unit) { return columns[unit].*flag; },
        [&](std::size_t unit) { return network.unit_name(unit); }, what, meaning);
  };
  const auto warn_of_parameters = [&](const std::vector<bool>& flags, std::string_view what,
                                      std::string_view meaning) {
    warn(
        flags.size(), [&](std::size_t index) { return flags[index]; },
        [&](std::size_t index) { return network.parameter_name(index); }, what, meaning);
  };

  warn_of_units(&Column::constant, "constant columns", "The data cannot tell their edges from biases.");
  warn_of_units(&Column::unseen, "columns with no known cell", "They act as hidden units.");
  warn_of_parameters(information ? information->unidentified : idle_parameters(network, columns),
                     "not identified", "Other values fit the data as well.");
  if (information) {
    warn_of_parameters(information->diverging, "perfect separation",
                       fmt::format("Larger values fit no worse, to rounding, so these are where the loss "
                                   "stopped changing; {} bounds edges.",
                                   option("l2")));
  } else if (!penalty.any()) {
    warn_of_parameters(
        huge_parameters(network, columns, params), "possibly perfect separation",
        fmt::format("These are very large for their features; {} bounds edges.", option("l2")));
  }
  return warnings;
}

}  // namespace bmc::learn
