#include "runtime/solve/optimise/optimiser.hpp"

#include <hwy/targets.h>
#include <tbb/global_control.h>

#include <algorithm>

#include "runtime/solve/optimise/annealer.hpp"
#include "runtime/solve/optimise/blocks.hpp"
#include "runtime/solve/optimise/subgraph.hpp"
#include "runtime/solve/optimise/tabu.hpp"
#include "runtime/solve/sample/sampler.hpp"
#include "support/catch.hpp"
#include "support/command.hpp"
#include "support/enumerate.hpp"
#include "support/networks.hpp"

namespace bmc::optimise {
namespace {

using Catch::Matchers::WithinRel;
using test::Random;
using test::WithinAbs;

struct Glass {
  std::vector<double> fields;
  std::vector<Bond> bonds;

  [[nodiscard]] Ising ising() const { return {fields, bonds}; }
  [[nodiscard]] double energy(const Spins& state) const {
    double sum = 0;
    for (std::size_t spin = 0; spin < fields.size(); ++spin) sum -= fields[spin] * state[spin];
    for (const Bond& bond : bonds) sum -= bond.weight * state[bond.a] * state[bond.b];
    return sum;
  }
  // Over the states of the given groups of spins, each as in `state` or flipped.
  [[nodiscard]] double least(const Spins& state, const std::function<std::size_t(std::size_t)>& group_of,
                             std::size_t groups) const {
    double best = HUGE_VAL;
    for (std::size_t flips = 0; flips < std::size_t{1} << groups; ++flips) {
      Spins tried = state;
      for (std::size_t spin = 0; spin < tried.size(); ++spin)
        tried[spin] *= (flips >> group_of(spin) & 1U) != 0 ? -1 : 1;
      best = std::min(best, energy(tried));
    }
    return best;
  }
};

// Weights are multiples of `unit` up to `most` of it, or with a `most` of 0 any numbers up to `unit`.
Glass random_glass(Random& random, std::uint32_t size, double density, int most, double unit,
                   bool has_fields) {
  const auto weight = [&] {
    return unit * (random.chance(0.5) ? -1 : 1) *
           (most == 0 ? random.uniform() : 1 + static_cast<double>(random.below(most)));
  };
  Glass glass{std::vector<double>(size)};
  for (std::uint32_t a = 0; a < size; ++a) {
    if (has_fields) glass.fields[a] = weight();
    for (std::uint32_t b = 0; b < a; ++b) {
      if (random.chance(density)) glass.bonds.push_back({a, b, weight()});
    }
  }
  return glass;
}

Spins random_state(std::size_t size, RandomStream& random) {
  return state_in(random_words(size, random), 0);
}

constexpr const char* kSpins = R"(output s[70]
for i in 0..70 { for j in 0..i { s[i] -- s[j] = (i * j * j + i) % 7 - 3.5 } })";
constexpr const char* kColours = R"(output s[40] of 3
for i in 0..40 { for j in 0..i { s[i]:(i % 3) -- s[j]:(i * j % 3) = (i * j * j + i) % 7 - 3.5 } })";

}  // namespace

TEST_CASE("every kind of lane gives true energies, local minima, and the same states on every processor") {
  struct Kind {
    int most;
    bool has_fields;
    double density;
    std::size_t lanes;
  };
  const auto [most, has_fields, density, lanes] =
      GENERATE(Kind{1, false, 0.03, 64}, Kind{1, false, 1, 64}, Kind{3, true, 0.1, 64}, Kind{1, true, 1, 64},
               Kind{300, true, 0.5, 32}, Kind{0, true, 0.2, 16});
  Random random(most);
  const Glass glass = random_glass(random, 140, density, most, 0.1, has_fields);
  const Ising ising = glass.ising();
  const Replicas replicas(ising, 0);
  REQUIRE(replicas.lanes() == lanes);
  std::vector<Words> ends;
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    RandomStream stream(1);
    Words& words = ends.emplace_back(random_words(ising.size(), stream));
    replicas.sweep(words, 0.3, 10, stream);
    const std::vector<double> energies = replicas.sweep(words, 0, 200, stream);
    hwy::SetSupportedTargetsForTest(0);
    CHECK(words == ends.front());
    for (const std::size_t lane : {std::size_t{0}, lanes / 2 + 1, lanes - 1}) {
      const Spins state = state_in(words, lane);
      CHECK_THAT(energies[lane], WithinRel(glass.energy(state), 1e-6));
      double least_cost = 0;
      for (std::size_t spin = 0; spin < state.size(); ++spin)
        least_cost = std::min(least_cost, state[spin] * ising.local_field(state, spin));
      CHECK(least_cost > -1e-6);
    }
  }
}

TEST_CASE("the exact move solves a narrow network, and never worsens a wide one") {
  Random random(1);
  RandomStream stream(1);
  int held = 0;
  for (int trial = 0; trial < 40; ++trial) {
    const std::uint32_t size = trial < 30 ? 1 + (trial % 12) : 60;
    const Glass glass = random_glass(random, size, random.uniform(0.1, 0.9), trial % 3, 1, trial % 2 == 0);
    Spins state = random_state(size, stream);
    for (int move = 0; move < (size < 60 ? 1 : 20); ++move) {
      const double before = glass.energy(state);
      const bool is_whole = solve_subgraph(glass.ising(), state, stream).held_none;
      held += is_whole ? 0 : 1;
      REQUIRE(glass.energy(state) <= before + 1e-12);
      if (size <= 9) REQUIRE(is_whole);
      if (is_whole && size < 60)
        REQUIRE_THAT(glass.energy(state), WithinAbs(glass.least(state, std::identity{}, size), 1e-12));
    }
  }
  CHECK(held > 100);
}

