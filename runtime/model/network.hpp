// A Boltzmann machine: H(s) = offset - sum w_ab s_a s_b - sum b_a s_a - sum w_t t(s), where each further term
// t is a product of literals. P(s) is proportional to exp(-H / T), or 0 where s is forbidden.
#pragma once

#include <compare>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <vector>

namespace bmc {

using UnitId = std::uint32_t;
inline constexpr std::uint32_t kNone = std::numeric_limits<std::uint32_t>::max();

inline constexpr std::size_t kMaxUnits = 10'000'000;
inline constexpr std::size_t kMaxEdges = 50'000'000;  // with the terms and the forbidden products
inline constexpr std::uint32_t kMaxStates = 255;
inline constexpr std::size_t kMaxLiterals = 64;  // in one product

enum class Coding : std::uint8_t { Bipolar, Binary };
enum class Objective : std::uint8_t { Conditional, Joint };
enum class Role : std::uint8_t { Input, RealInput, Output, Hidden };

inline bool is_input(Role role) {
  return role == Role::Input || role == Role::RealInput;
}

// A multiple of one parameter, or with no parameter a fixed value.
struct Weight {
  std::uint32_t parameter = kNone;
  double coefficient = 0;

  [[nodiscard]] bool fixed() const { return parameter == kNone; }
  [[nodiscard]] bool absent() const { return fixed() && coefficient == 0; }
  [[nodiscard]] double value(const double* params) const {
    return fixed() ? coefficient : coefficient * params[parameter];
  }
};

struct Edge {
  UnitId a = 0;  // declared before b
  UnitId b = 0;
  Weight weight;
};

// `unit:state`, which is 1 in that state and 0 in any other. With no state it is bare: the unit's own value,
// which only two-state units and real inputs have.
struct Literal {
  UnitId unit = 0;
  std::uint32_t state = kNone;

  [[nodiscard]] bool bare() const { return state == kNone; }
  auto operator<=>(const Literal&) const = default;
};

using Product = std::vector<Literal>;  // of distinct units, ascending

// Anything in H but an edge between two bare units or the bias of one.
struct Term {
  Product literals;
  Weight weight;
};

struct Parameter {
  enum class Kind : std::uint8_t { Tied, Edge, Bias, Term };
  Kind kind = Kind::Tied;
  bool given = false;       // false where the file leaves the value out
  std::uint32_t index = 0;  // into tied_names, edges, biases or terms
};

// One unit, or a row-major array of units.
struct Declaration {
  std::string name;
  std::vector<std::uint32_t> shape;
  Role role = Role::Output;
  UnitId first = 0;
  std::uint32_t states = 2;

  [[nodiscard]] std::size_t size() const;
};

// A name for consecutive declarations.
struct Group {
  std::string name;
  Role role = Role::Output;
  std::size_t first_declaration = 0;
  std::size_t declaration_count = 0;
};

// How data files spell a unit's states.
struct Spelling {
  std::vector<std::string> labels;

  [[nodiscard]] const std::string& off() const { return labels.front(); }
  [[nodiscard]] const std::string& on() const { return labels.back(); }
};

// What a network's origin means for later results. A .bm file keeps it in its first comments.
struct Origin {
  bool searched = false;                 // data chose the edges, so standard errors are post-selection
  std::vector<std::string> text_labels;  // names such as "0" that were strings in dimod's model; sorted
};

struct Network {
  std::string name;
  Coding coding = Coding::Bipolar;
  Objective objective = Objective::Conditional;
  double temperature = 1;
  double offset = 0;

  std::vector<Declaration> declarations;
  std::vector<Group> groups;
  std::vector<Spelling> spellings;

  // One entry for each unit.
  std::vector<Role> roles;
  std::vector<std::uint8_t> state_counts;  // 0 for a real input
  std::vector<Weight> biases;              // absent for a categorical unit, whose biases are terms
  std::vector<std::uint32_t> spelling_of;  // into spellings, or kNone

  std::vector<Edge> edges;  // sorted by (a, b); none is absent

  // Those in several units, by their units and then their states; and then those in one. None is absent.
  std::vector<Term> terms;
  // States in which one of these is 1 have probability 0. They are distinct, and have no bare literal.
  std::vector<Product> forbidden;

