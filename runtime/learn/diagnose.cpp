#include "runtime/learn/diagnose.hpp"

#include <cmath>
#include <map>

#include "runtime/learn/features.hpp"
#include "runtime/learn/folds.hpp"
#include "runtime/model/spelling.hpp"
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
  const auto given = [&](UnitId unit) { return network.is_given(unit); };
  std::vector<bool> has_bias(network.unit_count());
  const auto use = [&](const Weight& weight) {
    if (!weight.fixed() && weight.coefficient != 0) idle[weight.parameter] = false;
  };
  for_biases(network, [&](const Feature& bias) {
    const UnitId unit = bias.literals[0].unit;
    if (!bias.weight.fixed()) has_bias[unit] = true;
    if (!given(unit)) use(bias.weight);
  });
  for_joint_features(network, [&](const Feature& feature) {
    std::size_t varying = 0;
    bool matters = false;
    bool like_bias = false;
    for (const Literal literal : feature.literals) {
      if (given(literal.unit) && !literal.bare() && share_of(literal, network, columns) == 0) return;
      if (given(literal.unit) && columns[literal.unit].constant) continue;
      like_bias = ++varying == 1 && has_bias[literal.unit];
      matters = matters || !given(literal.unit);
    }
    if (matters && !like_bias) use(feature.weight);
  });
  return idle;
}

// Marks the parameters of a product that comes with every state of one unit. Together they only repeat the
// rest of that product, which is too much if that is given or has a parameter itself.
void mark_redundant_states(const Network& network, bool biases_only, std::vector<bool>& marks) {
  if (network.terms.empty()) return;
  std::map<Product, std::uint32_t> own;
  const auto add = [&](const Feature& feature) {
    if (network.is_own(feature.weight))
      own.emplace(Product(feature.literals.begin(), feature.literals.end()), feature.weight.parameter);
  };
  for_biases(network, add);
  for_joint_features(network, add);
  for (auto& [unit, rest, parameters] : families_of(network)) {
    if (std::ranges::count(parameters, kNone) > 0 || (biases_only && !rest.empty())) continue;
    if (own.contains(rest)) {
      parameters.push_back(own.at(rest));
    } else if (!std::ranges::all_of(rest, [&](Literal one) { return network.is_given(one.unit); })) {
      continue;
    }
    for (const std::uint32_t parameter : parameters) marks[parameter] = true;
  }
}

// Of the columns that vary. A state that is forbidden outright is no news.
std::vector<Literal> absent_states(const Network& network, const std::vector<Column>& columns) {
  std::vector<Literal> absent;
  for (UnitId unit = 0; unit < columns.size(); ++unit) {
    for (Literal literal{unit, 0}; literal.state < columns[unit].shares.size() && !columns[unit].constant;
         ++literal.state) {
      if (columns[unit].shares[literal.state] == 0 &&
          !std::ranges::binary_search(network.forbidden, Product{literal}))
        absent.push_back(literal);
    }
  }
  return absent;
}

