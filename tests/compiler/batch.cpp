#include "compiler/query/batch.hpp"

#include "support/catch.hpp"
#include "support/networks.hpp"

namespace bmc::test {

TEST_CASE("a batch that is split among threads gives what one call gives") {
  const Network network = parse(GENERATE("input real x[3]; output y[9]; hidden h[3]; {x, h} -- y; x -- h",
                                         "objective joint; input x[3]; output y[9]; hidden h; {x, y} -- h"));
  const EngineOptions options;
  const BatchKernel batch(network, options);
  const BuiltEngine whole = build_engine(network, plan::kAnyCall, options);
  const Workspace workspace(*whole.engine);

  constexpr std::size_t kRows = 15000;
  Random random(1);
  const auto drawn = [&](std::size_t count, const auto& draw) {
    std::vector<double> numbers(count);
    std::ranges::generate(numbers, draw);
    return numbers;
  };
  const auto state = [&] { return random.chance(0.5) ? 1.0 : -1.0; };
  const std::vector<double> params =
      drawn(kRows * network.values.size(), [&] { return random.uniform(-1, 1); });
  const std::vector<double> inputs = drawn(kRows * 3, state);
  const std::vector<double> outputs = drawn(kRows * 9, state);
  std::vector<double> weights = drawn(kRows, [&] { return random.uniform(); });
  std::fill_n(weights.begin(), 8000, 0);  // whole chunks of them

  for (const Quantity quantity : {Quantity::LogZ, Quantity::Loss}) {
    for (const std::size_t stride : {std::size_t{0}, network.values.size()}) {
      std::array<std::vector<double>, 2> results;
      for (std::vector<double>& result : results) {
        result.resize(1 + (4 * kRows) + params.size());
        const bmc_call call{.size = sizeof(bmc_call),
                            .params = params.data(),
                            .param_stride = stride,
                            .temperature = 1.5,
                            .rows = kRows,
                            .inputs = inputs.data(),
                            .outputs = outputs.data(),
                            .row_weights = weights.data(),
                            .workspace = workspace.get(),
                            .values = &result[1],
                            .total = result.data(),
                            .gradient = &result[1 + (4 * kRows)],
                            .input_gradient = &result[1 + kRows]};
        &result == results.data() ? batch.evaluate(quantity, call) : whole.engine->evaluate(quantity, call);
      }
      double worst = 0;
      for (std::size_t index = 0; index < results[0].size(); ++index)
        worst = std::max(worst,
                         std::abs(results[0][index] - results[1][index]) / (1 + std::abs(results[1][index])));
      CHECK(worst < 1e-11);
    }
  }
}

}  // namespace bmc::test
