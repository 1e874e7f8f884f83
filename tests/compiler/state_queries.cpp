// Samples, ground states, moments and pairs, against enumeration.
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>

#include "compiler/plan/cost.hpp"
#include "compiler/query/conditioned.hpp"
#include "compiler/query/infer.hpp"
#include "runtime/model/propagation.hpp"
#include "runtime/support/error.hpp"
#include "support/catch.hpp"
#include "support/enumerate.hpp"
#include "support/frequencies.hpp"
#include "support/networks.hpp"

namespace bmc::test {
namespace {

std::vector<double> random_clamps(const Network& network, Random& random) {
  std::vector<double> clamps;
  for (const Role role : network.roles) {
    const double state = random_value(random, network, clamps.size());
    clamps.push_back(role == Role::RealInput ? 0.5 : (is_input(role) || random.chance(0.15) ? state : NAN));
  }
  return clamps;
}

Spread spread_of(const Enumeration& exact, const std::vector<double>& values) {
  Spread spread{std::inner_product(values.begin(), values.end(), exact.chances.begin(), 0.0)};
  for (std::size_t index = 0; index < values.size(); ++index)
    spread.variance += exact.chances[index] * std::pow(values[index] - spread.mean, 2);
  return spread;
}

void check_moments_and_least_energy(const StateQueries& queries, const Network& network,
                                    const std::vector<double>& clamps) {
  const Enumeration exact = enumerate(network, clamps);
  std::vector<double> sums;
  for (const auto& state : exact.states) {
    sums.push_back(0);
    for (UnitId unit = 0; unit < state.size(); ++unit)
      sums.back() += network.state_counts[unit] == 2 ? state[unit] : 0;
  }
  const Moments moments = queries.moments(clamps).value;
  for (const auto& [found, wanted] : {std::pair{moments.energy, spread_of(exact, exact.energies)},
                                      {moments.magnetization, spread_of(exact, sums)}}) {
    REQUIRE_THAT(found.mean, WithinAbs(wanted.mean, 1e-9));
    REQUIRE_THAT(found.variance, WithinAbs(wanted.variance, 1e-9));
  }
  REQUIRE_THAT(queries.least_energy(clamps).energy, WithinAbs(std::ranges::min(exact.energies), 1e-12));
}

void check_samples(const StateQueries& queries, const Network& network, const std::vector<double>& clamps) {
  check_frequencies(enumerate(network, clamps), 20000,
                    [&](std::size_t count, const auto& consume) { queries.sample(clamps, count, consume); });
}

EngineOptions exact_within(std::uint64_t seed) {
  return {.choice = EngineChoice::Exact, .max_memory = seed % 2 == 0 ? 1e9 : 125000, .seed = seed};
}

}  // namespace

TEST_CASE("exact moments and ground states agree with enumeration") {
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    Random random(seed);
    Network network = parse(random_network_source(random, 10));
    if (seed % 5 == 0) network.temperature = 1e-3;
    const std::vector<double> clamps = random_clamps(network, random);
    CAPTURE(seed);
    check_moments_and_least_energy(StateQueries(network, clamps, exact_within(seed)), network, clamps);
  }
}

TEST_CASE("whole states of general networks agree with enumeration") {
  std::size_t refused = 0;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    Network network = random_general_network(random, 7);
    if (seed % 5 == 0) network.temperature = 1e-3;
    const std::vector<double> given = random_clamps(network, random);
    Enumeration exact = enumerate(network, given);
    if (exact.states.empty()) {
      const StateQueries queries(network, given, exact_within(seed));
      CHECK_THROWS_AS(queries.moments(given), ForbiddenError);
      CHECK_THROWS_AS(queries.least_energy(given), ForbiddenError);
      CHECK_THROWS_AS(queries.sample(given, 1, [](const std::vector<double>& /*state*/) {}), ForbiddenError);
      ++refused;
      continue;
    }
    const std::vector<double> clamps = seed % 3 == 0 ? with_forced_units(network, given) : given;
    REQUIRE(enumerate(network, clamps).states.size() == exact.states.size());
    const StateQueries queries(network, clamps, exact_within(seed), asks_for(9));
    check_moments_and_least_energy(queries, network, clamps);
    if (seed % 8 == 0) check_samples(queries, network, clamps);
    std::ranges::sort(exact.energies);
    const std::vector<StateWithEnergy> lowest = queries.least_energy(clamps, 9).lowest;
    REQUIRE(lowest.size() == std::min<std::size_t>(9, exact.states.size()));
    for (std::size_t rank = 0; rank < lowest.size(); ++rank) {
      REQUIRE_THAT(lowest[rank].energy, WithinAbs(exact.energies[rank], 1e-12));
      REQUIRE(network.violated(lowest[rank].state.data()) == nullptr);
    }
  }
  CHECK(refused > 5);
}

TEST_CASE("ground states are counted where the weights share a grid") {
  const std::array spacings{1.0, 0.5, 0.1, 1.0 / 3, std::numbers::pi, 1e-30, 1.0 / 75};
  for (std::uint64_t seed = 0; seed < 84; ++seed) {
    Network network =
        parse(std::string(seed % 3 == 0 ? "units binary; " : "") + "temperature 0.3; output s[9]; s -- s");
    Random random(seed);
    const std::size_t most = seed % 4 < 2 ? 1 : 3;
    for (double& value : network.values)
      value = static_cast<double>(random.below((2 * most) + 1)) - static_cast<double>(most);
    const std::vector<double> clamps(9, NAN);
    const Enumeration exact = enumerate(network);
    for (double& value : network.values) value *= spacings.at(seed % spacings.size());
    CAPTURE(seed);
    REQUIRE(StateQueries(network, clamps, exact_within(seed)).least_energy(clamps).found.count ==
            std::ranges::count(exact.energies, std::ranges::min(exact.energies)));
  }
  const std::vector<double> clamps(2000, NAN);
  const GroundState free = StateQueries(load_case("free_spins"), clamps, {}).least_energy(clamps).found;
  CHECK_FALSE(free.count);
  CHECK_THAT(free.log_count.value(), WithinAbs(2000 * std::log(2), 1e-9));
}

