// The model format of the UAI inference competitions. In its tables the last variable changes fastest.
#include <fmt/format.h>

#include <cmath>
#include <map>

#include "compiler/front/formats/quadratic.hpp"
#include "compiler/front/formats/words.hpp"
#include "runtime/model/potentials.hpp"
#include "runtime/support/compensated.hpp"
#include "runtime/support/error.hpp"

namespace bmc::formats {
namespace {

using Scope = std::vector<UnitId>;
using Logarithms = std::vector<double>;  // of a table's entries, so that a zero is -infinity

constexpr double kLargestExponent = 700;

double entries_of(const Scope& scope, const std::vector<std::uint8_t>& state_counts) {
  double entries = 1;
  for (const UnitId unit : scope) entries *= state_counts[unit];
  return entries;
}

class Reader {
 public:
  explicit Reader(std::string_view text) : words_(text) {}

  Quadratic read() && {
    const std::string_view kind = words_.word("MARKOV or BAYES");
    if (!equal_ignoring_case(kind, "MARKOV") && !equal_ignoring_case(kind, "BAYES"))
      words_.fail_found("MARKOV or BAYES");
    read_variables();
    std::vector<Scope> scopes;
    for (const std::size_t factors = words_.whole("the number of factors", 0, kMaxEdges);
         scopes.size() < factors;)
      scopes.push_back(read_scope(scopes.size()));
    for (std::size_t factor = 0; factor < scopes.size(); ++factor) {
      const Scope& scope = scopes[factor];
      const Logarithms table = read_table(factor, scope);
      const auto has_two_states = [&](UnitId unit) { return model_.state_counts[unit] == 2; };
      if (scope.size() <= 2 && std::ranges::all_of(scope, has_two_states) &&
          std::ranges::min(table) > -HUGE_VAL) {
        add_to_ising_part(scope, table);
      } else {
        add_to_table(scope, table);
      }
    }
    words_.end_file("after the last factor");
    model_.offset = offset_.value();
    for (const bool joint : {true, false}) {  // the order that a network keeps its terms in
      for (const auto& [scope, table] : tables_) {
        if ((scope.size() > 1) == joint) add_products(scope, table);
      }
    }
    return std::move(model_);
  }

 private:
  void read_variables() {
    const std::size_t variables = words_.whole("the number of variables", 1, kMaxUnits);
    for (std::size_t counted = 0, variable = 0; variable < variables; ++variable) {
      const std::size_t states = words_.whole("a number of states", 1, kMaxStates);
      counted += std::max<std::size_t>(states - 1, 1);
      if (counted > kMaxUnits)
        fail(words_.last, "this passes the limit of 10^7 units, where one of K states counts K - 1 times");
      model_.add_unit(fmt::format("x{}", variable));
      model_.state_counts.push_back(states);
      // Every state gets a term, if only of 0, so that none has a bias by default.
      if (states != 2) tables_[{static_cast<UnitId>(variable)}].resize(states);
    }
  }

  Scope read_scope(std::size_t factor) {
    Scope scope;
    for (const std::size_t size = words_.whole("the size of a scope", 0, kMaxLiterals);
         scope.size() < size;) {
      const UnitId unit = words_.whole("a variable", 0, model_.names.size() - 1);
      if (std::ranges::find(scope, unit) != scope.end())
        fail(words_.last, "factor {} names variable {} twice", factor, unit);
      scope.push_back(unit);
    }
    return scope;
  }

  Logarithms read_table(std::size_t factor, const Scope& scope) {
    const std::size_t size = words_.whole("the size of a table");
    if (const double entries = entries_of(scope, model_.state_counts); static_cast<double>(size) != entries)
      words_.fail_found(fmt::format("{}, the size of factor {}", entries, factor));
    Logarithms table;
    while (table.size() < size) {
      const double entry = words_.number("an entry of a table");
      if (entry < 0) fail(words_.last, "factor {} has the entry {}, but none can be negative", factor, entry);
      if (entry == 0 && scope.empty())
        fail(words_.last, "factor {} is the constant 0, which leaves no state", factor);
      table.push_back(std::log(entry));
    }
    return table;
  }

  // As edges and biases, the factor can still be decimated.
  void add_to_ising_part(const Scope& scope, const Logarithms& l) {
    offset_ += -l[0];
    if (!scope.empty()) model_.biases[scope.back()] += l[1] - l[0];
    if (scope.size() < 2) return;
    model_.biases[scope[0]] += l[2] - l[0];
    model_.add_edge(scope[0], scope[1], (l[3] - l[2]) - (l[1] - l[0]));
  }

  // Moves on to the next joint state, with the last literal fastest.
  void advance(Product& state) const {
    for (std::size_t place = state.size(); place-- > 0;) {
      Literal& literal = state[place];
      if (++literal.state < model_.state_counts[literal.unit]) return;
      literal.state = 0;
    }
  }

  static Product first_state(const Scope& scope) {
    Product state;
    for (const UnitId unit : scope) state.push_back({unit, 0});
    return state;
  }

