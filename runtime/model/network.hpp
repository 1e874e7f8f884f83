// A Boltzmann machine: H(s) = offset - sum w_ab s_a s_b - sum b_a s_a, and P(s) proportional to exp(-H / T).
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

namespace bmc {

using UnitId = std::uint32_t;
inline constexpr std::uint32_t kNone = std::numeric_limits<std::uint32_t>::max();

inline constexpr std::size_t kMaxUnits = 10'000'000;
inline constexpr std::size_t kMaxEdges = 50'000'000;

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

struct Parameter {
  enum class Kind : std::uint8_t { Tied, Edge, Bias };
  Kind kind = Kind::Tied;
  bool given = false;       // false where the file leaves the value out
  std::uint32_t index = 0;  // into tied_names, edges or biases
};

// One unit, or a row-major array of units.
struct Declaration {
  std::string name;
  std::vector<std::uint32_t> shape;
  Role role = Role::Output;
  UnitId first = 0;

  [[nodiscard]] std::size_t size() const;
};

// A name for consecutive declarations.
struct Group {
  std::string name;
  Role role = Role::Output;
  std::size_t first_declaration = 0;
  std::size_t declaration_count = 0;
};

// How data files spell a unit's two states.
struct Spelling {
  std::string off;
  std::string on;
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
  std::vector<Weight> biases;
  std::vector<std::uint32_t> spelling_of;  // into spellings, or kNone

  std::vector<Edge> edges;  // sorted by (a, b); none is absent

  std::vector<std::string> tied_names;
  std::vector<Parameter> parameters;  // tied ones, then edges, then biases
  std::vector<double> values;

  Origin origin;

  [[nodiscard]] std::size_t unit_count() const { return roles.size(); }
  [[nodiscard]] double off_value() const { return coding == Coding::Bipolar ? -1 : 0; }
  [[nodiscard]] std::vector<UnitId> inputs() const;
  [[nodiscard]] std::vector<UnitId> outputs() const;
  [[nodiscard]] std::vector<UnitId> visible_units() const;  // the inputs and then the outputs

  // Whether the unit has a trainable bias when no statement mentions it.
  [[nodiscard]] bool has_default_bias(UnitId unit) const;

  // H, for a value of every unit.
  [[nodiscard]] double energy(const double* state) const;

  [[nodiscard]] std::string unit_name(UnitId unit) const;
  [[nodiscard]] std::string pair_name(UnitId a, UnitId b) const;
  [[nodiscard]] std::string edge_name(std::size_t edge) const;
  [[nodiscard]] std::string parameter_name(std::size_t parameter) const;

  [[nodiscard]] std::vector<std::string> unit_names() const;
  [[nodiscard]] std::vector<std::string> unit_names(const std::vector<UnitId>& units) const;
  [[nodiscard]] std::vector<std::string> edge_names() const;
  [[nodiscard]] std::vector<std::string> parameter_names() const;

  // The unit's declaration, and its indices there as "[1][4]".
  [[nodiscard]] std::pair<const Declaration&, std::string> locate(UnitId unit) const;

  void set_values(std::vector<double> given);
  void declare(std::string unit_name, std::vector<std::uint32_t> shape, Role role);

  // Gives an edge or bias a parameter of its own. Calls must come in parameter order.
  Weight add_parameter(Parameter parameter, double value);
};

// The same machine as a conditional one whose inputs are the clamped units; all others are hidden.
Network with_inputs(Network network, const std::vector<bool>& clamped);

}  // namespace bmc
