// The sampler on units with many states, long terms and forbidden states.
#include <cmath>

#include "runtime/model/builder.hpp"
#include "runtime/solve/phased_engine.hpp"
#include "runtime/solve/sample/sampler.hpp"
#include "runtime/support/error.hpp"
#include "support/catch.hpp"
#include "support/coverage.hpp"
#include "support/enumerate.hpp"
#include "support/networks.hpp"

namespace bmc::test {
namespace {

struct Results {
  double log_z = 0;
  std::vector<double> marginals;
  std::vector<double> means;
  std::vector<double> correlations;
  std::vector<double> gradient;
};

struct Sampled {
  int code = 0;
  Results value;
  Results error;
  std::vector<double> input_gradient;
};

std::vector<double> no_clamps(const Network& network) {
  std::vector<double> clamps(network.unit_count(), NAN);
  return clamps;
}

Sampled sample(const Network& network, const std::vector<double>& clamps, const Effort& effort) {
  const auto cells = [&](const std::vector<UnitId>& units) {
    std::vector<double> values(units.size() + 1);
    std::ranges::transform(units, values.begin(), [&](UnitId unit) { return clamps[unit]; });
    return values;
  };
  const std::vector<double> inputs = cells(network.inputs());
  const std::vector<double> outputs = cells(network.outputs());
  const Results blank{0, std::vector<double>(network.state_starts().back()),
                      std::vector<double>(network.unit_count()), std::vector<double>(network.edges.size()),
                      std::vector<double>(network.values.size())};
  Sampled found{0, blank, blank, std::vector<double>(inputs.size() - 1)};
  const PhasedEngine engine(network, std::make_shared<gibbs::Sampler>(network));
  const Workspace workspace(engine);
  bmc_call call = default_call(network, workspace);
  call.inputs = inputs.data();
  call.outputs = outputs.data();
  call.seed = effort.seed;
  call.samples = effort.samples;
  call.runs = effort.runs;
  call.values = &found.value.log_z;
  call.values_stderr = &found.error.log_z;
  call.marginals = found.value.marginals.data();
  call.marginals_stderr = found.error.marginals.data();
  call.means = found.value.means.data();
  call.means_stderr = found.error.means.data();
  call.correlations = found.value.correlations.data();
  call.correlations_stderr = found.error.correlations.data();
  call.gradient = found.value.gradient.data();
  call.gradient_stderr = found.error.gradient.data();
  call.input_gradient = found.input_gradient.data();
  found.code = engine.try_evaluate(Quantity::LogZ, call);
  return found;
}

std::vector<double> random_clamps(Random& random, const Network& network) {
  std::vector<double> clamps = no_clamps(network);
  for (UnitId unit = 0; unit < clamps.size(); ++unit) {
    if (is_input(network.roles[unit]) || (network.roles[unit] == Role::Output && random.chance(0.15)))
      clamps[unit] = random_value(random, network, unit);
  }
  return clamps;
}

NetworkBuilder units_of(std::uint32_t count, std::uint32_t states) {
  Network units;
  units.declare("s", {count}, Role::Output, states);
  return NetworkBuilder(units);
}

void forbid_equal(NetworkBuilder& builder, UnitId a, UnitId b, std::uint32_t states) {
  for (std::uint32_t state = 0; state < states; ++state) builder.forbid({{a, state}, {b, state}});
}

// Checks log Z and the chances of the first states.
void check_against(const Network& network, double log_z, std::span<const double> chances,
                   std::size_t samples = 4096) {
  const Sampled found = sample(network, no_clamps(network), {.seed = 1, .samples = samples});
  REQUIRE(found.code == BMC_OK);
  CHECK_THAT(found.value.log_z, WithinAbs(log_z, 4 * found.error.log_z));
  CHECK(found.error.log_z < 0.1);
  for (std::size_t state = 0; state < chances.size(); ++state)
    CHECK_THAT(found.value.marginals[state], WithinAbs(chances[state], 4 * found.error.marginals[state]));
}

}  // namespace

TEST_CASE("sampled results of general networks agree with enumeration", "[statistics]") {
  Coverage log_z;
  Coverage others;
  int refused = 0;
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const Network network =
        seed % 10 == 0 ? parse(random_network_source(random, 8)) : random_general_network(random, 9);
    const std::vector<double> clamps = random_clamps(random, network);
    const Enumeration exact = enumerate(network, clamps);
    const Sampled found = sample(network, clamps, {.seed = seed, .samples = 2048});
    if (exact.states.empty()) {
      REQUIRE((found.code == BMC_ERROR_FORBIDDEN || found.code == BMC_ERROR_DISAGREEMENT));
      ++refused;
      continue;
    }
    REQUIRE(found.code == BMC_OK);
    REQUIRE_THAT(found.value.log_z, WithinAbs(exact.log_z, 1e-9 + (6 * found.error.log_z)));
    log_z.add(found.value.log_z, found.error.log_z > 1e-3 ? found.error.log_z : 0, exact.log_z);
    for (const auto& [member, truth] : {std::pair(&Results::marginals, &exact.marginals),
                                        {&Results::means, &exact.means},
                                        {&Results::correlations, &exact.correlations},
                                        {&Results::gradient, &exact.gradient}}) {
      for (std::size_t at = 0; at < truth->size(); ++at) {
        const double error = (found.error.*member)[at];
        REQUIRE_THAT((found.value.*member)[at], WithinAbs((*truth)[at], 1e-9 + (6 * error)));
        others.add((found.value.*member)[at], error > 2e-3 ? error : 0, (*truth)[at]);
      }
    }
    REQUIRE_THAT(found.input_gradient, near(exact.input_gradient, 0.15));
  }
  CHECK(refused > 5);
  for (const Coverage& coverage : {log_z, others}) {
    CAPTURE(coverage.count, coverage.worst);
    CHECK(coverage.count > 150);
    CHECK_THAT(coverage.share(), WithinAbs(0.95, 0.04));
  }
}

