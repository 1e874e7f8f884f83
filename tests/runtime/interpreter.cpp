#include <cmath>

#include "compiler/plan/phases.hpp"
#include "runtime/solve/reference/marginals.hpp"
#include "support/catch.hpp"
#include "support/enumerate.hpp"
#include "support/networks.hpp"

namespace bmc::test {

TEST_CASE("the interpreter agrees with enumeration, with any memory") {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    Random random(seed);
    Network network =
        seed % 4 < 2 ? parse(random_network_source(random, 9)) : random_general_network(random, 7);
    network.temperature = seed % 3 == 0 ? 1e-4 : 1;
    const std::vector<double> clamps = random_clamps(random, network, 0.2);
    const Adjacency adjacency(network);
    const std::vector<plan::Phase> phases = plan::plan_phases(network);
    const Query query{.network = network,
                      .adjacency = adjacency,
                      .plan = phases[0].plan.value(),
                      .clamps = clamps,
                      .memory = seed % 2 == 0 ? 1e9 : 100};
    const Enumeration exact = enumerate(network, clamps);
    CAPTURE(seed);

    const Marginals result = interpret(query);
    REQUIRE((result.log_z < kLeastLogWeight) == exact.states.empty());
    if (exact.states.empty()) continue;
    for (std::size_t state = 0; state < exact.marginals.size(); ++state)
      REQUIRE_THAT(result.marginals[state], WithinAbs(exact.marginals[state], exact.moment_tolerance()));
    REQUIRE_THAT(result.log_z, WithinAbs(exact.log_z, exact.log_z_tolerance()));
    for (UnitId unit = 0; unit < network.unit_count(); ++unit) {
      REQUIRE_THAT(result.means[unit], WithinAbs(exact.means[unit], exact.moment_tolerance()));
    }
    for (std::size_t edge = 0; edge < network.edges.size(); ++edge) {
      REQUIRE_THAT(result.correlations[edge], WithinAbs(exact.correlations[edge], exact.moment_tolerance()));
    }
  }
}

}  // namespace bmc::test
