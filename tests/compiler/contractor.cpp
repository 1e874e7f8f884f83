#include "compiler/query/contractor.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "compiler/plan/cost.hpp"
#include "compiler/query/conditioned.hpp"
#include "runtime/solve/mirrored.hpp"
#include "runtime/solve/reference/interpreter.hpp"
#include "runtime/support/error.hpp"
#include "support/catch.hpp"
#include "support/enumerate.hpp"
#include "support/frequencies.hpp"
#include "support/networks.hpp"

namespace bmc::test {
namespace {

using Asks = plan::Workload::Asks;

// Compiled contractions for a network of any size, in tiles and slices as small as the limits say.
class Compiled {
 public:
  Compiled(const Network& network, Asks asks, const plan::ContractionLimits& limits,
           double interpreter_memory = 1e9) {
    const Plan whole = plan::plan_phases(network, {.tables_only = true})[0].plan.value();
    tables_ = std::make_shared<const plan::WideTables>(
        plan::fit_wide_tables(Adjacency(network), whole, plan::limits_for_states(whole, asks, limits), 1e12)
            .value());
    auto half = std::make_unique<Interpreter>(network, tables_->slicing.plan, tables_->slicing.units,
                                              interpreter_memory);
    half->slices = make_contractor(make_contractions(tables_));
    solver_ = std::move(half);
    if (tables_->mirrored != kNone)
      solver_ = with_mirror_images(network, tables_->mirrored, std::move(solver_));
  }

  const Solver* operator->() const { return solver_.get(); }

 private:
  std::shared_ptr<const plan::WideTables> tables_;
  std::unique_ptr<Solver> solver_;
};

plan::ContractionLimits limits_of(std::uint64_t seed) {
  return {.tile_lines = seed % 2 == 0 ? 2U : 1024U, .widest = seed % 3 == 0 ? 6U : 31U};
}

Network dense_network(std::uint64_t seed, bool whole_weights) {
  Network network = parse(std::string(seed % 4 < 2 ? "units binary; " : "") +
                          "offset 0.7; input real x; output s[10], lone; {x, s} -- s");
  Random random(seed);
  for (double& value : network.values)
    value = whole_weights ? std::round(random.uniform(-1, 1)) : random.uniform(-1, 1);
  network.temperature = std::array{1.0, 3.0, 1e-3, 0.05, 1.0}.at(seed % 5);
  return network;
}

std::vector<double> with_input(const Network& network) {
  std::vector<double> clamps(network.unit_count(), NAN);
  clamps[0] = 0.5;
  return clamps;
}

}  // namespace

TEST_CASE("compiled ground states and their counts agree with enumeration") {
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    CAPTURE(seed);
    const Network network = dense_network(seed, seed < 12);
    const std::vector<double> clamps = with_input(network);
    const Enumeration exact = enumerate(network, clamps);
    const double least = std::ranges::min(exact.energies);
    const GroundState found = Compiled(network, Asks::States, limits_of(seed))->least_energy(clamps, {});
    CHECK_THAT(network.energy(found.state.data()), WithinAbs(least, 1e-12));
    CHECK(found.count == (seed < 12 ? std::optional(exact.ground_states()) : std::nullopt));
  }
}

TEST_CASE("compiled moments agree with enumeration at any temperature") {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    CAPTURE(seed);
    const Network network = dense_network(seed, false);
    const std::vector<double> clamps = with_input(network);
    const Enumeration exact = enumerate(network, clamps);
    const Moments found = Compiled(network, Asks::Moments, limits_of(seed))->moments(clamps, {}).value;
    Moments misses;  // the means of the deviations from what was found, and of their squares
    for (std::size_t index = 0; index < exact.states.size(); ++index) {
      const auto add = [&](Spread& spread, double deviation) {
        spread.mean += exact.chances[index] * deviation;
        spread.variance += exact.chances[index] * deviation * deviation;
      };
      add(misses.energy, exact.energies[index] - found.energy.mean);
      add(misses.magnetization,
          std::reduce(exact.states[index].begin() + 1, exact.states[index].end()) - found.magnetization.mean);
    }
    for (const auto quantity : {&Moments::energy, &Moments::magnetization}) {
      CHECK_THAT((misses.*quantity).mean, WithinAbs(0, 1e-9));
      CHECK_THAT((found.*quantity).variance, WithinAbs((misses.*quantity).variance, 1e-9));
    }
  }
}

TEST_CASE("compiled draws follow the distribution") {
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    CAPTURE(seed);
    const Network network = dense_network(seed, seed % 5 == 2);
    const std::vector<double> clamps = with_input(network);
    check_frequencies(enumerate(network, clamps), 20000, [&](std::size_t count, const auto& consume) {
      Compiled(network, Asks::States, limits_of(seed))->draw(clamps, count, {.seed = seed}, consume);
    });
  }
}