  // Factors of the same units share one table, whose units are ascending.
  void add_to_table(const Scope& scope, const Logarithms& factor) {
    Scope ascending = scope;
    std::ranges::sort(ascending);
    Logarithms& table = tables_[ascending];
    table.resize(factor.size());
    std::vector<std::size_t> strides(scope.size(), 1);
    for (std::size_t place = 0; place < scope.size(); ++place) {
      for (const UnitId other : scope)
        strides[place] *= other > scope[place] ? model_.state_counts[other] : 1;
    }
    Product state = first_state(scope);
    for (const double logarithm : factor) {
      std::size_t entry = 0;
      for (std::size_t place = 0; place < scope.size(); ++place) entry += strides[place] * state[place].state;
      table[entry] += logarithm;
      advance(state);
    }
  }

  void add_products(const Scope& scope, const Logarithms& table) {
    Product state = first_state(scope);
    for (const double logarithm : table) {
      const bool is_zero = logarithm == -HUGE_VAL;
      if (is_zero) model_.forbidden.push_back(state);
      if (scope.size() == 1 || (!is_zero && logarithm != 0))
        model_.terms.push_back({state, {kNone, is_zero ? 0 : logarithm}});
      advance(state);
    }
  }

  Words words_;
  Quadratic model_{.coding = Coding::Binary};
  Compensated offset_;
  std::map<Scope, Logarithms> tables_;
};

class Writer {
 public:
  // `described` names the table in an error.
  void add(const Scope& scope, const Logarithms& table, const auto& described) {
    scopes_ += fmt::format("{} {}\n", scope.size(), fmt::join(scope, " "));
    tables_ += fmt::format("\n{}\n", table.size());
    for (const double exponent : table) {
      if (exponent != -HUGE_VAL && !(std::abs(exponent) <= kLargestExponent)) {
        throw InputError(
            fmt::format("a UAI table holds exp({}) for {}, which is outside the range of a double", exponent,
                        described()));
      }
      tables_ += fmt::format(" {}", std::exp(exponent));
    }
    tables_ += '\n';
    ++factors_;
  }

  [[nodiscard]] std::string text(const Network& network) const {
    const std::vector<int> counts(network.state_counts.begin(), network.state_counts.end());
    return fmt::format("MARKOV\n{}\n{}\n{}\n{}{}", counts.size(), fmt::join(counts, " "), factors_, scopes_,
                       tables_);
  }

 private:
  std::string scopes_;
  std::string tables_;
  std::size_t factors_ = 0;
};

std::string name_of(const Network& network, const Potential& potential) {
  return fmt::to_string(fmt::join(network.unit_names(potential.units), "--"));
}

Logarithms table_of(const Network& network, const Potential& potential, double constant) {
  Logarithms table(potential.entries(network), constant);
  for (const std::uint32_t index : potential.terms) {
    const Term& term = network.terms[index];
    const double weight = term.weight.value(network.values.data()) / network.temperature;
    potential.for_entries(network, term.literals,
                          [&](std::size_t entry, double sign) { table[entry] += sign * weight; });
  }
  // A sum that overflowed is no zero.
  std::ranges::replace(table, -HUGE_VAL, std::numeric_limits<double>::lowest());
  for (const std::uint32_t index : potential.forbidden)
    potential.for_entries(network, network.forbidden[index],
                          [&](std::size_t entry, double) { table[entry] = -HUGE_VAL; });
  return table;
}

}  // namespace

Quadratic read_uai(std::string_view text) {
  return Reader(text).read();
}

std::string write_uai(const Quadratic& model, const Network& network) {
  const double off = network.off_value();
  Writer writer;
  // The offset is shared out over the units, so that it is in range whenever it can be.
  const double share = -model.offset / static_cast<double>(network.unit_count());
  for (UnitId unit = 0; unit < network.unit_count(); ++unit) {
    if (network.is_categorical(unit)) continue;
    writer.add({unit}, {share + (off * model.biases[unit]), share + model.biases[unit]},
               [&] { return model.names[unit]; });
  }
  for (const Edge& edge : model.edges) {
    const double w = edge.weight.coefficient;
    writer.add({edge.a, edge.b}, {w * off * off, w * off, w * off, w},
               [&] { return network.pair_name(edge.a, edge.b); });
  }
  const std::vector<Potential> potentials = potentials_of(network);
  double entries = 0;
  for (const Potential& potential : potentials) {
    entries += entries_of(potential.units, network.state_counts);
    if (entries > kMaxEdges)
      throw InputError(fmt::format("the UAI table of {} passes the limit of 5x10^7 entries in all",
                                   name_of(network, potential)));
  }
  for (const Potential& potential : potentials) {
    const bool takes_share = potential.units.size() == 1 && network.is_categorical(potential.units[0]);
    writer.add(potential.units, table_of(network, potential, takes_share ? share : 0),
               [&] { return name_of(network, potential); });
  }
  return writer.text(network);
}

}  // namespace bmc::formats