TEST_CASE("ground states are not counted where rounding could decide a tie") {
  const auto [weights, count] = GENERATE(table<std::vector<double>, std::optional<std::uint64_t>>({
      {{-1, -std::numbers::pi, -std::numbers::e}, std::nullopt},
      {{-1, -1, -1 - 1e-12}, std::nullopt},
      {{-1e15, -1e15 - 1, -1e15 - 1}, 2},
      {{-0.3, -0.1 - 0.2, -0.3}, 6},
      {{-12.345678, -12.345678, -12.345679}, 4},
  }));
  CAPTURE(weights);
  Network network = parse("output s[3]; s -- s; bias s = 0 fixed");
  network.values = weights;
  const std::vector<double> clamps(3, NAN);
  const LeastEnergy least = StateQueries(network, clamps, {}).least_energy(clamps);
  CHECK(least.found.count == count);
  CHECK(least.why_not_counted.empty() == count.has_value());
}

TEST_CASE("the lowest states are those of enumeration, ties included") {
  for (std::uint64_t seed = 0; seed < 120; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    Network network = parse(seed % 5 == 0 ? "output s[10]; s -- s" : random_network_source(random, 10));
    if (seed % 3 != 1) {
      for (double& value : network.values) value = 0.1 * (static_cast<double>(random.below(4)) - 1);
    }
    const std::vector<double> clamps = random_clamps(network, random);
    Enumeration exact = enumerate(network, clamps);
    std::map<std::vector<double>, double> unlisted;
    for (std::size_t index = 0; index < exact.states.size(); ++index)
      unlisted[exact.states[index]] = exact.energies[index];
    std::ranges::sort(exact.energies);

    const std::size_t best = seed % 14 == 0 ? 1'000'000'000 : 1 + random.below(30);
    const LeastEnergy least =
        StateQueries(network, clamps, exact_within(seed), asks_for(best)).least_energy(clamps, best);
    REQUIRE(least.lowest.size() == std::min(best, exact.states.size()));
    REQUIRE(least.lowest[0].state == least.found.state);
    REQUIRE(std::ranges::is_sorted(least.lowest, {}, &StateWithEnergy::energy));
    for (std::size_t rank = 0; rank < least.lowest.size(); ++rank) {
      const StateWithEnergy& found = least.lowest[rank];
      REQUIRE_THAT(found.energy, WithinAbs(exact.energies[rank], 1e-12));
      REQUIRE_THAT(found.energy, WithinAbs(unlisted.at(found.state), 1e-12));
      unlisted.erase(found.state);
    }
  }
}

TEST_CASE("samples follow the distribution") {
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    Random random(seed);
    Network network = parse(random_network_source(random, 8));
    if (seed % 5 == 0) network.temperature = 1e-3;
    const std::vector<double> clamps = random_clamps(network, random);
    EngineOptions options = exact_within(seed);
    if (seed >= 18) options = {.choice = EngineChoice::Gibbs};
    CAPTURE(seed);
    check_samples(StateQueries(network, clamps, options), network, clamps);
  }
}

TEST_CASE("sliced moments, ground states and samples agree with enumeration") {
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    Network network = parse(std::string(seed % 2 == 0 ? "units binary; " : "") +
                            "offset 0.7; input x; output s[10]; {x, s} -- s");
    Random random(seed);
    for (double& value : network.values) value = random.uniform(-1, 1);
    network.temperature = std::array{1.0, 3.0, 1e-3}.at(seed % 3);
    std::vector<double> clamps(network.unit_count(), NAN);
    clamps[0] = 1;
    const EngineOptions options{.choice = EngineChoice::Exact, .max_memory = 120000, .seed = seed};
    const StateQueries queries(network, clamps, options);
    CAPTURE(seed);

    // Any order starts with a table of 2^9 entries. That does not fit, so an exact answer must be sliced.
    REQUIRE(memory_for_tables(network, options.budget()) < 512 * sizeof(double));
    REQUIRE(queries.exact());
    check_moments_and_least_energy(queries, network, clamps);
    check_samples(queries, network, clamps);
  }
}

TEST_CASE("any pair's correlation agrees with enumeration") {
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    Random random(seed);
    const Network network = parse(random_network_source(random, 9));
    const std::vector<double> clamps = random_clamps(network, random);
    std::vector<UnitPair> pairs;
    for (UnitId a = 0; a < network.unit_count(); ++a) {
      for (UnitId b = a + 1; b < network.unit_count(); ++b) pairs.emplace_back(a, b);
    }
    const Inference result =
        infer(network, clamps, {seed < 6 ? EngineChoice::Exact : EngineChoice::Gibbs}, pairs);
    const Enumeration exact = enumerate(network, clamps);
    REQUIRE(result.correlations.size() == pairs.size());
    for (std::size_t index = 0; index < result.other_pairs.size(); ++index) {
      std::vector<double> products;
      for (const auto& state : exact.states)
        products.push_back(state[result.other_pairs[index].first] * state[result.other_pairs[index].second]);
      const std::size_t at = network.edges.size() + index;
      REQUIRE_THAT(result.correlations[at],
                   WithinAbs(spread_of(exact, products).mean,
                             1e-9 + (result.errors ? 5 * result.errors->correlations[at] : 0)));
    }
  }
}

}  // namespace bmc::test
