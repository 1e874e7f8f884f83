#include "compiler/front/formats/formats.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>

#include "compiler/front/formats/quadratic.hpp"
#include "compiler/front/formats/words.hpp"
#include "compiler/front/sema/located_error.hpp"
#include "grammar/words.hpp"
#include "runtime/data/foreign_files.hpp"
#include "runtime/model/builder.hpp"
#include "runtime/model/source_text.hpp"
#include "runtime/model/spelling.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/option_names.hpp"
#include "runtime/support/text.hpp"

namespace bmc::formats {
namespace {

Quadratic read_quadratic(std::string_view text, Format format, std::optional<Coding> coding) {
  if (format == Format::Uai) return read_uai(text);
  if (format == Format::Coo) return read_coo(text, coding);
  if (format == Format::Qubo) return read_qubo(text);
  return format == Format::Bqm ? read_bqm(text) : read_maxcut(text);
}

// No .bm file can start as these do.
std::optional<Format> format_of_first_line(std::string_view text) {
  Words words(text);
  std::vector<std::string_view> line;
  for (words.more(); line.size() < 4 && words.more_on_line();) line.push_back(words.word(""));
  if (line.empty()) return std::nullopt;
  if (is_one_of(line[0], {"MARKOV", "BAYES"})) return Format::Uai;
  if (is_one_of(line[0], {"c", "p"})) return Format::Qubo;
  if (line[0] == "{" || line[0].starts_with("{\"")) return Format::Bqm;
  if (line.size() < 2 || !read_number(line[0]) || !read_number(line[1])) return std::nullopt;
  return line.size() == 3 && read_number(line[2]) ? Format::Coo : Format::MaxCut;
}

void refuse_other_format(const syntax::Source& source) {
  const std::string file(source.name);
  const std::optional<Format> format = format_of_first_line(source.text);
  if (!format || format_of_extension(file)) return;
  constexpr std::array kKinds{
      "", "a UAI model", "dimod's COO", "dimod's JSON", "a max-cut graph, as of Gset", "qbsolv's QUBO"};
  const auto index = static_cast<std::size_t>(*format);
  throw InputError(file, fmt::format("this is no .bm file, but looks like {}; if so, say {}",
                                     kKinds.at(index), option("format", kFormatNames[index])));
}

// The same energies, with s = 2x - 1.
Quadratic in_binary_units(Quadratic model) {
  if (std::exchange(model.coding, Coding::Binary) == Coding::Binary) return model;
  for (double& bias : model.biases) {
    model.offset += bias;
    bias *= 2;
  }
  for (Edge& edge : model.edges) {
    double& weight = edge.weight.coefficient;
    model.offset -= weight;
    for (const UnitId unit : {edge.a, edge.b}) model.biases[unit] -= 2 * weight;
    weight *= 4;
  }
  const auto is_finite = [](double value) { return std::isfinite(value); };
  if (!is_finite(model.offset) || !std::ranges::all_of(model.biases, is_finite) ||
      !std::ranges::all_of(model.edges, is_finite, [](const Edge& edge) { return edge.weight.coefficient; }))
    throw InputError("in 0/1 units, a term is outside the range of a double");
  return model;
}

void merge_repeats(std::vector<Edge>& edges) {
  std::ranges::stable_sort(edges, {}, [](const Edge& edge) { return std::pair(edge.a, edge.b); });
  std::vector<Edge> merged;
  for (const Edge& edge : edges) {
    if (merged.empty() || merged.back().a != edge.a || merged.back().b != edge.b)
      merged.push_back({edge.a, edge.b});
    merged.back().weight.coefficient += edge.weight.coefficient;
  }
  edges = std::move(merged);
}

// Every unit is an output, and every term that is not 0 a parameter.
Network network_of(Quadratic read, const std::string& name) {
  Network units{.name = name, .coding = read.coding, .offset = read.offset};
  units.origin.text_labels = std::move(read.text_labels);
  read.state_counts.resize(read.names.size(), 2);
  for (UnitId unit = 0; unit < read.names.size(); ++unit)
    units.declare(std::move(read.names[unit]), {}, Role::Output, read.state_counts[unit]);
  merge_repeats(read.edges);
  NetworkBuilder builder(std::move(units), read.edges.size());
  const auto term = [](double value) { return value == 0 ? Weight{} : NetworkBuilder::trainable(value); };
  for (const Edge& edge : read.edges) builder.add_edge(edge.a, edge.b, term(edge.weight.coefficient));
  for (UnitId unit = 0; unit < read.names.size(); ++unit) builder.set_bias(unit, term(read.biases[unit]));
  for (Term& other : read.terms) builder.add_term(std::move(other.literals), term(other.weight.coefficient));
  for (Product& product : read.forbidden) builder.forbid(std::move(product));
  Network network = std::move(builder).build();
  if (!std::isfinite(network.offset) ||
      !std::ranges::all_of(network.values, [](double value) { return std::isfinite(value); })) {
    syntax::fail({}, "repeated terms add up to more than a double can hold");
  }
  return network;
}

void require_ising(const Network& network, Format format) {
  const auto refuse = [&](const std::string& what) {
    throw InputError(fmt::format("the format {} cannot hold {}; a .bm or .uai file can",
                                 kFormatNames[static_cast<std::size_t>(format)], what));
  };
  for (UnitId unit = 0; unit < network.unit_count(); ++unit) {
    if (network.is_categorical(unit))
      refuse(fmt::format("'{}', a unit with {}", network.unit_name(unit),
                         counted(network.state_counts[unit], "state")));
  }
  if (!network.terms.empty()) refuse("the term " + network.product_name(network.terms[0].literals));
  if (!network.forbidden.empty())
    refuse("the forbidden product " + network.product_name(network.forbidden[0]));
}

Quadratic quadratic_of(const Network& network) {
  const auto scaled = [&](double value) {
    if (!std::isfinite(value / network.temperature))
      throw InputError("a term divided by the temperature is outside the range of a double");
    return value / network.temperature;
  };
  Quadratic model{network.coding, scaled(network.offset)};
  model.text_labels = network.origin.text_labels;
  for (UnitId unit = 0; unit < network.unit_count(); ++unit) {
    if (network.roles[unit] == Role::RealInput)
      throw InputError(fmt::format("only a .bm file can hold the real input '{}'", network.unit_name(unit)));
    model.add_unit(network.unit_name(unit));
    model.biases[unit] = scaled(network.biases[unit].value(network.values.data()));
  }
  for (const Edge& edge : network.edges)
    model.add_edge(edge.a, edge.b, scaled(edge.weight.value(network.values.data())));
  return model;
}

}  // namespace

std::optional<Format> format_of_extension(const std::string& file) {
  constexpr std::array<const char*, 6> kExtensions{".bm", ".uai", ".coo", ".json", ".mc", ".qubo"};
  const std::string extension = std::filesystem::path(file).extension();
  const auto* found = std::ranges::find_if(
      kExtensions, [&](const char* known) { return equal_ignoring_case(known, extension); });
  return found == kExtensions.end() ? std::nullopt
                                    : std::optional(static_cast<Format>(found - kExtensions.begin()));
}

sema::Model read_model(const syntax::Source& source, Format format, std::optional<Coding> coding,
                       const sema::Overrides& overrides) {
  refuse_binary_file(std::string(source.name), source.text);
  if (format == Format::Bm) {
    refuse_other_format(source);
    return sema::elaborate(source, overrides);
  }
  if (!overrides.empty())
    throw InputError(
        fmt::format("{}: only a .bm file has consts", option("defines", overrides.begin()->first)));
  try {
    const std::string name = syntax::identifier_from(std::filesystem::path(source.name).stem());
    return sema::model_of(network_of(read_quadratic(source.text, format, coding), name),
                          std::string(source.name));
  } catch (const syntax::SourceError& error) {
    if (error.span.end == 0) throw InputError(std::string(source.name), error.what());
    throw sema::located_error(source, error);
  }
}

Export write_model(const Network& network, Format format) {
  if (format == Format::Bm) return {network_source(network)};
  if (format != Format::Uai) require_ising(network, format);
  const Quadratic model =
      format == Format::Qubo ? in_binary_units(quadratic_of(network)) : quadratic_of(network);
  constexpr std::array kWriters{&write_coo, &write_bqm, &write_maxcut, &write_qubo};
  Export result{format == Format::Uai ? write_uai(model, network)
                                      : kWriters.at(static_cast<std::size_t>(format) - 2)(model)};
  const std::vector<std::size_t> labels = coo_labels(model);
  for (std::size_t unit = 0; unit < model.names.size() && format != Format::Bqm; ++unit) {
    const std::string number =
        std::to_string(format == Format::Coo ? labels[unit] : unit + (format == Format::MaxCut ? 1 : 0));
    if (model.names[unit] == number || model.names[unit] == "x" + number) continue;
    result.notes.push_back(
        fmt::format("the format has no names, so units are numbered in their order: '{}' becomes {}",
                    model.names[unit], number));
    break;
  }
  if (network.temperature != 1) {
    result.notes.push_back(
        fmt::format("the format has no temperature, so every term is divided by {}; Z is unchanged",
                    network.temperature));
  }
  if (network.outputs().size() < network.unit_count() || !network.tied_names.empty()) {
    result.notes.emplace_back(
        "the format has no inputs, hidden units or tied parameters; all become plain variables and values");
  }
  if (model.coding != network.coding)
    result.notes.emplace_back("the format has only 0/1 units, so -1 becomes 0; every state keeps its energy");
  if ((format == Format::Coo || format == Format::Qubo) && model.offset != 0) {
    result.notes.push_back(fmt::format(
        "the offset {} is in a comment, which bmc reads but {} skips; a .json file keeps it for dimod too",
        model.offset, format == Format::Coo ? "dimod" : "qbsolv"));
  }
  return result;
}

}  // namespace bmc::formats
