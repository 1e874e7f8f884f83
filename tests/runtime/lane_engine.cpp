#include "runtime/solve/reference/lane_engine.hpp"

#include <cmath>

#include "compiler/plan/phases.hpp"
#include "support/catch.hpp"
#include "support/enumerate.hpp"
#include "support/networks.hpp"

namespace bmc::test {

TEST_CASE("the lane engine agrees with enumeration, also where its numbers leave their range") {
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    Random random(seed);
    Network network = parse(random_network_source(random, 9));
    network.coding = Coding::Binary;
    network.objective = Objective::Conditional;
    for (double& value : network.values)
      value = random.uniform(-1, 1) * std::array{2.0, 80.0, 1e4}.at(seed % 3);
    CAPTURE(seed);
    const LaneEngine engine(network, plan::plan_phases(network).front().order);

    const std::size_t rows = 1 + random.below(19);
    const double missing = seed % 2 == 0 ? 0 : 0.4;
    std::vector<double> inputs;
    std::vector<double> outputs;
    std::vector<double> weights;
    std::vector<Enumeration> expected;
    for (std::size_t row = 0; row < rows; ++row) {
      std::vector<double> clamps;
      for (const Role role : network.roles) {
        const bool free = role == Role::Hidden || (role == Role::Output && random.chance(missing));
        clamps.push_back(
            free ? NAN
                 : (role == Role::RealInput ? random.uniform(-2, 2) : std::floor(random.uniform(0, 2))));
        if (role != Role::Hidden) (is_input(role) ? inputs : outputs).push_back(clamps.back());
      }
      expected.push_back(enumerate(network, clamps));
      weights.push_back(random.uniform());
    }
    std::vector<double> values(rows);
    std::vector<double> means(rows * network.unit_count());
    std::vector<double> gradient(network.values.size());
    const Workspace workspace(engine);
    bmc_call call = default_call(network, workspace);
    call.rows = rows;
    call.inputs = inputs.data();
    call.outputs = outputs.data();
    call.row_weights = weights.data();
    call.values = values.data();
    call.means = means.data();
    call.gradient = gradient.data();
    engine.evaluate(Quantity::LogZ, call);

    double tolerance = 0;
    for (std::size_t row = 0; row < rows; ++row) {
      const Enumeration& exact = expected[row];
      REQUIRE_THAT(values[row], WithinAbs(exact.log_z, exact.log_z_tolerance()));
      for (std::size_t unit = 0; unit < network.unit_count(); ++unit)
        REQUIRE_THAT(means[(row * network.unit_count()) + unit],
                     WithinAbs(exact.means[unit], exact.moment_tolerance()));
      for (std::size_t index = 0; index < gradient.size(); ++index)
        gradient[index] -= weights[row] * exact.gradient[index];
      tolerance += 10 * exact.moment_tolerance();
    }
    for (const double left : gradient) REQUIRE_THAT(left, WithinAbs(0, tolerance));
  }
}

}  // namespace bmc::test
