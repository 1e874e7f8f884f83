#include "support/networks.hpp"

#include <fmt/core.h>

#include <array>

#include "compiler/front/sema/elaborate.hpp"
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

}  // namespace bmc::test