TEST_CASE("draws, ground states, moments and quick runs of general networks agree with enumeration") {
  constexpr std::size_t kDraws = 1000;
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const Network network = random_general_network(random, 8);
    const std::vector<double> clamps = random_clamps(random, network);
    const Enumeration exact = enumerate(network, clamps);
    if (exact.states.empty()) continue;
    const gibbs::Sampler sampler(network);
    const Effort effort{.seed = seed, .samples = 2048};

    const std::vector<std::size_t> starts = network.state_starts();
    std::vector<double> shares(starts.back());
    std::size_t forbidden = 0;
    sampler.draw(clamps, kDraws, effort, [&](const std::vector<double>& state) {
      forbidden += network.violated(state.data()) != nullptr ? 1 : 0;
      for (UnitId unit = 0; unit < state.size(); ++unit) {
        if (network.state_counts[unit] > 0)
          shares[starts[unit] + Network::state_of(state[unit])] += 1.0 / kDraws;
      }
    });
    CHECK(forbidden == 0);
    CHECK_THAT(shares, near(exact.marginals, 0.07));

    const std::vector<double> ground = sampler.least_energy(clamps, {}).state;
    CHECK(network.violated(ground.data()) == nullptr);
    CHECK_THAT(network.energy(ground.data()), WithinAbs(std::ranges::min(exact.energies), 1e-9));

    Moments truth;
    for (std::size_t index = 0; index < exact.states.size(); ++index) {
      double sum = 0;
      for (UnitId unit = 0; unit < clamps.size(); ++unit)
        sum += network.state_counts[unit] == 2 ? exact.states[index][unit] : 0;
      for (const auto& [spread, value] :
           {std::pair(&truth.energy, exact.energies[index]), {&truth.magnetization, sum}}) {
        spread->mean += exact.chances[index] * value;
        spread->variance += exact.chances[index] * value * value;
      }
    }
    const MomentsWithErrors moments = sampler.moments(clamps, effort);
    for (const auto which : {&Moments::energy, &Moments::magnetization}) {
      const auto [mean, square] = truth.*which;
      CHECK_THAT((moments.value.*which).mean, WithinAbs(mean, 1e-9 + (5 * (moments.error.*which).mean)));
      CHECK_THAT((moments.value.*which).variance,
                 WithinAbs(square - (mean * mean), 1e-9 + (5 * (moments.error.*which).variance)));
    }

    const Sampled quick = sample(network, clamps, {.seed = seed, .samples = 1024, .runs = 1});
    CHECK_THAT(quick.value.log_z, WithinAbs(exact.log_z, 0.2));
    CHECK_THAT(quick.value.marginals, near(exact.marginals, 0.07));
  }
}

TEST_CASE("every phase of a Potts model counts, at its first-order transition and below", "[statistics]") {
  constexpr std::uint32_t kUnits = 32;
  constexpr std::uint32_t kStates = 6;
  const double coupling = GENERATE(4.2, 9.0) / kUnits;
  Random random(1);
  std::vector<std::uint32_t> turns(kUnits);  // so that no ordered phase has all units in one state
  std::ranges::generate(turns, [&] { return random.below(kStates); });
  NetworkBuilder builder = units_of(kUnits, kStates);
  for (UnitId b = 0; b < kUnits; ++b) {
    for (UnitId a = 0; a < b; ++a) {
      for (std::uint32_t state = 0; state < kStates; ++state)
        builder.add_term({{a, (state + turns[a]) % kStates}, {b, (state + turns[b]) % kStates}},
                         {kNone, coupling});
    }
  }
  // Summed over how many units take each state.
  std::vector<long double> sums(kUnits + 1);
  sums[0] = std::tgamma(kUnits + 1.0L);
  for (std::uint32_t state = 0; state < kStates; ++state) {
    for (std::size_t total = kUnits; total > 0; --total) {
      for (std::size_t own = 1; own <= total; ++own)
        sums[total] +=
            sums[total - own] * std::exp((coupling * own * (own - 1.0L) / 2) - std::lgamma(own + 1.0L));
    }
  }
  check_against(std::move(builder).build(), static_cast<double>(std::log(sums[kUnits])),
                std::vector(kStates, 1.0 / kStates));
}