TEST_CASE("recombining three states finds the best flips of the eight groups that they make") {
  Random random(2);
  RandomStream stream(2);
  for (int trial = 0; trial < 10; ++trial) {
    const Glass glass = random_glass(random, 30, 1, 0, 1, trial % 2 == 0);
    const Words words = random_words(30, stream);
    Spins state = state_in(words, 9);
    const double least = glass.least(
        state, [&](std::size_t spin) { return (state[spin] > 0 ? ~words[spin] : words[spin]) & 7U; }, 8);
    recombine(glass.ising(), state, words, 7, stream);
    CHECK_THAT(glass.energy(state), WithinAbs(least, 1e-12));
  }
}

TEST_CASE("tabu search finds the ground state of a small network, dense or sparse") {
  Random random(3);
  RandomStream stream(3);
  for (std::uint32_t trial = 0; trial < 24; ++trial) {
    const Glass glass = random_glass(random, 1 + (trial / 2), trial % 2 == 0 ? 1 : 0.1, 0, 1e40, true);
    const Ising ising = glass.ising();
    Spins state = random_state(ising.size(), stream);
    Tabu(ising).search(state, 2000, 4, stream);
    CHECK_THAT(glass.energy(state), WithinRel(glass.least(state, std::identity{}, ising.size()), 1e-12));
  }
}

TEST_CASE("the optimiser agrees with enumeration under any clamps, and knows a target when it meets it") {
  Random random(4);
  for (int trial = 0; trial < 60; ++trial) {
    const Network network = test::parse(test::random_network_source(random, 12));
    const std::vector<double> clamps = test::random_clamps(random, network, 0.2);
    const double least = std::ranges::min(test::enumerate(network, clamps).energies);
    Effort effort;
    if (trial % 2 == 0) effort.goal.energy = least + 1e-9;
    const GroundState found = gibbs::Sampler(network).least_energy(clamps, effort);
    CHECK_THAT(network.energy(found.state.data()), WithinAbs(least, 1e-9));
  }
}

TEST_CASE("a hidden ferromagnet is found, whatever the spread of its weights, and threads change no state") {
  const double spread = GENERATE(0.0, 1.0, 20.0);
  constexpr std::uint32_t kSide = 12;
  Random random(5);
  RandomStream stream(5);
  Glass glass{std::vector<double>(std::size_t{kSide} * kSide * kSide)};
  const Spins hidden = random_state(glass.fields.size(), stream);
  for (std::uint32_t a = 0; a < hidden.size(); ++a) {
    for (const std::uint32_t step : {1U, kSide, kSide * kSide}) {
      const std::uint32_t b = (a + step) % hidden.size();
      glass.bonds.push_back({a, b, hidden[a] * hidden[b] * std::exp(spread * random.uniform())});
    }
  }
  const auto search = [&](std::size_t threads, const Effort& effort) {
    const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
    Race race(effort);
    return minimise(glass.ising(), 0, 1e7, race).front().state;
  };
  const double least = glass.energy(hidden);
  CHECK_THAT(glass.energy(search(1, {.goal = {.energy = least}})), WithinRel(least, 1e-13));
  CHECK(search(4, {}) == search(1, {}));
}

TEST_CASE("a search ends at its time limit, its target or an interruption, and gives the best so far") {
  const Network network = test::parse(GENERATE(as<std::string>{}, kSpins, kColours));
  const std::vector<double> clamps(network.unit_count(), NAN);
  const auto search = [&](const Goal& goal) {
    const GroundState found = gibbs::Sampler(network).least_energy(clamps, {.goal = goal});
    CHECK(found.seconds_to_best.value_or(-1) >= 0);
    return network.energy(found.state.data());
  };
  const double timed = search({.seconds = 0.05});
  CHECK(search({.seconds = 1e6, .energy = timed + 30}) <= timed + 30);
  std::atomic<int> polls = 0;
  CHECK(search({.seconds = 1e6, .interrupted = [&] { return ++polls > 200; }}) < 0.8 * timed);
  CHECK(std::isfinite(search({.seconds = 1e-9})));

  const std::atomic<bool> cancelled = true;
  CHECK_THROWS_AS(gibbs::Sampler(network).least_energy(clamps, {.job = {.cancelled = &cancelled}}),
                  Cancelled);
}

TEST_CASE("map solves an assignment under penalties, and tells of a target that it does not reach") {
  const test::Document found = test::bmc_json({"map", test::source_path("tests/cases/assignment.coo")});
  CHECK(found.number("/energy") == -11986);  // by the Hungarian method
  CHECK(found.has("/seconds_to_best"));

  const test::Outcome missed =
      test::bmc({"map", test::source_path("tests/cases/cube.bm"), "--engine", "gibbs", "--target=-1000"});
  CHECK(missed.status == 0);
  CHECK_THAT(missed.err, test::contains("the target of -1000 was not reached"));
}

TEST_CASE("map finds a planted state, and the sampler counts it", "[statistics]") {
  const std::string file = test::source_path("tests/cases/planted.coo");
  const double energy = test::bmc_json({"map", file, "--samples", "256"}).number("/energy");
  CHECK_THAT(energy, WithinAbs(-15.4649, 1e-4));
  // The state and its mirror image have nearly all the weight.
  const double log_z = test::bmc_json({"infer", file, "--temperature", "0.05"}).number("/log_z");
  CHECK_THAT(log_z, WithinAbs(std::log(2) - (energy / 0.05), 0.03));
}

}  // namespace bmc::optimise
