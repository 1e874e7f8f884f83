// Layers on random networks, against enumerating each row's own network.
#include <algorithm>
#include <cmath>

#include "compiler/layer/layer.hpp"
#include "runtime/support/error.hpp"
#include "support/catch.hpp"
#include "support/enumerate.hpp"
#include "support/networks.hpp"

namespace bmc::test {
namespace {

constexpr std::size_t kRows = 19;

struct Array {
  Array(std::size_t rows, std::size_t width)
      : numbers(rows * width), matrix{numbers.data(), Element::Float64, rows, width} {}
  double* operator[](std::size_t row) { return numbers.data() + (row * matrix.columns); }

  std::vector<double> numbers;
  Matrix matrix;
};

Network without_terms_of_absent_units(Network network, const double* has) {
  std::erase_if(network.edges, [&](const Edge& edge) { return has[edge.a] == 0 || has[edge.b] == 0; });
  for (UnitId unit = 0; unit < network.unit_count(); ++unit) {
    if (has[unit] == 0) network.biases[unit] = {};
  }
  return network;
}

TEST_CASE("each masked row has the log Z, gradient and least energy of its own network") {
  Random random(GENERATE(range(0, 12)));
  const Network network = parse(random_network_source(random, 9));
  const std::size_t units = network.unit_count();
  const std::vector<UnitId> input_units = network.inputs();
  Array params(kRows, network.values.size());
  Array inputs(kRows, input_units.size());
  Array mask(kRows, units);
  for (double& value : params.numbers) value = random.uniform(-1, 1);
  for (double& value : inputs.numbers) value = random.chance(0.5) ? 1 : network.off_value();
  for (double& has : mask.numbers) has = random.chance(0.6) ? 1 : 0;

  Array values(kRows, 1);
  Array gradient(kRows, network.values.size());
  Array states(kRows, units);
  layer::Arrays arrays{
      .params = params.matrix, .inputs = inputs.matrix, .mask = mask.matrix, .results = states.matrix};
  layer::make_state_layer(network, {})->run(layer::Task::Likeliest, 1, arrays);
  arrays.results = values.matrix;
  arrays.gradient = gradient.matrix;
  layer::make_value_layer(network, true, {})->run(layer::Task::LogZ, network.temperature, arrays);

  for (std::size_t row = 0; row < kRows; ++row) {
    Network own = without_terms_of_absent_units(network, mask[row]);
    own.values.assign(params[row], params[row + 1]);
    std::vector<double> clamps(units, NAN);
    for (std::size_t input = 0; input < input_units.size(); ++input)
      clamps[input_units[input]] = inputs[row][input];
    for (UnitId unit = 0; unit < units; ++unit)
      clamps[unit] = mask[row][unit] == 0 ? own.off_value() : clamps[unit];
    const Enumeration expected = enumerate(own, clamps);
    CHECK(std::abs(*values[row] - expected.log_z) <= expected.log_z_tolerance());
    for (std::size_t param = 0; param < own.values.size(); ++param)
      CHECK(std::abs(gradient[row][param] - expected.gradient[param]) <= expected.moment_tolerance());
    CHECK(own.energy(states[row]) <= std::ranges::min(expected.energies) + expected.log_z_tolerance());
  }
}

TEST_CASE("a layer refuses arrays that do not fit its network") {
  const auto states = layer::make_state_layer(parse("output a, b; a -- b"), {});
  const auto run = [&](const Array& params, const Array& results) {
    states->run(layer::Task::Likeliest, 1, {.params = params.matrix, .results = results.matrix});
  };
  CHECK_NOTHROW(run({2, 3}, {4, 2}));
  CHECK_THROWS_AS(run({3, 3}, {4, 2}), InputError);
  CHECK_THROWS_AS(run({4, 2}, {4, 2}), InputError);
  CHECK_THROWS_AS(run({4, 3}, {4, 1}), InputError);
  CHECK_THROWS_AS(run({0, 3}, {4, 2}), InputError);
}

}  // namespace
}  // namespace bmc::test
