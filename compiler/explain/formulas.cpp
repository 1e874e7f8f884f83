#include "compiler/explain/formulas.hpp"

#include <fmt/format.h>

#include <bit>

#include "runtime/model/source_text.hpp"
#include "runtime/rules/print.hpp"

namespace bmc::explain {
namespace {

class Writer {
 public:
  Writer(const Network& network, const Plan& plan)
      : network_(network), adjacency_(network), plan_(plan), children_(plan.children()) {}

  std::string run() && {
    std::vector<std::string> order;
    order.reserve(plan_.steps.size());
    for (const Step& step : plan_.steps) order.push_back(name(step.unit));
    line("Order: {}", order.empty() ? "no unit is free" : fmt::to_string(fmt::join(order, ", ")));
    line("\nClamping");
    write_clamping();
    for (std::uint32_t step = 0; step < plan_.steps.size(); ++step) {
      if (plan_.steps[step].kind == Step::Kind::Table) {
        write_table(step);
      } else {
        write_rule(step);
      }
    }
    return std::move(text_);
  }

 private:
  template <typename... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    text_ += fmt::format(format, std::forward<Args>(args)...) + '\n';
  }

  [[nodiscard]] std::string name(UnitId unit) const { return unit_source(network_, unit); }
  [[nodiscard]] bool is_clamped(UnitId unit) const { return plan_.step_of[unit] == kNone; }

  // The term of a pair of units; with kNone, the bias, it is the other's field.
  [[nodiscard]] std::string term(char letter, UnitId a, UnitId b) const {
    if (a > b) std::swap(a, b);
    return b == kNone ? fmt::format("{}({})", letter, name(a))
                      : fmt::format("{}({}, {})", letter, name(a), name(b));
  }

  [[nodiscard]] std::vector<UnitId> neighbours(std::uint32_t step) const {
    std::vector<UnitId> units;
    for (const std::uint32_t neighbour : plan_.neighbours(step)) units.push_back(plan_.steps[neighbour].unit);
    return units;
  }

  [[nodiscard]] std::string names(const std::vector<UnitId>& units) const {
    std::vector<std::string> all;
    all.reserve(units.size());
    for (const UnitId unit : units) all.push_back(unit == kNone ? "the bias" : name(unit));
    return all.empty() ? "nothing" : fmt::to_string(fmt::join(all, ", "));
  }

  static std::string over_temperature(const std::vector<std::string>& terms) {
    if (terms.empty()) return "0";
    return terms.size() == 1 ? terms[0] + " / T" : fmt::format("({}) / T", fmt::join(terms, " + "));
  }

  [[nodiscard]] std::string literals(const Product& product, std::string_view between) const {
    std::vector<std::string> all;
    for (const Literal literal : product)
      all.push_back(name(literal.unit) + (literal.bare() ? "" : fmt::format(":{}", literal.state)));
    return fmt::to_string(fmt::join(all, between));
  }

  // Adds each term of the potential as its weight times its literals, but for that of `left_out`.
  void add_terms(const Potential& potential, std::vector<std::string>& sum, UnitId left_out = kNone) const {
    for (const std::uint32_t index : potential.terms) {
      Product product = network_.terms[index].literals;
      const std::string weight =
          fmt::format("{}({})", product.size() == 1 ? 'b' : 'w', literals(product, ", "));
      std::erase_if(product, [&](Literal literal) { return literal.unit == left_out; });
      sum.push_back(fmt::format("{} {}", weight, literals(product, " ")));
    }
  }

  [[nodiscard]] std::string zeros(const Potential& potential) const {
    std::vector<std::string> all;
    for (const std::uint32_t index : potential.forbidden)
      all.push_back(literals(network_.forbidden[index], " "));
    return all.empty() ? "" : fmt::format(", or -inf where {} is 1", fmt::join(all, " or "));
  }

  // Or nothing, if the potential is no table that counts.
  [[nodiscard]] std::string table_name(const Potential& potential) const {
    if (potential.units.empty() || potential.is_field() ||
        (potential.terms.empty() && potential.forbidden.empty()))
      return "";
    return fmt::format("f({})", names(potential.units));
  }