TEST_CASE("compiled states of general networks agree with enumeration") {
  for (std::uint64_t seed = 0; seed < 16; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    Network network = random_general_network(random, 8);
    network.objective = Objective::Conditional;
    network.temperature = std::array{1.0, 1e-3, 1.0, 0.02}.at(seed % 4);
    for (double& value : network.values) value = std::round(value);
    std::vector<double> clamps(network.unit_count(), NAN);
    for (const UnitId input : network.inputs()) clamps[input] = random_value(random, network, input);
    if (network.inputs().size() + 2 > network.unit_count()) continue;
    const plan::ContractionLimits limits{.tile_lines = seed % 2 == 0 ? 2U : 1024U,
                                         .widest = seed % 3 == 0 ? 3U : 31U};
    const Compiled states(network, Asks::States, limits);
    const Enumeration exact = enumerate(network, clamps);
    if (exact.states.empty()) {
      CHECK_THROWS_AS(states->least_energy(clamps, {}), ForbiddenError);
      CHECK_THROWS_AS(states->draw(clamps, 1, {}, [](const std::vector<double>& /*state*/) {}),
                      ForbiddenError);
      continue;
    }
    const double least = std::ranges::min(exact.energies);
    const GroundState found = states->least_energy(clamps, {});
    CHECK_THAT(network.energy(found.state.data()), WithinAbs(least, 1e-12));
    CHECK(network.violated(found.state.data()) == nullptr);
    if (found.count) CHECK(*found.count == exact.ground_states());

    check_frequencies(exact, 4000, [&](std::size_t count, const auto& consume) {
      states->draw(clamps, count, {.seed = seed}, consume);
    });
    const double mean =
        std::inner_product(exact.chances.begin(), exact.chances.end(), exact.energies.begin(), 0.0);
    CHECK_THAT(Compiled(network, Asks::Moments, limits)->moments(clamps, {}).value.energy.mean,
               WithinAbs(mean, 1e-9));
  }
}

TEST_CASE("with no field, half the states give the draws, counts and moments of all") {
  Network network = parse("input x; output s[7], t[2]; s -- s; t -- t; bias {s, t} = 0 fixed");
  Random random(GENERATE(1, 2));
  for (double& value : network.values) value = 0.5 * std::round(random.uniform(-1, 1.5));
  std::vector<double> clamps(network.unit_count(), NAN);
  clamps[0] = 1;
  const plan::ContractionLimits limits{.widest = GENERATE(3U, 31U)};
  const Enumeration exact = enumerate(network, clamps);
  const Compiled states(network, Asks::States, limits);
  CHECK(states->least_energy(clamps, {}).count ==
        std::ranges::count(exact.energies, std::ranges::min(exact.energies)));
  check_frequencies(exact, 20000, [&](std::size_t count, const auto& consume) {
    states->draw(clamps, count, {}, consume);
  });
  double variance = 0;
  for (std::size_t index = 0; index < exact.states.size(); ++index) {
    variance += exact.chances[index] *
                std::pow(std::reduce(exact.states[index].begin(), exact.states[index].end()) - 1, 2);
  }
  const Spread sum = Compiled(network, Asks::Moments, limits)->moments(clamps, {}).value.magnetization;
  CHECK(sum.mean == 1);
  CHECK_THAT(sum.variance, WithinAbs(variance, 1e-9));
}

TEST_CASE("compiled counts go beyond a double") {
  const Network network = parse("output s[1100], t[5]; t -- t = 1");
  const GroundState found =
      Compiled(network, Asks::States, {})->least_energy(std::vector<double>(1105, NAN), {});
  CHECK_THAT(found.log_count.value(), WithinAbs(1101 * std::numbers::ln2, 1e-9));
}

TEST_CASE("huge weights do not drown small ones in a compiled ground state") {
  Network network = dense_network(2, false);
  network.values[20] = 1e20;
  const std::vector<double> clamps = with_input(network);
  // The interpreter takes over, in slices if it must.
  for (const double memory : {1e9, 1e4}) {
    CHECK(Compiled(network, Asks::States, {}, memory)->least_energy(clamps, {}).state ==
          StateQueries(network, clamps, {}, Asks::InterpretedStates).least_energy(clamps).found.state);
  }
}

TEST_CASE("a wide network's states are compiled unasked, from checkpoints where memory is short") {
  Network network = parse("output s[60]; for i in 15..60 { s[i] -- s[i - 15..i] }");
  Random random(1);
  for (double& value : network.values) value = random.uniform(-1, 1);
  const std::vector<double> clamps(60, NAN);
  const std::vector<double> best =
      StateQueries(network, clamps, {}, Asks::InterpretedStates).least_energy(clamps).found.state;
  for (const double memory : {1e9, 8e6}) {
    const EngineOptions options{.choice = EngineChoice::Exact, .max_memory = memory};
    const plan::Strategy strategy = admit(network, {.asks = Asks::States, .only_first_phase = true}, options);
    REQUIRE(strategy.contracted);
    const bool runs_again =
        strategy.contracted->schedule.there_and_back.size() > 2 * strategy.contracted->fusion.passes.size();
    CHECK(runs_again == (memory < 1e9));
    CHECK(StateQueries(network, clamps, options).least_energy(clamps).found.state == best);
  }
}

}  // namespace bmc::test
