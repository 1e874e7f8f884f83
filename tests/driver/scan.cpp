#include "compiler/query/scan.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"
#include "support/catch.hpp"
#include "support/command.hpp"
#include "support/coverage.hpp"
#include "support/enumerate.hpp"
#include "support/networks.hpp"

namespace bmc::test {
namespace {

// States that share H and M.
struct Level {
  double log_count;
  double energy;
  double m;
};

Thermal sum_over(const std::vector<Level>& levels, double temperature) {
  const auto log_weight = [&](const Level& level) { return level.log_count - (level.energy / temperature); };
  const double largest = log_weight(std::ranges::max(levels, {}, log_weight));
  const auto sum = [&](const auto& of) {
    long double total = 0;
    for (const Level& level : levels) total += std::exp(log_weight(level) - largest) * of(level);
    return static_cast<double>(total);
  };
  const double z = sum([](const Level& /*level*/) { return 1; });
  const auto power = [&](int exponent) {
    return sum([&](const Level& level) { return std::pow(level.m, exponent); }) / z;
  };
  const double energy = sum([](const Level& level) { return level.energy; }) / z;
  return {largest + std::log(z),
          energy,
          sum([&](const Level& level) { return std::pow((level.energy - energy) / temperature, 2); }) / z,
          power(1),
          power(2),
          power(4),
          1 - (power(4) / (3 * power(2) * power(2))),
          sum([](const Level& level) { return std::abs(level.m); }) / z};
}

std::vector<Level> levels_of(const Network& network, const std::vector<double>& clamps) {
  const Enumeration all = enumerate(network, clamps);
  std::vector<Level> levels;
  for (std::size_t index = 0; index < all.states.size(); ++index) {
    Level& level = levels.emplace_back(Level{0, all.energies[index], 0});
    for (UnitId unit = 0; unit < clamps.size(); ++unit)
      level.m += network.state_counts[unit] == 2 ? all.states[index][unit] : 0;
  }
  return levels;
}

std::vector<double> evenly(double from, double to, int count) {
  std::vector<double> temperatures(count);
  for (int index = 0; index < count; ++index)
    temperatures[index] = std::lerp(from, to, index / (count - 1.0));
  return temperatures;
}

void cover(Coverage& coverage, const Scan& found, const std::vector<Level>& levels) {
  for (const ThermalPoint& point : found.points) {
    const Thermal exact = sum_over(levels, point.temperature);
    for (const auto& [name, field] : kThermalFields) {
      if (std::isnan(point.value.*field)) continue;
      CAPTURE(point.temperature, name);
      REQUIRE_THAT(point.value.*field, WithinAbs(exact.*field, 1e-6 + (6 * point.error.*field)));
      if (point.error.*field > 1e-6) coverage.add(point.value.*field, point.error.*field, exact.*field);
    }
  }
}

// Units that all pull on each other, summed over how many are on.
std::vector<Level> mean_field_levels(int units, const std::function<double(double)>& energy_of_sum) {
  std::vector<Level> levels;
  for (int on = 0; on <= units; ++on) {
    const double sum = (2 * on) - units;
    levels.push_back({std::lgamma(units + 1) - std::lgamma(on + 1) - std::lgamma(units - on + 1),
                      energy_of_sum(sum), sum});
  }
  return levels;
}

}  // namespace

TEST_CASE("exact scans agree with enumeration") {
  const std::vector<double> temperatures{2, 0.05, 1e3, 2, 0.7};
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const Network network =
        seed % 2 == 0 ? random_general_network(random, 7) : parse(random_network_source(random, 9));
    const std::vector<double> clamps = random_clamps(random, network, 0.1);
    const std::vector<Level> levels = levels_of(network, clamps);
    if (levels.empty()) continue;
    const Scan found = scan(network, clamps, temperatures, {});
    REQUIRE((found.exact() && found.points.size() == temperatures.size()));
    for (std::size_t index = 0; index < temperatures.size(); ++index) {
      const Thermal exact = sum_over(levels, temperatures[index]);
      for (const auto& [name, field] : kThermalFields) {
        CAPTURE(index, name);
        const double value = found.points[index].value.*field;
        if (std::isnan(value) && exact.m2 == 0 && field != &Thermal::log_z && field != &Thermal::energy)
          continue;
        CHECK_THAT(value, WithinAbs(exact.*field, 1e-9 * (1 + std::abs(exact.*field))));
      }
    }
  }
}

