// qbsolv's files. They minimise +sum q x x over 0/1 units, so signs turn.
#include <fmt/format.h>

#include "compiler/front/formats/quadratic.hpp"
#include "compiler/front/formats/words.hpp"

namespace bmc::formats {

Quadratic read_qubo(std::string_view text) {
  Words words(text);
  const auto more = [&] {
    while (words.more() && words.skip_comment("cC")) continue;
    return words.more();
  };
  more();
  words.within_line = true;
  for (const std::string_view word : {"p", "qubo"}) {
    constexpr std::string_view kWanted = "the line 'p qubo 0 NODES DIAGONALS COUPLERS'";
    if (!equal_ignoring_case(words.word(kWanted), word)) words.fail_found(kWanted);
  }
  words.word("the topology");
  const std::size_t units = words.whole("the number of nodes", 1, kMaxUnits);
  const std::size_t diagonals = words.whole("the number of diagonal entries", 0, kMaxUnits);
  const std::size_t entries = diagonals + words.whole("the number of couplers", 0, kMaxEdges);
  words.end_line();

  Quadratic model{Coding::Binary};
  model.biases.resize(units);
  for (std::size_t entry = 0; entry < entries; ++entry) {
    if (!more())
      fail(words.last, "the file ends after {} entries, but its 'p' line promises {}", entry, entries);
    const std::size_t a = words.whole("a node", 0, units - 1);
    const std::size_t b = words.whole("a node", 0, units - 1);
    model.add_edge(a, b, -words.number("a coefficient"));
    words.end_line();
  }
  more();
  words.end_file(fmt::format("after the {} entries that its 'p' line promises", entries));
  for (const syntax::Span span : words.comments)
    model.offset =
        offset_in(text.substr(span.begin + 1, span.end - span.begin - 1), span).value_or(model.offset);
  for (std::size_t unit = 0; unit < units; ++unit) model.names.push_back(fmt::format("x{}", unit));
  return model;
}

std::string write_qubo(const Quadratic& model) {
  std::string text = model.offset == 0 ? "" : fmt::format("c offset={}\n", model.offset);
  text += fmt::format("p qubo 0 {0} {0} {1}\n", model.names.size(), model.edges.size());
  for (std::size_t unit = 0; unit < model.names.size(); ++unit)
    text += fmt::format("{0} {0} {1}\n", unit, plain_decimal(-model.biases[unit]));
  for (const Edge& edge : model.edges)
    text += fmt::format("{} {} {}\n", edge.a, edge.b, plain_decimal(-edge.weight.coefficient));
  return text;
}

}  // namespace bmc::formats