TEST_CASE("the ordered phase of a three-spin ferromagnet is found", "[statistics]") {
  constexpr int kUnits = 24;
  constexpr double kCoupling = 0.009;
  NetworkBuilder builder = units_of(kUnits, 2);
  for (UnitId c = 0; c < kUnits; ++c) {
    for (UnitId b = 0; b < c; ++b) {
      for (UnitId a = 0; a < b; ++a) builder.add_term({{a}, {b}, {c}}, {kNone, kCoupling});
    }
  }
  double z = 0;
  double off = 0;
  for (int on = 0; on <= kUnits; ++on) {
    const double sum = (2 * on) - kUnits;
    const double weight =
        std::exp(std::lgamma(kUnits + 1) - std::lgamma(on + 1) - std::lgamma(kUnits - on + 1) +
                 (kCoupling * sum * ((sum * sum) - (3 * kUnits) + 2) / 6));
    z += weight;
    off += weight * (kUnits - on) / kUnits;
  }
  check_against(std::move(builder).build(), std::log(z), std::array{off / z}, 2048);
}

TEST_CASE("pieces that forbidden states keep apart are weighed rightly", "[statistics]") {
  SECTION("two sides that exclude each other, of which the smaller is heavier") {
    constexpr UnitId kFew = 10;
    constexpr UnitId kMany = 50;
    NetworkBuilder builder = units_of(kFew + kMany, 2);
    for (UnitId a = 0; a < kFew; ++a) {
      builder.set_bias(a, {kNone, 1.75});
      for (UnitId b = kFew; b < kFew + kMany; ++b) builder.forbid({{a, 1}, {b, 1}});
    }
    const double few = std::pow(1 + std::exp(3.5), kFew);
    const double z = few + std::pow(2.0, kMany) - 1;
    check_against(std::move(builder).build(), std::log(z) - (1.75 * kFew),
                  std::array{1 - (few / z / (1 + std::exp(-3.5)))});
  }
  SECTION("two chains of copies, in which no unit can change alone") {
    constexpr UnitId kLength = 20;
    NetworkBuilder builder = units_of(2 * kLength, 3);
    for (UnitId unit = 0; unit < 2 * kLength; ++unit) {
      builder.add_term({{unit, 1}}, {kNone, 1.0 / kLength});
      for (std::uint32_t pair = 0; pair < 9 && unit % kLength > 0; ++pair) {
        if (pair / 3 != pair % 3) builder.forbid({{unit - 1, pair / 3}, {unit, pair % 3}});
      }
    }
    const double z = 2 + std::exp(1);
    check_against(std::move(builder).build(), 2 * std::log(z), std::array{1 / z, 1 - (2 / z), 1 / z});
  }
  SECTION("the colourings of a ring") {
    NetworkBuilder builder = units_of(31, 3);
    for (UnitId unit = 0; unit < 31; ++unit) forbid_equal(builder, unit, (unit + 1) % 31, 3);
    check_against(std::move(builder).build(), std::log(0x1p31 - 2), std::vector(3, 1.0 / 3));
  }
}

TEST_CASE("where no state is allowed there is no answer, and clamps that plainly leave none are an error") {
  NetworkBuilder builder = units_of(4, 3);
  for (UnitId b = 0; b < 4; ++b) {
    for (UnitId a = 0; a < b; ++a) forbid_equal(builder, a, b, 3);
  }
  const Network network = std::move(builder).build();
  const gibbs::Sampler sampler(network);
  std::vector<double> clamps = no_clamps(network);
  for (const std::size_t runs : {1, 0})
    CHECK(sample(network, clamps, {.samples = 1024, .runs = runs}).code == BMC_ERROR_DISAGREEMENT);
  CHECK_THROWS_AS(sampler.least_energy(clamps, {}), NoAnswer);
  CHECK_THROWS_AS(sampler.draw(clamps, 1, {.samples = 1024}, [](const auto& /*state*/) {}), NoAnswer);
  clamps[0] = 0;
  clamps[1] = 2;
  CHECK(sample(network, clamps, {}).code == BMC_ERROR_FORBIDDEN);
  CHECK_THROWS_AS(sampler.least_energy(clamps, {}), ForbiddenError);
}

}  // namespace bmc::test