  void write_clamping() {
    std::vector<std::string> constant;
    if (network_.offset != 0) constant.emplace_back("-offset");
    for (UnitId unit = 0; unit < network_.unit_count(); ++unit) {
      std::vector<std::string> field;
      if (!network_.biases[unit].absent()) field.push_back(term('b', unit, kNone));
      for (const Adjacency::Link& link : adjacency_[unit]) {
        if (!is_clamped(link.unit) || (is_clamped(unit) && link.unit > unit)) continue;
        field.push_back(fmt::format("{} {}", term('w', unit, link.unit), name(link.unit)));
      }
      if (is_clamped(unit)) {
        for (const std::string& part : field) constant.push_back(fmt::format("{} {}", part, name(unit)));
        continue;
      }
      for (const Potential& potential : plan_.potentials_at(plan_.step_of[unit])) {
        if (potential.is_field()) add_terms(potential, field, unit);
      }
      if (!field.empty()) line("  {} = {}", term('v', unit, kNone), over_temperature(field));
    }
    std::string forbidding;
    for (const Potential& potential : plan_.potentials) {
      if (potential.units.empty()) {
        add_terms(potential, constant);
        forbidding = zeros(potential);
      } else if (const std::string table = table_name(potential); !table.empty()) {
        std::vector<std::string> sum;
        add_terms(potential, sum);
        line("  {} = {}{}", table, over_temperature(sum), zeros(potential));
      }
    }
    line("  log Z = {}{}", over_temperature(constant), forbidding);
  }

  void write_rule(std::uint32_t index) {
    const Step& step = plan_.steps[index];
    const bool bipolar = network_.coding == Coding::Bipolar;
    // The first arm is the bias, or the neighbour that stands in for it.
    std::vector<UnitId> arms = neighbours(index);
    if (step.has_field || !bipolar) arms.insert(arms.begin(), kNone);
    constexpr std::array kRules{"a free unit", "a solitary unit", "series rule, eq. 8",
                                "star-triangle rule, eq. 9"};
    line("\nStep {}: remove {}, joined to {} ({}{})", index + 1, name(step.unit), names(arms),
         kRules.at(arms.size()), bipolar || arms.size() < 2 ? "" : ", for 0/1 units");
    if (arms.empty()) return line("  log Z += log(2)");

    std::vector<std::string> inputs;
    inputs.reserve(arms.size());
    for (const UnitId arm : arms) inputs.push_back(term('v', step.unit, arm));
    const formula::Rule rule = formula::decimation_rule(network_.coding, arms.size() - 1);
    for (unsigned set = 0; set < rule.gains.size(); ++set) {
      const std::string target =
          set == 0 ? "log Z"
                   : term('v', std::has_single_bit(set) ? arms[0] : arms[1], arms[std::bit_width(set)]);
      line("  {} += {}", target, formula::print_gain(rule, set, network_.coding, inputs));
    }
  }

  void write_table(std::uint32_t index) {
    const UnitId unit = plan_.steps[index].unit;
    const std::vector<UnitId> arms = neighbours(index);
    line("\nStep {}: remove {}, joined to {} (table step)", index + 1, name(unit), names(arms));
    std::vector<std::string> exponent;
    if (!network_.is_categorical(unit)) {
      std::string field = term('v', unit, kNone);
      for (const UnitId arm : arms) {
        if (!network_.is_categorical(arm)) field += fmt::format(" + {} {}", term('v', unit, arm), name(arm));
      }
      exponent.push_back(fmt::format("{} ({})", name(unit), field));
    }
    for (const Potential& potential : plan_.potentials_at(index)) {
      if (std::string table = table_name(potential); !table.empty()) exponent.push_back(std::move(table));
    }
    for (const std::uint32_t child : children_[index]) {
      if (plan_.steps[child].kind == Step::Kind::Table)
        exponent.push_back(fmt::format("t{}({})", child + 1, names(neighbours(child))));
    }
    if (exponent.empty()) exponent.emplace_back("0");
    line("  {} log(sum over {} of exp({}))",
         arms.empty() ? "log Z +=" : fmt::format("t{}({}) =", index + 1, names(arms)), name(unit),
         fmt::join(exponent, " + "));
  }

  const Network& network_;
  Adjacency adjacency_;
  const Plan& plan_;
  std::vector<std::vector<std::uint32_t>> children_;
  std::string text_;
};

}  // namespace

std::string notation(const Network& network) {
  return fmt::format(
      "Units are {} or 1. w(a, b) is a weight and b(a) a bias.\n"
      "v(a, b) starts as w(a, b) / T, or 0 where there is no edge; v(a) is the field on a.\n"
      "Each += is the parallel rule. Equation numbers are those of Rüger, Weinberger and Wittchen.\n"
      "The gradient is one reverse pass over the same steps.\n{}",
      network.off_value(),
      network.is_ising() ? ""
                         : "a:k is 1 where a is in state k, and otherwise 0. f(a, b) is the table of the "
                           "other terms whose free\nunits are a and b, and of their forbidden products.\n");
}

std::string formulas(const Network& network, const plan::Phase& phase) {
  return Writer(network, phase.plan.value()).run();
}

}  // namespace bmc::explain
