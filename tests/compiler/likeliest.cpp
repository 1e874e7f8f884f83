#include "compiler/query/likeliest.hpp"

#include <cmath>

#include "support/catch.hpp"
#include "support/enumerate.hpp"
#include "support/networks.hpp"

namespace bmc::test {
namespace {

Network with_random_values(const std::string& source, Random& random, double scale) {
  Network network = parse(source);
  for (double& value : network.values) value = random.uniform(-scale, scale);
  return network;
}

BuiltEngine engine_for(const Network& network) {
  return build_engine(network, plan::Workload{.missing_outputs = true, .means = true, .single_row = true},
                      {});
}

}  // namespace

TEST_CASE("both searches find the likeliest outputs of enumeration") {
  const std::string coding = GENERATE("units bipolar; ", "units binary; temperature 0.5; ");
  const std::string edges =
      GENERATE("{x, y} -- h", "{y, h} -- h; x -- y", "y -- h; y[0..4] -- y[0..4]; h[0] -- h[1]");
  const std::string source = coding + "input real x; output y[8]; hidden h[3]; " + edges;
  Random random(1);
  Network network = parse(source);
  const Adjacency adjacency(network);
  const BuiltEngine built = engine_for(network);
  const Workspace workspace(*built.engine);
  for (const double scale : {0.02, 0.1, 0.3, 0.3, 1.0, 1.0, 3.0, 100.0}) {
    CAPTURE(source, scale);
    network.values = with_random_values(source, random, scale).values;
    std::vector<double> given(network.unit_count(), NAN);
    given[0] = random.uniform(-2, 2);
    given[1] = network.off_value();
    std::vector<bool> clamped(given.size(), true);
    learn::Part part{{2, 3, 4, 5, 6, 7, 8}, {9, 10, 11}};
    for (const UnitId unit : part.outputs) clamped[unit] = false;

    double best = -HUGE_VAL;
    for (unsigned bits = 0; bits < 128; ++bits) {
      std::vector<double> state = given;
      for (const UnitId unit : part.outputs)
        state[unit] = (bits >> (unit - 2) & 1U) != 0 ? 1 : network.off_value();
      best = std::max(best, enumerate(network, state).log_z);
    }
    std::vector<double> state = given;
    REQUIRE(learn::search_outputs(*built.engine, workspace, network, part, state, {}, HUGE_VAL));
    CHECK_THAT(enumerate(network, state).log_z, WithinAbs(best, 1e-9));
    state = given;
    const Plan plan = plan::plan_phases(with_inputs(network, clamped)).front().plan.value();
    REQUIRE(learn::search_fields(network, adjacency, plan, part, state, {}, 3e9));
    CHECK_THAT(enumerate(network, state).log_z, WithinAbs(best, 1e-9));
  }
}

// Outputs that share their weights are interchangeable but for their biases. So in the likeliest state those
// with the largest biases are on, and the oracle need only try how many in each group.
TEST_CASE("the likeliest of 40 outputs with 4 hidden units is found, however flat their chances") {
  constexpr std::size_t kGroups = 4;
  constexpr std::size_t kSize = 10;
  Random random(2);
  for (const double scale : {0.01, 0.1, 0.3, 1.0}) {
    std::string source = "output y[40]; hidden h[4]\n";
    std::array<std::array<double, 4>, kGroups> weights{};
    std::array<std::array<double, kSize>, kGroups> biases{};
    for (std::size_t group = 0; group < kGroups; ++group) {
      for (double& weight : weights.at(group)) weight = random.uniform(-scale, scale);
      for (double& bias : biases.at(group)) bias = random.uniform(-scale, scale);
      std::ranges::sort(biases.at(group), std::greater{});
      for (std::size_t member = 0; member < kSize; ++member) {
        const std::size_t output = (group * kSize) + member;
        source += fmt::format("bias y[{}] = {}\n", output, biases.at(group).at(member));
        for (std::size_t hidden = 0; hidden < 4; ++hidden)
          source += fmt::format("y[{}] -- h[{}] = {}\n", output, hidden, weights.at(group).at(hidden));
      }
    }
    std::vector<double> expected;
    double best = -HUGE_VAL;
    for (std::size_t counts = 0; counts < 14641; ++counts) {  // four digits in base 11
      std::vector<double> state;
      std::array<double, 4> fields{};
      double log_mass = 0;
      for (std::size_t group = 0, rest = counts; group < kGroups; ++group, rest /= kSize + 1) {
        for (std::size_t member = 0; member < kSize; ++member) {
          const double value = state.emplace_back(member < rest % (kSize + 1) ? 1 : -1);
          log_mass += biases.at(group).at(member) * value;
          for (std::size_t hidden = 0; hidden < 4; ++hidden)
            fields.at(hidden) += weights.at(group).at(hidden) * value;
        }
      }
      for (const double field : fields) log_mass += std::log(std::cosh(field));
      if (log_mass > best) std::tie(best, expected) = std::pair(log_mass, state);
    }
    const Network network = parse(source);
    const BuiltEngine built = engine_for(network);
    std::vector<double> state(network.unit_count(), NAN);
    LikeliestOutputs(network, *built.engine, {}).complete(state);
    state.resize(40);
    CAPTURE(scale);
    CHECK(state == expected);
  }
}

}  // namespace bmc::test