TEST_CASE("the errors of sampled scans cover enumeration, whatever the network", "[statistics]") {
  Coverage coverage;
  int refused = 0;
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const Network network =
        seed % 2 == 0 ? random_general_network(random, 8) : parse(random_network_source(random, 11));
    const std::vector<double> clamps = random_clamps(random, network, 0.1);
    const std::vector<Level> levels = levels_of(network, clamps);
    if (levels.empty()) continue;
    try {
      cover(coverage,
            scan(network, clamps, evenly(0.5, 3, 6),
                 {.choice = EngineChoice::Gibbs, .seed = seed, .samples = 1024}),
            levels);
    } catch (const NoAnswer&) {
      ++refused;
    }
  }
  CHECK(refused <= 1);
  CHECK(coverage.count > 1000);
  CHECK_THAT(coverage.share(), WithinAbs(0.95, 0.04));
}

TEST_CASE("a ferromagnet is scanned through its critical point") {
  const Network network = parse("output s[48]; s -- s = 1/48; bias s = 0.002");
  const Scan found = scan(network, std::vector<double>(48, NAN), evenly(0.5, 1.5, 200), {.samples = 1024});
  Coverage coverage;
  cover(coverage, found,
        mean_field_levels(48, [](double sum) { return -(((sum * sum) - 48) / 96) - (0.002 * sum); }));
  CHECK(coverage.share() > 0.8);
  for (const ThermalPoint& point : found.points) CHECK(point.error.binder < 0.03);
}

TEST_CASE("a scan through a first-order transition changes phase where it should", "[statistics]") {
  // With all of `a` off, `b` has more energy but far more states. That phase is the heavier above T = 0.58.
  const Network network = parse("output a[16], b[40]; a -- a = 1; a -- b = 1/16; bias a = -2; bias b = 1");
  std::vector<Level> levels;
  for (const Level& a :
       mean_field_levels(16, [](double sum) { return (2 * sum) - (((sum * sum) - 16) / 2); })) {
    for (const Level& b : mean_field_levels(40, [&](double sum) { return -sum * (1 + (a.m / 16)); }))
      levels.push_back({a.log_count + b.log_count, a.energy + b.energy, a.m + b.m});
  }
  const Scan found = scan(network, std::vector<double>(56, NAN), evenly(0.4, 1, 13),
                          {.choice = EngineChoice::Gibbs, .samples = 2048});
  CHECK((found.points.front().value.m > 50 && found.points.back().value.m < -10));
  Coverage coverage;
  cover(coverage, found, levels);
  CHECK(coverage.share() > 0.8);
}

TEST_CASE("the scan command writes a table, CSV, JSON and a plot") {
  const Scratch scratch;
  write_file("ring.bm", "output s[40]; for i in 0..40 { s[i] -- s[(i + 1) % 40] = 1 }");
  std::vector<std::string> command{"scan", "ring.bm", "--temperatures", "1:2:3"};
  const auto with = [&](std::vector<std::string> more) {
    more.insert(more.begin(), command.begin(), command.end());
    return more;
  };
  const Outcome table = bmc(command);
  CHECK_THAT(table.out, contains("heat_capacity") && contains("\n1.5 ") && !contains("binder"));
  CHECK_THAT(table.err, contains("--engine gibbs"));

  const Document exact = bmc_json(with({"-o", "out.csv", "--plot", "out.svg"}));
  CHECK((exact.text("/exact") == "true" && exact.text("/points/0/m4") == "null"));
  CHECK_THAT(exact.number("/points/2/log_z"),
             WithinAbs(std::log(std::pow(2 * std::cosh(0.5), 40) + std::pow(2 * std::sinh(0.5), 40)), 1e-10));
  CHECK_THAT(
      read_file("out.csv"),
      contains("temperature,log_z,energy,heat_capacity,m,m2,m4,binder,abs_m\n1,") && contains(",,,\n1.5,"));
  CHECK_THAT(read_file("out.svg"), contains("heat capacity") && !contains("Binder"));

  command.insert(command.end(), {"--clamp", "s[0]=1"});
  const std::string alone = bmc(with({"--engine", "gibbs", "--json", "--threads", "1"})).out;
  CHECK(bmc(with({"--engine", "gibbs", "--json", "--threads", "3", "-o", "out.csv"})).out == alone);
  CHECK_THAT(read_file("out.csv"), contains("log_z,log_z_stderr,energy"));
  const Document sampled(alone);
  const Document clamped = bmc_json(command);
  for (const std::string key : {"log_z", "energy", "heat_capacity", "m", "m2"}) {
    CHECK_THAT(sampled.number("/points/1/" + key),
               WithinAbs(clamped.number("/points/1/" + key), 4 * sampled.number("/points/1/stderr/" + key)));
  }

  CHECK(bmc({"scan", "ring.bm"}).status == 2);
  const Outcome frozen = bmc({"scan", "ring.bm", "--temperatures", "1,1e-9", "--engine", "gibbs"});
  CHECK(frozen.status == 3);
  CHECK_THAT(frozen.err, contains("too cold"));
}

}  // namespace bmc::test
