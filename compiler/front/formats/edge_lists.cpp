// dimod's COO files, and the max-cut files of Gset and Biq Mac. Both write H = +sum J s s, so signs turn.
#include <fmt/format.h>

#include <array>
#include <charconv>
#include <map>

#include <numeric>

#include "compiler/front/formats/quadratic.hpp"
#include "compiler/front/formats/words.hpp"
#include "grammar/words.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/option_names.hpp"

namespace bmc::formats {
namespace {

// As dimod finds it, anywhere in a comment: "# my model, vartype=SPIN".
std::optional<std::string> vartype_in(std::string_view comment) {
  constexpr std::string_view kKey = "vartype";
  const std::string text = folded(comment);
  for (std::size_t at = text.find(kKey); at != std::string::npos; at = text.find(kKey, at + 1)) {
    std::string_view rest = trimmed(std::string_view(text).substr(at + kKey.size()));
    if (!rest.starts_with('=') && !rest.starts_with(':')) continue;
    rest = trimmed(rest.substr(1));
    return std::string(rest.begin(), std::ranges::find_if_not(rest, syntax::is_word_character));
  }
  return std::nullopt;
}

}  // namespace

std::optional<double> offset_in(std::string_view comment, syntax::Span span) {
  const std::size_t mark = comment.find_first_of("=:");
  if (mark == std::string_view::npos || folded(comment.substr(0, mark)) != "offset") return std::nullopt;
  const std::optional<double> offset = read_number(trimmed(comment.substr(mark + 1)));
  if (!offset) fail(span, "the offset is not a finite number");
  return offset;
}

std::vector<std::size_t> coo_labels(const Quadratic& model) {
  std::vector<std::size_t> labels;
  for (const std::string& name : model.names) {
    const std::string_view digits = std::string_view(name).substr(name.starts_with('x') ? 1 : 0);
    const double number = read_number(digits).value_or(-1);
    if (number < 0 || number > 1e15 || fmt::format("{:.0f}", number) != digits ||
        name.starts_with('x') != model.names[0].starts_with('x'))
      break;
    labels.push_back(static_cast<std::size_t>(number));
  }
  if (labels.size() == model.names.size()) return labels;
  labels.resize(model.names.size());
  std::iota(labels.begin(), labels.end(), 0);
  return labels;
}

std::string plain_decimal(double number) {
  std::array<char, 400> digits{};
  return {digits.data(),
          std::to_chars(digits.begin(), digits.end(), number + 0.0, std::chars_format::fixed).ptr};
}

Quadratic read_coo(std::string_view text, std::optional<Coding> coding) {
  struct Entry {
    std::size_t i;
    std::size_t j;
    double bias;
  };
  std::vector<Entry> entries;
  std::map<std::size_t, UnitId> units;
  Words words(text);
  for (words.within_line = true; words.more(); words.end_line()) {
    entries.push_back({words.whole("a variable's number"), words.whole("a second variable's number"),
                       words.number("a bias")});
    units[entries.back().i] = units[entries.back().j] = 0;
    if (units.size() > kMaxUnits || entries.size() > kMaxEdges + kMaxUnits)
      fail(words.last, "this passes the limit of 10^7 units or 5x10^7 edges");
  }

  Quadratic model;
  for (const syntax::Span span : words.comments) {
    const std::string_view comment = text.substr(span.begin, span.end - span.begin);
    model.offset = offset_in(comment.substr(1), span).value_or(model.offset);
    const std::optional<std::string> vartype = vartype_in(comment);
    if (!vartype) continue;
    if (vartype != "spin" && vartype != "binary") fail(span, "the vartype must be SPIN or BINARY");
    const Coding stated = vartype == "spin" ? Coding::Bipolar : Coding::Binary;
    if (coding.value_or(stated) != stated)
      fail(span, "this contradicts {}, or an earlier vartype line", option("units"));
    coding = stated;
  }
  if (!coding)
    syntax::fail({}, "there is no '# vartype=SPIN' or '# vartype=BINARY' line; say {} or {}",
                 option("units", "bipolar"), option("units", "binary"));
  model.coding = *coding;
  for (auto& [label, unit] : units) {
    unit = model.names.size();
    model.add_unit(fmt::format("x{}", label));
  }
  for (const auto& [i, j, bias] : entries) {
    if (i == j) model.biases[units[i]] -= bias;
    if (i != j) model.add_edge(units[i], units[j], -bias);
  }
  return model;
}

std::string write_coo(const Quadratic& model) {
  const std::vector<std::size_t> labels = coo_labels(model);
  std::string text = fmt::format("# vartype={}\n", model.coding == Coding::Bipolar ? "SPIN" : "BINARY");
  if (model.offset != 0) text += fmt::format("# offset={}\n", model.offset);
  for (std::size_t unit = 0; unit < labels.size(); ++unit)
    text += fmt::format("{0} {0} {1}\n", labels[unit], plain_decimal(-model.biases[unit]));
  for (const Edge& edge : model.edges)
    text +=
        fmt::format("{} {} {}\n", labels[edge.a], labels[edge.b], plain_decimal(-edge.weight.coefficient));
  return text;
}

Quadratic read_maxcut(std::string_view text) {
  Words words(text);
  const std::size_t units = words.whole("the number of nodes", 1, kMaxUnits);
  words.within_line = true;
  const std::size_t edges = words.whole("the number of edges", 0, kMaxEdges);
  while (words.more_on_line()) words.word("");  // some copies of Gset add a word here
  Quadratic model;
  for (std::size_t edge = 0; edge < edges; ++edge) {
    if (!words.more())
      fail(words.last, "the file ends after {} edges, but its first line promises {}", edge, edges);
    const std::size_t a = words.whole("a node", 1, units);
    const std::size_t b = words.whole("a node", 1, units);
    if (a == b) {
      fail(words.last,
           "a line that joins node {} to itself is no edge of a cut. Such lines are a QUBO's diagonal: "
           "replace the first line by '# vartype=BINARY', and say {} to minimise it",
           a, option("format", "coo"));
    }
    model.add_edge(a - 1, b - 1, -words.number("a weight"));
    words.end_line();
  }
  words.end_file(fmt::format("after the {} edges that its first line promises", edges));
  // Only now, so that a bad file that promises millions of nodes is refused at once.
  for (std::size_t unit = 1; unit <= units; ++unit) model.add_unit(fmt::format("x{}", unit));
  return model;
}

std::string write_maxcut(const Quadratic& model) {
  const auto refuse = [](const std::string& what) {
    throw InputError(fmt::format("a max-cut file cannot hold {}; convert to .json, .coo or .uai", what));
  };
  if (model.coding == Coding::Binary) refuse("0/1 units");
  if (model.offset != 0) refuse(fmt::format("the offset {}", model.offset));
  for (std::size_t unit = 0; unit < model.names.size(); ++unit) {
    if (model.biases[unit] != 0) refuse(fmt::format("the bias of '{}'", model.names[unit]));
  }
  std::string text = fmt::format("{} {}\n", model.names.size(), model.edges.size());
  for (const Edge& edge : model.edges)
    text += fmt::format("{} {} {}\n", edge.a + 1, edge.b + 1, plain_decimal(-edge.weight.coefficient));
  return text;
}

}  // namespace bmc::formats
