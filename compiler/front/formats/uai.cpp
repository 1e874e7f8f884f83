// The format of the UAI inference competitions.
#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "compiler/front/formats/formats.hpp"
#include "compiler/front/formats/quadratic.hpp"
#include "compiler/front/formats/words.hpp"
#include "compiler/front/sema/located_error.hpp"
#include "runtime/support/compensated.hpp"
#include "runtime/support/error.hpp"

namespace bmc::formats {
namespace {

std::vector<UnitId> read_scope(Words& words, std::size_t factor, std::size_t variables) {
  const std::size_t size = words.whole("the size of a scope");
  if (size > 2)
    fail(words.last, "factor {} has {} variables, but a Boltzmann machine joins only pairs", factor, size);
  std::vector<UnitId> scope;
  while (scope.size() < size) scope.push_back(words.whole("a variable", 0, variables - 1));
  if (size == 2 && scope[0] == scope[1])
    fail(words.last, "factor {} names variable {} twice", factor, scope[0]);
  return scope;
}

std::vector<double> read_logarithms(Words& words, std::size_t factor, std::size_t size) {
  if (words.whole("the size of a table") != size)
    words.fail_found(fmt::format("{}, the size of factor {}", size, factor));
  std::vector<double> logarithms;
  while (logarithms.size() < size) {
    const double entry = words.number("an entry of a table");
    if (entry <= 0)
      fail(words.last, "factor {} has the entry {}, but finite weights give every state a chance above 0",
           factor, entry);
    logarithms.push_back(std::log(entry));
  }
  return logarithms;
}

}  // namespace

Quadratic read_uai(std::string_view text) {
  Words words(text);
  const std::string_view kind = words.word("MARKOV or BAYES");
  if (!equal_ignoring_case(kind, "MARKOV") && !equal_ignoring_case(kind, "BAYES"))
    words.fail_found("MARKOV or BAYES");
  Quadratic model{.coding = Coding::Binary};
  const std::size_t variables = words.whole("the number of variables", 1, kMaxUnits);
  for (std::size_t variable = 0; variable < variables; ++variable) {
    if (const std::size_t states = words.whole("a number of states"); states != 2) {
      fail(words.last,
           "variable {} has {} states, so no factor of it fits a Boltzmann machine, whose units have two",
           variable, states);
    }
    model.add_unit(fmt::format("x{}", variable));
  }
  std::vector<std::vector<UnitId>> scopes;
  for (const std::size_t factors = words.whole("the number of factors", 0, kMaxEdges);
       scopes.size() < factors;) {
    scopes.push_back(read_scope(words, scopes.size(), variables));
  }
  Compensated offset;
  for (std::size_t factor = 0; factor < scopes.size(); ++factor) {
    const std::vector<UnitId>& scope = scopes[factor];
    const std::vector<double> l = read_logarithms(words, factor, std::size_t{1} << scope.size());
    offset += -l[0];
    if (!scope.empty()) model.biases[scope.back()] += l[1] - l[0];  // the last variable changes fastest
    if (scope.size() < 2) continue;
    model.biases[scope[0]] += l[2] - l[0];
    model.add_edge(scope[0], scope[1], (l[3] - l[2]) - (l[1] - l[0]));
  }
  model.offset = offset.value();
  words.end_file("after the last factor");
  return model;
}

std::string write_uai(const Quadratic& model) {
  const double off = model.coding == Coding::Bipolar ? -1 : 0;
  const std::size_t units = model.names.size();
  std::string scopes;
  std::string tables;
  const auto add_table = [&](std::initializer_list<double> exponents, const std::string& name) {
    tables += fmt::format("\n{}\n", exponents.size());
    for (const double exponent : exponents) {
      if (std::abs(exponent) > 700)
        throw InputError(fmt::format(
            "a UAI table holds exp({}) for {}, which is outside the range of a double", exponent, name));
      tables += fmt::format(" {}", std::exp(exponent));
    }
    tables += '\n';
  };
  // The offset is shared out over the units, so that it is in range whenever it can be.
  const double share = -model.offset / static_cast<double>(units);
  for (std::size_t unit = 0; unit < units; ++unit) {
    scopes += fmt::format("1 {}\n", unit);
    add_table({share + (off * model.biases[unit]), share + model.biases[unit]}, model.names[unit]);
  }
  for (const Edge& edge : model.edges) {
    const double w = edge.weight.coefficient;
    scopes += fmt::format("2 {} {}\n", edge.a, edge.b);
    add_table({w * off * off, w * off, w * off, w}, model.names[edge.a] + "--" + model.names[edge.b]);
  }
  return fmt::format("MARKOV\n{}\n{}\n{}\n{}{}", units, fmt::join(std::vector(units, 2), " "),
                     units + model.edges.size(), scopes, tables);
}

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
      const double value = words.whole("a state", 0, 1) == 1 ? 1 : network.off_value();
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

std::string marginal_result(const Network& network, const std::vector<double>& means) {
  if (std::ranges::count(network.roles, Role::RealInput) > 0)
    throw InputError("a .MAR file has no place for real inputs");
  std::string text = fmt::format("MAR\n{}", means.size());
  for (const double mean : means) {
    const double range = 1 - network.off_value();
    text += fmt::format(" 2 {} {}", (1 - mean) / range, (mean - network.off_value()) / range);
  }
  return text + '\n';
}

}  // namespace bmc::formats
