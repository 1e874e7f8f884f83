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
  const auto lacks = [&](const Product& product) {
    return std::ranges::any_of(product, [&](Literal literal) { return has[literal.unit] == 0; });
  };
  std::erase_if(network.terms, [&](const Term& term) { return lacks(term.literals); });
  std::erase_if(network.forbidden, lacks);
  for (UnitId unit = 0; unit < network.unit_count(); ++unit) {
    if (has[unit] == 0) network.biases[unit] = {};
  }
  return network;
}

TEST_CASE("each masked row has the log Z, gradient, loss and states of its own network") {
  const int seed = GENERATE(range(0, 24));
  CAPTURE(seed);
  Random random(seed);
  const Network network =
      seed < 10 ? parse(random_network_source(random, 9)) : random_general_network(random, 7);
  const std::size_t units = network.unit_count();
  const std::vector<UnitId> input_units = network.inputs();
  const std::vector<UnitId> output_units = network.outputs();
  Array params(kRows, network.values.size());
  Array inputs(kRows, input_units.size());
  Array outputs(kRows, output_units.size());
  Array mask(kRows, units);
  Array seeds(kRows, 2);
  for (double& value : params.numbers) value = random.uniform(-1, 1);
  for (double& has : mask.numbers) has = random.chance(0.7) ? 1 : 0;
  for (std::size_t row = 0; row < kRows; ++row) {
    seeds[row][1] = static_cast<double>(row);
    std::ranges::transform(input_units, inputs[row],
                           [&](UnitId unit) { return random_value(random, network, unit); });
    std::ranges::transform(output_units, outputs[row], [&](UnitId unit) {
      return random.chance(0.3) ? NAN : random_value(random, network, unit);
    });
  }

  Array values(kRows, 1);
  Array losses(kRows, 1);
  Array gradient(kRows, network.values.size());
  Array states(kRows, units);
  Array draws(kRows, units);
  const auto run = [&](const layer::Layer& layer, layer::Task task, layer::Arrays arrays) {
    arrays.params = params.matrix;
    arrays.inputs = inputs.matrix;
    arrays.mask = mask.matrix;
    layer.run(task, network.temperature, arrays);
  };
  const auto state_layer = layer::make_state_layer(network, {});
  const auto value_layer = layer::make_value_layer(network, true, {});
  run(*state_layer, layer::Task::Likeliest, {.results = states.matrix});
  run(*state_layer, layer::Task::Draw, {.seeds = seeds.matrix, .results = draws.matrix});
  run(*value_layer, layer::Task::LogZ, {.results = values.matrix, .gradient = gradient.matrix});
  run(*value_layer, layer::Task::Loss, {.outputs = outputs.matrix, .results = losses.matrix});

  for (std::size_t row = 0; row < kRows; ++row) {
    CAPTURE(row);
    Network own = without_terms_of_absent_units(network, mask[row]);
    own.values.assign(params[row], params[row + 1]);
    std::vector<double> clamps(units, NAN);
    const auto clamp = [&](const std::vector<UnitId>& some, const double* cells) {
      for (const UnitId unit : some) clamps[unit] = *cells++;
      for (UnitId unit = 0; unit < units; ++unit)
        clamps[unit] = mask[row][unit] == 0 ? own.value_of(unit, 0) : clamps[unit];
      return enumerate(own, clamps);
    };
    const double joint_log_z = own.objective == Objective::Joint ? clamp({}, nullptr).log_z : NAN;
    const Enumeration expected = clamp(input_units, inputs[row]);
    if (!std::isfinite(expected.log_z)) {
      CHECK((std::isnan(*values[row]) && std::isnan(*losses[row]) && std::isnan(*states[row]) &&
             std::isnan(*draws[row])));
      continue;
    }
    CHECK(std::abs(*values[row] - expected.log_z) <= expected.log_z_tolerance());
    for (std::size_t param = 0; param < own.values.size(); ++param)
      CHECK(std::abs(gradient[row][param] - expected.gradient[param]) <= expected.moment_tolerance());
    CHECK(own.energy(states[row]) <= std::ranges::min(expected.energies) + expected.log_z_tolerance());
    for (const double* state : {states[row], draws[row]}) {
      CHECK(own.violated(state) == nullptr);
      for (UnitId unit = 0; unit < units; ++unit)
        CHECK((std::isnan(clamps[unit]) ? own.can_take(unit, state[unit])
                                        : state[unit] == clamps[unit] || mask[row][unit] == 0));
    }
    const double loss =
        (std::isnan(joint_log_z) ? expected.log_z : joint_log_z) - clamp(output_units, outputs[row]).log_z;
    CHECK((std::isfinite(loss) ? std::abs(*losses[row] - loss) <= 2 * expected.log_z_tolerance()
                               : std::isnan(*losses[row])));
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
