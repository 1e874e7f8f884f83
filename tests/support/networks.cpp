#include "support/networks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "compiler/front/sema/elaborate.hpp"
#include "runtime/model/builder.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"

namespace bmc::test {

Network parse(const std::string& text) {
  return sema::elaborate({"net.bm", text}).network;
}

std::string diagnostic(const std::string& text) {
  try {
    parse(text);
  } catch (const InputError& error) {
    return error.what();
  }
  return "";
}

std::string source_path(const std::string& relative) {
  return BMC_SOURCE_DIR "/" + relative;
}

Network load_case(const std::string& name) {
  return parse(read_file(source_path("tests/cases/" + name + ".bm")));
}

std::string random_network_source(Random& random, std::size_t most_units) {
  // Networks with few fields are the ones that need the star-triangle rule.
  const bool few_fields = random.chance(0.4);
  const bool joint = random.chance(0.3);
  const bool binary = !few_fields && random.chance(0.5);
  const double temperature = random.uniform(0.5, 2);
  std::string text = fmt::format(
      "units {}\nobjective {}\ntemperature {}\noffset {}\nparam J = 0.7\nparam K = -0.4\n",
      binary ? "binary" : "bipolar", joint ? "joint" : "conditional", temperature, random.uniform(-2, 2));
  const auto value = [&] {
    const double number = random.uniform(-1.5, 1.5);
    const std::size_t kind = random.below(10);
    if (kind < 2) return fmt::format("{} * {}", number, kind == 0 ? 'J' : 'K');
    return fmt::format("{}{}", number, kind == 2 ? " fixed" : "");
  };
  const std::array roles{"output", "output", "output", "hidden", "hidden", "input", "input real"};
  const std::size_t units = few_fields ? most_units - random.below(3) : 1 + random.below(most_units);
  const double density = few_fields ? 3.8 / static_cast<double>(units) : random.uniform(0.1, 0.9);
  for (std::size_t unit = 0; unit < units; ++unit) {
    const std::size_t kinds = few_fields && unit > 0 ? 5 : roles.size() - (joint ? 1 : 0);
    text += fmt::format("{} u{}\n", roles.at(random.below(kinds)), unit);
    text += fmt::format("bias u{} = {}\n", unit, random.chance(few_fields ? 0.9 : 0.2) ? "0 fixed" : value());
    for (std::size_t other = 0; other < unit; ++other) {
      if (random.chance(density)) text += fmt::format("u{} -- u{} = {}\n", other, unit, value());
    }
  }
  return text;
}

namespace {

Network random_units(Random& random, std::size_t most_units) {
  Network units{.name = "net",
                .coding = random.chance(0.5) ? Coding::Binary : Coding::Bipolar,
                .objective = random.chance(0.3) ? Objective::Joint : Objective::Conditional,
                .temperature = random.uniform(0.5, 2),
                .offset = random.uniform(-2, 2),
                .tied_names = {"J", "K"}};
  for (const std::uint32_t tied : {0, 1})
    units.add_parameter({Parameter::Kind::Tied, true, tied}, 0.7 - tied);
  const std::array roles{Role::Output, Role::Output, Role::Output,
                         Role::Hidden, Role::Input,  Role::RealInput};
  const std::array counts{2, 2, 2, 2, 2, 2, 3, 3, 4, 5, 1};
  for (std::size_t left = 1 + random.below(most_units); left > 0; --left) {
    const Role role = roles.at(random.below(roles.size() - (units.objective == Objective::Joint ? 1 : 0)));
    units.declare(fmt::format("u{}", units.unit_count()), {}, role,
                  role == Role::RealInput ? 2 : counts.at(random.below(counts.size())));
  }
  return units;
}

Product random_product(Random& random, const Network& units, double chance_of_bare) {
  std::set<UnitId> chosen;
  for (std::size_t left = 1 + random.below(random.chance(0.5) ? 4 : 2); left > 0; --left)
    chosen.insert(random.below(units.unit_count()));
  Product product;
  for (const UnitId unit : chosen) {
    const bool bare = units.roles[unit] == Role::RealInput ||
                      (!units.is_categorical(unit) && random.chance(chance_of_bare));
    product.push_back(
        {unit, bare ? kNone : static_cast<std::uint32_t>(random.below(units.state_counts[unit]))});
  }
  return product;
}

}  // namespace

Network random_general_network(Random& random, std::size_t most_units, bool with_forbidden) {
  const Network units = random_units(random, most_units);
  const auto weight = [&]() -> Weight {
    const double number = random.uniform(-1.5, 1.5);
    const auto kind = static_cast<std::uint32_t>(random.below(10));
    if (kind < 2) return {kind, random.chance(0.5) ? 1 : number};
    return kind == 2 ? Weight{kNone, number} : NetworkBuilder::trainable(number);
  };
  std::set<Product> products;
  for (UnitId unit = 0; unit < units.unit_count(); ++unit) {
    if (!units.is_categorical(unit)) products.insert(Product{Literal{unit}});
  }
  const double chance_of_bare = random.uniform(0.3, 1.2);
  for (std::size_t left = random.below(5 * units.unit_count()); left > 0; --left)
    products.insert(random_product(random, units, chance_of_bare));
  NetworkBuilder builder(units);
  for (const Product& product : products) builder.add_term(product, weight());

  std::vector<double> spared(units.unit_count());
  for (UnitId unit = 0; unit < spared.size(); ++unit) spared[unit] = random_value(random, units, unit);
  for (std::size_t left = with_forbidden ? random.below(2 + units.unit_count()) : 0; left > 0; --left) {
    const Product product = random_product(random, units, 0);
    if (std::ranges::none_of(product, &Literal::bare) && value_of(product, spared.data()) == 0)
      builder.forbid(product);
  }
  return std::move(builder).build();
}

double random_value(Random& random, const Network& network, UnitId unit) {
  return network.roles[unit] == Role::RealInput
             ? random.uniform(-2, 2)
             : network.value_of(unit, random.below(network.state_counts[unit]));
}

std::vector<double> random_clamps(Random& random, const Network& network, double chance) {
  std::vector<double> clamps(network.unit_count(), NAN);
  for (UnitId unit = 0; unit < clamps.size(); ++unit) {
    if (is_input(network.roles[unit]) || random.chance(chance))
      clamps[unit] = random_value(random, network, unit);
  }
  return clamps;
}

}  // namespace bmc::test
