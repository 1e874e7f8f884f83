// Networks too large to enumerate, against closed forms and the interpreter.
#include <cmath>

#include "compiler/query/infer.hpp"
#include "runtime/solve/reference/marginals.hpp"
#include "support/catch.hpp"
#include "support/kernel_check.hpp"
#include "support/networks.hpp"

namespace bmc::test {
namespace {

Inference infer_free(const Network& network, EngineChoice choice = EngineChoice::Exact) {
  return infer(network, std::vector<double>(network.unit_count(), NAN), {choice});
}

double size_of(const Network& network) {
  double size = 0;
  for (const Edge& edge : network.edges) size += std::abs(edge.weight.value(network.values.data()));
  for (const Weight& bias : network.biases) size += std::abs(bias.value(network.values.data()));
  return 1 + static_cast<double>(network.unit_count()) + (size / network.temperature);
}

}  // namespace

TEST_CASE("a long chain keeps its accuracy") {
  const double weight = GENERATE(0.3, 1000.1);
  const Network network =
      parse(fmt::format("const N = 100000; output s[N]; bias s = 0 fixed\n"
                        "for i in 1..N {{ s[i - 1] -- s[i] = {} fixed }}",
                        weight));
  const Inference result = infer_free(network);
  const double log_z = std::log(2) + (99999 * (weight + std::log1p(std::exp(-2 * weight))));
  CHECK_THAT(result.log_z, WithinAbs(log_z, 1e-12 * size_of(network)));
  CHECK(largest_difference(result.correlations, std::vector(99999, std::tanh(weight))) < 1e-9);
}

TEST_CASE("a hub that is pulled far out and all the way back keeps its own field") {
  const double scale = GENERATE(0.01, 1.0, 9999.9);
  const auto choice = GENERATE(EngineChoice::Decimation, EngineChoice::Table);
  const Network network =
      parse(fmt::format("output hub, left[20000], right[20000]; hub -- {{left, right}} = {0} * 0.7\n"
                        "bias hub = 0.3; bias left = {0} * 0.9; bias right = -{0} * 0.9",
                        scale));
  CHECK_THAT(infer_free(network, choice).means[0],
             WithinAbs(std::tanh(0.3), 1e-9 + (1e-15 * size_of(network))));
}

TEST_CASE("thousands of clamped neighbours add up accurately") {
  const Network network = parse("input x[40000]; output hub; x -- hub = 9999.9; bias hub = 0.3");
  std::vector<double> clamps(40001, 1);
  std::fill(clamps.begin() + 20000, clamps.end(), -1);
  clamps.back() = NAN;
  CHECK_THAT(infer(network, clamps, {}).means.back(),
             WithinAbs(std::tanh(0.3), 1e-9 + (1e-15 * size_of(network))));
}

TEST_CASE("long strips agree with the interpreter at any temperature") {
  // Each unit joins the `reach` before it. With no field, 3 makes every step a star-triangle step.
  const auto [reach, field] =
      GENERATE(std::pair{2, true}, std::pair{3, false}, std::pair{3, true}, std::pair{5, true});
  Network network =
      parse(fmt::format("const N = 2000; output s[N]; {0}\nfor i in {1}..N {{ s[i] -- s[i - {1}..i] }}",
                        field ? "" : "bias s = 0 fixed", reach));
  Random random(3);
  for (double& value : network.values) value = random.uniform(-1, 1);
  network.temperature = GENERATE(1.0, 0.15, 1e-4);
  CAPTURE(reach, field, network.temperature);

  const Inference compiled = infer_free(network);
  const Adjacency adjacency(network);
  const std::vector<double> clamps(network.unit_count(), NAN);
  const Marginals interpreted =
      interpret({network, adjacency, plan::plan_phases(network)[0].plan.value(), clamps});
  CHECK_THAT(compiled.log_z, WithinAbs(interpreted.log_z, 1e-12 * size_of(network)));
  CHECK(largest_difference(compiled.means, interpreted.means) <= 1e-9 + (1e-15 * size_of(network)));
  CHECK(largest_difference(compiled.correlations, interpreted.correlations) <=
        1e-9 + (1e-15 * size_of(network)));
}

TEST_CASE("results stay finite up to a size of 1e300") {
  const auto choice = GENERATE(EngineChoice::Decimation, EngineChoice::Table);
  const Network network = parse("output a, b, c; a -- b = 3e299; b -- c = -3e299; bias a = 3e299");
  const Inference result = infer_free(network, choice);
  CHECK_THAT(result.log_z, WithinAbs(9e299, 1e288));
  CHECK(result.means == std::vector<double>{1, 1, -1});
}

}  // namespace bmc::test
