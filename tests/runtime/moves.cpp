// Moves of many units at once, and what the sampler does where they make its chains mix.
#include <cmath>
#include <map>
#include <numeric>

#include "compiler/query/infer.hpp"
#include "runtime/solve/sample/reduction.hpp"
#include "support/catch.hpp"
#include "support/coverage.hpp"
#include "support/enumerate.hpp"
#include "support/networks.hpp"

namespace bmc::test {
namespace {

using gibbs::kChainsInWord;
using Counts = std::map<std::vector<double>, double>;

// Pearson's statistic, in standard deviations above its mean. Rare states are pooled.
double misfit(const Network& network, const Counts& counts) {
  double draws = 0;
  for (const auto& [state, count] : counts) draws += count;
  const Enumeration exact = enumerate(network);
  std::vector<std::pair<double, double>> cells(1);  // observed and expected
  for (std::size_t index = 0; index < exact.states.size(); ++index) {
    const auto found = counts.find(exact.states[index]);
    cells.back().first += found == counts.end() ? 0 : found->second;
    cells.back().second += draws * exact.chances[index];
    if (cells.back().second > 10) cells.emplace_back();
  }
  cells.pop_back();
  double sum = 0;
  for (const auto& [observed, expected] : cells) sum += std::pow(observed - expected, 2) / expected;
  const auto freedom = static_cast<double>(cells.size() - 1);
  return (sum - freedom) / std::sqrt(2 * freedom);
}

// With each unit's states swapped at random.
std::string spins(Random& random, int count, double density, double least, double most, double least_field,
                  double most_field) {
  std::string source = fmt::format("output s[{}]\n", count);
  std::vector<double> signs;
  for (int a = 0; a < count; ++a) {
    signs.push_back(random.chance(0.5) ? 1 : -1);
    source += fmt::format("bias s[{}] = {}\n", a, signs[a] * random.uniform(least_field, most_field));
    for (int b = 0; b < a; ++b) {
      if (random.chance(density))
        source +=
            fmt::format("s[{}] -- s[{}] = {}\n", a, b, signs[a] * signs[b] * random.uniform(least, most));
    }
  }
  return source;
}

}  // namespace

TEST_CASE("each move leaves the exact distribution as it is, and keeps the exponents true") {
  Random random(1);
  const std::vector<std::pair<std::string, std::string>> networks{
      {"clusters", spins(random, 10, 0.4, 0.1, 0.8, 0, 0)},
      {"clusters in a field", spins(random, 9, 0.5, 0.1, 0.6, -0.1, 0.3)},
      {"ties that fail less often than a byte can tell",
       "output a, b, c; a -- b = 2.9; b -- c = 3; bias a = 0.1"},
      {"forests", spins(random, 10, 0.5, -1.5, 1.5, -0.5, 0.5)},
      {"mirror images", spins(random, 11, 1, -0.4, 0.4, -0.2, 0.2)},
      {"Potts clusters",
       "format 2; output s[6] of 3; for i in 0..6 { for k in 0..3 { s[i]:k -- s[(i + 1) % 6]:k = 0.4 + i / "
       "5\n"
       "s[i]:k -- s[(i + 2) % 6]:k = 0.3 } }"},
      {"Potts clusters in a field",
       "format 2; output s[4] of 4; for i in 1..4 { bias s[i]:2 = i / 4\n"
       "for k in 0..4 { s[i - 1]:k -- s[i]:k = 1 } }"}};
  for (const auto& [name, source] : networks) {
    CAPTURE(name);
    // Reduced at twice the temperature, since a move must heed beta.
    const Network network = parse(source);
    const std::vector<double> clamps(network.unit_count(), NAN);
    gibbs::Reducer reducer(network, false);
    const auto reduction = reducer.reduce(clamps, network.values.data(), 2);
    const gibbs::System& core = reduction->core();
    const gibbs::Moves moves = core.moves();
    REQUIRE(moves);

    // Every chain starts from an exact draw, so only the moves can spoil the result.
    const Enumeration exact = enumerate(network);
    std::vector<double> cumulative(exact.chances.size());
    std::partial_sum(exact.chances.begin(), exact.chances.end(), cumulative.begin());
    Counts counts;
    RandomStream unused(0);
    std::size_t moved = 0;
    constexpr std::uint64_t kWords = 1000;
    constexpr std::uint64_t kMoves = 6;
    for (std::uint64_t word = 0; word < kWords; ++word) {
      std::vector<gibbs::Word> states(core.size());
      for (std::size_t chain = 0; chain < kChainsInWord; ++chain) {
        const auto drawn = std::ranges::lower_bound(cumulative, random.uniform(0, cumulative.back()));
        const gibbs::Means own = reduction->spins_of(exact.states[drawn - cumulative.begin()]);
        for (std::size_t spin = 0; spin < own.size(); ++spin)
          states[spin] |= (own[spin] > 0 ? 1U : 0U) << chain;
      }
      std::vector<double> kept(kChainsInWord);
      core.compute_exponents(states.data(), kept.data());
      const std::vector<double> before = kept;
      for (std::uint64_t nth = kMoves * word; nth < kMoves * (word + 1); ++nth)
        moves({{2}, {}, 7, nth, 1}, nth, states.data(), kept.data());
      std::vector<double> fresh(kChainsInWord);
      core.compute_exponents(states.data(), fresh.data());
      if (word % 100 == 0) REQUIRE_THAT(kept, near(fresh, 1e-4));
      for (std::size_t chain = 0; chain < kChainsInWord; ++chain) {
        moved += fresh[chain] == before[chain] ? 0 : 1;
        ++counts[reduction->complete([&](std::size_t spin) { return (states[spin] >> chain & 1U) != 0; },
                                     unused)];
      }
    }
    CHECK(moved > kWords * kChainsInWord / 4);
    CHECK(misfit(network, counts) < 4);
  }
}

TEST_CASE("ferromagnets and hot networks are known to mix, and nothing else is") {
  Random random(2);
  CHECK(gibbs::mixes(parse(spins(random, 30, 0.2, 1, 5, 0, 3))));
  CHECK(gibbs::mixes(parse(spins(random, 30, 0.2, -0.05, 0.05, -3, 3))));
  CHECK(gibbs::mixes(parse("units binary; output s[5]; s -- s = 4; bias s = -8")));
  CHECK(!gibbs::mixes(parse(spins(random, 30, 0.2, 1, 5, -1, 1))));
  CHECK(!gibbs::mixes(parse(spins(random, 30, 0.2, -1, 1, 0, 0))));
  CHECK(!gibbs::mixes(parse("units binary; output v[9], h[5]; v -- h = 2; bias v = -2; bias h = -15")));
}

TEST_CASE("the states of a network that mixes are independent and exact") {
  Random random(3);
  for (const std::string& source :
       {spins(random, 9, 0.6, 0.2, 1, 0, 0.05), spins(random, 9, 1, -0.1, 0.1, -1, 1)}) {
    const Network network = parse(source);
    constexpr std::size_t kDraws = 30001;
    Counts counts;
    std::size_t count = 0;
    const double effective = gibbs::Sampler(network).draw(std::vector<double>(9, NAN), kDraws, {},
                                                          [&](const std::vector<double>& state) {
                                                            ++counts[state];
                                                            ++count;
                                                          });
    CHECK((count == kDraws && effective == kDraws));
    CHECK(misfit(network, counts) < 4);
  }
}

TEST_CASE("the errors of critical ferromagnets cover their exact answers", "[statistics]") {
  const Network network = parse(
      "temperature 2.27; const L = 8; output s[L][L]; bias s = 0.01\n"
      "for i in 0..L { for j in 0..L { s[i][j] -- {s[(i + 1) % L][j], s[i][(j + 1) % L]} = 1 } }");
  const std::vector<double> clamps(network.unit_count(), NAN);
  const Inference exact = infer(network, clamps, {});
  Coverage coverage;
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    const Inference found =
        infer(network, clamps, {.choice = EngineChoice::Gibbs, .seed = seed, .samples = 1024});
    coverage.add(found.log_z, found.errors.value().log_z, exact.log_z);
    coverage.add(found.means[0], found.errors.value().means[0], exact.means[0]);
    coverage.add(found.gradient[seed], found.errors.value().gradient[seed], exact.gradient[seed]);
  }
  CHECK_THAT(coverage.share(), WithinAbs(0.95, 0.04));
}

}  // namespace bmc::test
