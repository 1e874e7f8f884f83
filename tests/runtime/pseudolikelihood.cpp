#include "runtime/learn/pseudo/pseudolikelihood.hpp"

#include <cmath>

#include "runtime/learn/features.hpp"
#include "runtime/learn/persistent/activity.hpp"
#include "runtime/support/error.hpp"
#include "support/catch.hpp"
#include "support/networks.hpp"

namespace bmc::test {
namespace {

// Straight from H.
double pseudo_loss(Network network, const Dataset& data, const std::vector<double>& params) {
  network.set_values(params);
  double loss = 0;
  double total = 0;
  for (std::size_t row = 0; row < data.size(); total += data.weights[row++]) {
    const std::vector<double> seen = clamps_of_row(network, data, row, true);
    for (const UnitId unit :
         network.objective == Objective::Joint ? network.visible_units() : network.outputs()) {
      std::vector<double> state = seen;
      double odds = 0;
      for (std::uint32_t other = 0; other < network.state_counts[unit]; ++other) {
        state[unit] = network.value_of(unit, other);
        if (network.violated(state.data()) == nullptr)
          odds +=
              std::exp((network.energy(seen.data()) - network.energy(state.data())) / network.temperature);
      }
      loss += data.weights[row] * std::log(odds);
    }
  }
  return loss / total;
}

Dataset allowed_rows(Random& random, const Network& network, int tries) {
  DatasetBuilder builder(network);
  for (std::vector<double> state(network.unit_count()); tries > 0; --tries) {
    std::vector<double> cells;
    for (const UnitId unit : network.visible_units())
      cells.push_back(state[unit] = random_value(random, network, unit));
    if (network.violated(state.data()) == nullptr) builder.add_row(cells);
  }
  return std::move(builder).finish();
}

}  // namespace

TEST_CASE("the pseudolikelihood and its gradient follow from the energy") {
  int tried = 0;
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    Network network =
        seed % 2 == 0 ? random_general_network(random, 7) : parse(random_network_source(random, 8));
    std::ranges::replace(network.roles, Role::Hidden, Role::Output);
    const Dataset data = allowed_rows(random, network, 80);
    if (data.size() == 0) continue;
    ++tried;
    const Sum sum =
        learn::Pseudolikelihood(network, data, data.weights, {}, {}, 0).loss(network.values.data(), true);
    CHECK(sum.total == Approx(pseudo_loss(network, data, network.values)).epsilon(1e-11).margin(1e-12));
    std::vector<double> up = network.values;
    std::vector<double> down = network.values;
    double along = 0;
    for (std::size_t index = 0; index < up.size(); ++index) {
      const double step = random.uniform(-1e-5, 1e-5);
      up[index] += step;
      down[index] -= step;
      along += 2 * step * sum.gradient[index];
    }
    CHECK(along == Approx(pseudo_loss(network, data, up) - pseudo_loss(network, data, down)).margin(1e-11));
  }
  CHECK(tried > 50);
}

TEST_CASE("an edge is worth the loss without it, once the biases have taken up its mean") {
  const Network network = parse("units binary; output a, b, c; a -- b = 1.5; b -- c = -0.7; a -- c = 0.2");
  Random random(0);
  const Dataset data = allowed_rows(random, network, 50);
  const learn::Pseudolikelihood loss(network, data, data.weights, {}, {}, 0);
  const std::vector<learn::Column> columns = learn::describe_columns(loss);
  const std::vector<std::uint32_t> groups = learn::penalty_groups(network);
  const std::vector<double> worths = loss.worths(network.values, groups, columns);
  for (const auto& [a, b, weight] : network.edges) {
    std::vector<double> params = network.values;
    params[network.biases[a].parameter] += params[weight.parameter] * columns[b].mean;
    params[network.biases[b].parameter] += params[weight.parameter] * columns[a].mean;
    params[weight.parameter] = 0;
    CHECK(worths[groups[weight.parameter]] ==
          Approx(pseudo_loss(network, data, params) - pseudo_loss(network, data, network.values))
              .margin(1e-12));
  }
}

TEST_CASE("the pseudolikelihood refuses a forbidden row") {
  const Network network = parse("format 2; output a, b; forbid a:1 -- b:1");
  DatasetBuilder builder(network);
  builder.add_row(std::vector<double>{1, 1});
  const Dataset data = std::move(builder).finish();
  CHECK_THROWS_AS(learn::Pseudolikelihood(network, data, data.weights, {}, {}, 0), ForbiddenError);
}

TEST_CASE("the chances of changing give the distribution of the number of active units") {
  constexpr std::size_t kUnits = 12;
  const auto chance_beside = [](double others) { return 1 / (1 + std::exp(3 - (0.5 * others))); };
  learn::Activity activity(kUnits, 2);
  std::vector<double> weights{1};
  for (std::size_t count = 0; count <= kUnits; ++count) {
    const auto active = static_cast<double>(count);
    activity.add(count, (kUnits - active) * chance_beside(active), active * (1 - chance_beside(active - 1)));
    weights.push_back(weights.back() * (kUnits - active) / (active + 1) * std::exp((0.5 * active) - 3));
  }
  const std::vector<double> chances = activity.chances({});
  for (std::size_t count = 0; count <= kUnits; ++count)
    CHECK(chances[count] / chances[0] == Approx(weights[count]));
  CHECK(activity.mean_square(activity.tilt_to(3)) == Approx(3).epsilon(0.01));
}

}  // namespace bmc::test
