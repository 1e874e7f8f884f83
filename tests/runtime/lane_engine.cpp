#include "runtime/solve/reference/lane_engine.hpp"

#include <cmath>

#include "compiler/plan/phases.hpp"
#include "runtime/model/builder.hpp"
#include "support/catch.hpp"
#include "support/enumerate.hpp"
#include "support/networks.hpp"

namespace bmc::test {
namespace {

// The units of a general network, joined in pairs as a search joins them.
Network random_slot_network(Random& random) {
  const Network given = random_general_network(random, 7);
  Network units;
  for (const Declaration& unit : given.declarations)
    units.declare(unit.name, {}, unit.role, std::max(unit.states, 2U));
  const auto literals = [&](UnitId unit) {
    Product all{{unit, units.is_categorical(unit) ? 1 : kNone}};
    for (std::uint32_t state = 2; state < units.state_counts[unit]; ++state) all.push_back({unit, state});
    return all;
  };
  NetworkBuilder builder(units);
  for (UnitId b = 0; b < units.unit_count(); ++b) {
    for (UnitId a = 0; a < b; ++a) {
      for (const Literal first : random.chance(0.6) ? literals(a) : Product{}) {
        for (const Literal second : literals(b))
          builder.add_term({first, second}, NetworkBuilder::trainable());
      }
    }
  }
  return std::move(builder).build();
}

}  // namespace

TEST_CASE("the lane engine agrees with enumeration, also where its numbers leave their range") {
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    Random random(seed);
    Network network = seed < 150 ? parse(random_network_source(random, 9)) : random_slot_network(random);
    network.coding = Coding::Binary;
    network.objective = Objective::Conditional;
    for (double& value : network.values)
      value = random.uniform(-1, 1) * std::array{2.0, 80.0, 1e4}.at(seed % 3);
    CAPTURE(seed);
    const LaneEngine engine(network, plan::plan_phases(network).front().order);

    const std::size_t rows = 1 + random.below(19);
    const double missing = std::array{0.0, 0.4, 0.0, 0.08}.at(seed % 4);
    std::vector<double> inputs;
    std::vector<double> outputs;
    std::vector<double> weights;
    std::vector<Enumeration> expected;
    for (std::size_t row = 0; row < rows; ++row) {
      std::vector<double> clamps;
      for (const Role role : network.roles) {
        const bool free = role == Role::Hidden || (role == Role::Output && random.chance(missing));
        clamps.push_back(free ? NAN : random_value(random, network, clamps.size()));
        if (role != Role::Hidden) (is_input(role) ? inputs : outputs).push_back(clamps.back());
      }
      expected.push_back(enumerate(network, clamps));
      weights.push_back(random.uniform());
    }
    std::vector<double> values(rows);
    std::vector<double> means(rows * network.unit_count());
    std::vector<double> marginals(rows * network.state_starts().back());
    std::vector<double> gradient(network.values.size());
    const Workspace workspace(engine);
    bmc_call call = default_call(network, workspace);
    call.rows = rows;
    call.inputs = inputs.data();
    call.outputs = outputs.data();
    call.row_weights = weights.data();
    call.values = values.data();
    call.means = means.data();
    call.marginals = marginals.data();
    call.gradient = gradient.data();
    engine.evaluate(Quantity::LogZ, call);

    double tolerance = 0;
    for (std::size_t row = 0; row < rows; ++row) {
      const Enumeration& exact = expected[row];
      REQUIRE_THAT(values[row], WithinAbs(exact.log_z, exact.log_z_tolerance()));
      for (std::size_t unit = 0; unit < network.unit_count(); ++unit)
        REQUIRE_THAT(means[(row * network.unit_count()) + unit],
                     WithinAbs(exact.means[unit], exact.moment_tolerance()));
      for (std::size_t at = 0; at < exact.marginals.size(); ++at)
        REQUIRE_THAT(marginals[(row * exact.marginals.size()) + at],
                     WithinAbs(exact.marginals[at], exact.moment_tolerance()));
      for (std::size_t index = 0; index < gradient.size(); ++index)
        gradient[index] -= weights[row] * exact.gradient[index];
      tolerance += 10 * exact.moment_tolerance();
    }
    for (const double left : gradient) REQUIRE_THAT(left, WithinAbs(0, tolerance));
  }
}

}  // namespace bmc::test
