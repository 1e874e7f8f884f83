#include "runtime/solve/reference/pruned_sweep.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "compiler/query/conditioned.hpp"
#include "runtime/solve/reference/interpreter.hpp"
#include "runtime/support/error.hpp"
#include "support/catch.hpp"
#include "support/enumerate.hpp"
#include "support/networks.hpp"

namespace bmc::test {
namespace {

using Asks = plan::Workload::Asks;

// It takes the free units as they are numbered.
GroundState swept(const Network& network, const std::vector<double>& clamps, double memory = 1e9,
                  double seconds = 100) {
  std::vector<UnitId> order;
  for (UnitId unit = 0; unit < clamps.size(); ++unit) {
    if (std::isnan(clamps[unit])) order.push_back(unit);
  }
  const Plan plan = make_plan(Adjacency(network), order, std::vector<bool>(clamps.size(), true));
  Interpreter solver(network, plan, {}, memory);
  solver.slices = std::make_shared<PrunedSweep>(seconds);
  return solver.least_energy(clamps, {});
}

// With `steps` of 0 the values lie on no grid.
Network with_random_values(const std::string& source, std::uint64_t seed, double steps) {
  Network network = parse(source);
  Random random(seed);
  for (double& value : network.values)
    value = steps > 0 ? std::round(random.uniform(-steps, steps)) / 10 : random.uniform(-1, 1);
  return network;
}

std::string grid(int side) {
  return fmt::format(
      "output s[{0}][{0}]; for i in 0..{0} {{ for j in 1..{0} {{ s[i][j] -- s[i][j - 1]; s[j][i] -- s[j - 1]"
      "[i] }} }}",
      side);
}

}  // namespace

TEST_CASE("a pruned sweep finds and counts the ground states of enumeration") {
  for (std::uint64_t seed = 0; seed < 48; ++seed) {
    CAPTURE(seed);
    const auto steps = static_cast<double>(seed % 3);
    const Network network =
        with_random_values(fmt::format("{0}offset 0.7; input real x; output s[11], lone; x -- s; for i in "
                                       "{1}..11 {{ s[i] -- s[i - {1}..i] }}",
                                       seed % 2 == 0 ? "units binary; " : "", 1 + (seed % 7)),
                           seed, steps);
    std::vector<double> clamps(network.unit_count(), NAN);
    clamps[0] = 0.5;
    const Enumeration exact = enumerate(network, clamps);
    const double least = std::ranges::min(exact.energies);
    const GroundState found = swept(network, clamps);
    CHECK_THAT(network.energy(found.state.data()), WithinAbs(least, 1e-12));
    CHECK(found.count == (steps > 0 ? std::optional(exact.ground_states()) : std::nullopt));
  }
}

TEST_CASE("a pruned sweep agrees with whole tables, even where huge weights would drown small ones") {
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    CAPTURE(seed);
    Network network = with_random_values((seed % 2 == 0 ? "units binary; " : "") + grid(9), seed,
                                         static_cast<double>(seed % 3));
    if (seed >= 9) network.values[20] = 1e14;
    if (seed == 9) network.values[40] = -1e20;
    const std::vector<double> clamps(network.unit_count(), NAN);
    const GroundState whole =
        StateQueries(network, clamps, {}, Asks::InterpretedStates).least_energy(clamps).found;
    const GroundState found = swept(network, clamps);
    CHECK(found.count == whole.count);
    CHECK_THAT(network.energy(found.state.data()),
               Catch::Matchers::WithinRel(network.energy(whole.state.data()), 1e-14));
    CHECK((whole.count > 1 || found.state == whole.state));
  }
}

TEST_CASE("a pruned sweep counts beyond a double, and gives up when memory or time runs out") {
  const Network loose = parse("output s[1100], t[5]; t -- t = 1");
  CHECK_THAT(swept(loose, std::vector<double>(1105, NAN)).log_count.value(),
             WithinAbs(1101 * std::numbers::ln2, 1e-9));
  const Network dense = with_random_values("output s[30]; s -- s", 0, 0);
  CHECK_THROWS_AS(swept(dense, std::vector<double>(30, NAN), 1e5), PrunedSweep::GaveUp);
  CHECK_THROWS_AS(swept(dense, std::vector<double>(30, NAN), 1e9, 1e-3), PrunedSweep::GaveUp);
}

TEST_CASE("an exact map prunes tables that are too wide, and says so where that fails") {
  // Every term agrees with a planted state, which is therefore the one ground state.
  Network network = with_random_values(grid(44), 0, 0);
  std::vector<double> planted;
  for (const Weight& bias : network.biases)
    planted.push_back((network.values[bias.parameter] *= 30) > 0 ? 1 : -1);
  for (const Edge& edge : network.edges) {
    double& weight = network.values[edge.weight.parameter];
    weight = std::abs(weight) * planted[edge.a] * planted[edge.b];
  }
  const EngineOptions options{.choice = EngineChoice::Exact, .max_memory = 1.5e8};
  const std::vector<double> clamps(network.unit_count(), NAN);
  const StateQueries queries(network, clamps, options, asks_for(0));
  CHECK(queries.exact());
  CHECK(queries.least_energy(clamps).found.state == planted);

  const Network dense = with_random_values("output s[50]; s -- s", 0, 0);
  const std::vector<double> free(50, NAN);
  CHECK_THROWS_AS(StateQueries(dense, free, options, asks_for(0)).least_energy(free), NoAnswer);
}

}  // namespace bmc::test
