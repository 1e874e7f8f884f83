// The evidence and result files that go with a UAI model.
#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "compiler/front/formats/formats.hpp"
#include "compiler/front/formats/words.hpp"
#include "compiler/front/sema/located_error.hpp"
#include "runtime/support/error.hpp"

namespace bmc::formats {

std::vector<std::string> read_evidence(const syntax::Source& source, const Network& network,
                                       std::vector<double>& clamps) {
  try {
    std::vector<std::size_t> numbers;
    for (Words all(source.text); all.more();) numbers.push_back(all.whole("a whole number"));
    if (numbers.empty()) return {};
    if (numbers[0] == 0 && numbers.size() > 1)
      return {
          fmt::format("{} starts with a count of 0, so the numbers after it are not evidence", source.name)};
    Words words(source.text);
    // The form of 2010 starts with a count of samples, which makes the count of numbers even.
    if (numbers.size() % 2 == 0 && words.whole("a count") != 1)
      words.fail_found("a count and its pairs, or 1 sample and then those");
    for (std::size_t left = words.whole("a count"); left > 0; --left) {
      const std::size_t unit = words.whole("a variable", 0, network.unit_count() - 1);
      if (network.roles[unit] == Role::RealInput)
        fail(words.last, "'{}' is real, so it has no states", network.unit_name(unit));
      const double value = network.value_of(unit, words.whole("a state", 0, network.state_counts[unit] - 1));
      if (!std::isnan(clamps[unit]) && clamps[unit] != value)
        fail(words.last, "'{}' is already clamped to {}", network.unit_name(unit), clamps[unit]);
      clamps[unit] = value;
    }
    words.end_file("after as many pairs as its count says");
    return {};
  } catch (const syntax::SourceError& error) {
    throw sema::located_error(source, error);
  }
}

std::string partition_result(double log_z) {
  return fmt::format("PR\n{}\n", log_z / std::numbers::ln10);
}

std::string marginal_result(const Network& network, const std::vector<double>& marginals) {
  if (std::ranges::count(network.roles, Role::RealInput) > 0)
    throw InputError("a .MAR file has no place for real inputs");
  std::string text = fmt::format("MAR\n{}", network.unit_count());
  auto next = marginals.begin();
  for (const int count : network.state_counts) {
    text += fmt::format(" {} {}", count, fmt::join(next, next + count, " "));
    next += count;
  }
  return text + '\n';
}

}  // namespace bmc::formats