// For each edge whose own weight was fitted, between two columns that vary.
std::vector<bool> never_on_together(const Loss& rows, const std::vector<Column>& columns,
                                    std::span<const double> params) {
  const Network& network = rows.network();
  const auto varies = [&](UnitId unit) {
    const Role role = network.roles[unit];
    return (role == Role::Input || role == Role::Output) && !columns[unit].constant && !columns[unit].unseen;
  };
  std::vector<std::uint32_t> unmet;
  for (std::uint32_t index = 0; index < network.edges.size(); ++index) {
    const auto& [a, b, weight] = network.edges[index];
    if (network.is_own(weight) && params[weight.parameter] != 0 && varies(a) && varies(b))
      unmet.push_back(index);
  }
  // 64 rows at a time. Most pairs are soon seen together.
  const std::vector<std::uint32_t>& all = rows.rows().rows;
  for (std::size_t first = 0; first < all.size() && !unmet.empty(); first += 64) {
    std::vector<std::uint64_t> on(network.unit_count());
    for (std::size_t row = first; row < std::min(all.size(), first + 64); ++row) {
      const std::vector<double> cells = clamps_of_row(network, rows.data(), all[row], true);
      for (UnitId unit = 0; unit < on.size(); ++unit)
        on[unit] = on[unit] << 1U | (cells[unit] == 1 ? 1U : 0U);
    }
    std::erase_if(unmet, [&](std::uint32_t edge) {
      return (on[network.edges[edge].a] & on[network.edges[edge].b]) != 0;
    });
  }
  std::vector<std::uint32_t> ranks_without(network.edges.size());
  for (const std::uint32_t edge : gathered(*rows.data().holders, unmet)) ++ranks_without[edge];
  std::vector<bool> never;
  for (const std::uint32_t count : ranks_without) never.push_back(count == rows.data().holders->size());
  return never;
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

std::vector<std::string> diagnose(const Loss& rows, const std::vector<Column>& columns, const Fit& fit,
                                  Penalty penalty, const std::optional<Information>& information) {
  const Network& network = rows.network();
  const std::span<const double> params = fit.params;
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
  const std::vector<Literal> absent = absent_states(network, columns);
  warn(
      absent.size(), [](std::size_t /*index*/) { return true; },
      [&](std::size_t index) {
        const auto [unit, state] = absent[index];
        return fmt::format("{}={}", network.unit_name(unit), state_label(network, unit, state));
      },
      "states that never occur",
      "The data cannot tell their weights, and an output's chance of such a state goes to 0.");
  const std::string bound =
      penalty.any() ? "A penalty holds these finite." : fmt::format("Give {} to bound them.", option("l2"));
  const std::vector<bool> apart = never_on_together(rows, columns, params);
  warn(
      apart.size(), [&](std::size_t edge) { return apart[edge]; },
      std::bind_front(&Network::edge_name, &network), "never on together",
      "The data say that such a weight is low, but not how low. " + bound);
  std::vector<bool> unidentified =
      information ? information->unidentified : idle_parameters(network, columns);
  if (!information) mark_redundant_states(network, penalty.any(), unidentified);
  warn_of_parameters(unidentified, "not identified", "Other values fit the data as well.");
  if (information) {
    warn_of_parameters(information->diverging, "perfect separation",
                       "Larger values fit no worse, to rounding. " + bound);
  } else if (!penalty.any() && !fit.mismatch) {
    warn_of_parameters(
        huge_parameters(network, columns, params), "possibly perfect separation",
        fmt::format("These are very large for their features; {} bounds edges.", option("l2")));
  }
  if (fit.mismatch && fit.stop_reason == StopReason::Iterations) {
    const auto [typical, overall, worst, parameter] = *fit.mismatch;
    warnings.push_back(fmt::format(
        "the model's moments do not yet match the data's: they are typically {:.1f} sampling errors apart, "
        "and at "
        "worst {:.1f}, for {}.{} Raise {}, or train the saved model again.",
        typical, worst, network.parameter_name(parameter),
        overall > typical ? fmt::format(" Their sum over all edges may be {:.1f} errors apart.", overall)
                          : "",
        option("iterations")));
  }
  return warnings;
}

std::optional<std::size_t> far_from_the_data(const Loss& rows, const Sum& loss) {
  constexpr double kSamplingErrors = 5;
  constexpr double kErrorsOfSampler = 4;
  const std::vector<Column> columns = describe_columns(rows);
  const Coordinates axes(rows.network(), columns, Coordinates::Kind::Standard);
  const std::vector<double> slope = axes.slope(loss.gradient, std::vector<double>(axes.size()));
  double largest = kSamplingErrors /
                   std::sqrt(std::min(kMostObservationsMatched, Observations(rows.data()).effective_count()));
  std::optional<std::size_t> worst;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    const double noise =
        loss.gradient_errors.empty() ? 0 : loss.gradient_errors[axes.parameter(axis)] / axes.scale(axis);
    if (const double beyond = std::abs(slope[axis]) - (kErrorsOfSampler * noise); beyond > largest)
      std::tie(largest, worst) = std::pair(beyond, axes.parameter(axis));
  }
  return worst;
}

}  // namespace bmc::learn