  std::vector<std::string> tied_names;
  std::vector<Parameter> parameters;  // tied ones, edges, terms in several units, and then each unit's biases
  std::vector<double> values;

  Origin origin;

  [[nodiscard]] std::size_t unit_count() const { return roles.size(); }
  [[nodiscard]] double off_value() const { return coding == Coding::Bipolar ? -1 : 0; }

  // A categorical unit has other than two states. Its value is its state's number.
  [[nodiscard]] bool is_categorical(UnitId unit) const {
    return state_counts[unit] != 2 && state_counts[unit] != 0;
  }
  [[nodiscard]] double value_of(UnitId unit, std::uint32_t state) const {
    return state == 0 && state_counts[unit] == 2 ? off_value() : state;
  }
  static std::uint32_t state_of(double value) { return value > 0 ? static_cast<std::uint32_t>(value) : 0; }
  [[nodiscard]] bool can_take(UnitId unit, double value) const;

  // Whether it has only two-state units, real inputs, edges and biases.
  [[nodiscard]] bool is_ising() const;
  // Where each unit's states start in a list of all units' states, and last the length of that list.
  [[nodiscard]] std::vector<std::size_t> state_starts() const;
  [[nodiscard]] std::size_t joint_term_count() const;  // of the terms in several units

  [[nodiscard]] std::vector<UnitId> inputs() const;
  [[nodiscard]] std::vector<UnitId> outputs() const;
  [[nodiscard]] std::vector<UnitId> visible_units() const;  // the inputs and then the outputs

  [[nodiscard]] bool has(Role role) const;
  // Whether the loss is conditional on the unit, rather than about it. Such a unit has no bias by default.
  [[nodiscard]] bool is_given(UnitId unit) const {
    return objective == Objective::Conditional && is_input(roles[unit]);
  }
  // Whether the weight has a parameter to itself, and so is neither fixed nor tied.
  [[nodiscard]] bool is_own(const Weight& weight) const {
    return !weight.fixed() && weight.parameter >= tied_names.size();
  }

  // For a value of every unit: H, the sum of the two-state units, and the first forbidden product that holds,
  // or null.
  [[nodiscard]] double energy(const double* state) const;
  [[nodiscard]] double magnetization(const double* state) const;
  [[nodiscard]] const Product* violated(const double* state) const;

  [[nodiscard]] std::string unit_name(UnitId unit) const;
  [[nodiscard]] std::string pair_name(UnitId a, UnitId b) const;
  [[nodiscard]] std::string edge_name(std::size_t edge) const;
  [[nodiscard]] std::string product_name(const Product& product) const;  // as in "colour:1--a"
  [[nodiscard]] std::string parameter_name(std::size_t parameter) const;

  [[nodiscard]] std::vector<std::string> unit_names() const;
  [[nodiscard]] std::vector<std::string> unit_names(const std::vector<UnitId>& units) const;
  [[nodiscard]] std::vector<std::string> edge_names() const;
  [[nodiscard]] std::vector<std::string> parameter_names() const;

  // The unit's declaration, and its indices there as "[1][4]".
  [[nodiscard]] std::pair<const Declaration&, std::string> locate(UnitId unit) const;

  void set_values(std::vector<double> given);
  void declare(std::string unit_name, std::vector<std::uint32_t> shape, Role role, std::uint32_t states = 2);

  // Gives an edge, bias or term a parameter of its own. Calls must come in parameter order.
  Weight add_parameter(Parameter parameter, double value);
};

inline double value_of(Literal literal, double unit_value) {
  return literal.bare() ? unit_value : (Network::state_of(unit_value) == literal.state ? 1 : 0);
}
double value_of(const Product& product, const double* state);

// These compare products by their units alone.
bool has_same_units(std::span<const Literal> a, std::span<const Literal> b);
bool has_earlier_units(std::span<const Literal> a, std::span<const Literal> b);

// `clamps` has a value for each unit, NaN where it is free.
std::vector<bool> free_units(std::span<const double> clamps);
std::vector<double> clamped_values(std::span<const double> clamps);

// The same machine as a conditional one whose inputs are the clamped units; all others are hidden.
Network with_inputs(Network network, const std::vector<bool>& clamped);

}  // namespace bmc
