#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "compiler/codegen/compile.hpp"
#include "support/catch.hpp"
#include "support/kernel_check.hpp"
#include "support/variants.hpp"

namespace bmc::test {

TEST_CASE("input layers agree with enumeration in every variant") {
  const auto [source, layers] = GENERATE(table<std::string, std::size_t>({
      {"input real x[13]; output y[5]; x -- y; y -- y", 1},
      {"units binary; input b[67]; output y; b -- y", 1},
      {"output y[3]; input real x[23]; hidden h[3]; x -- {y, h}; y -- h", 1},
      {"input real x[150]; input b[35]; output y[2]; hidden h[2]; x -- y; b -- h; y -- h; b[0] -- x[0]", 2},
      {"param w; input real x[30]; input real z; output y[3]; x -- y; z -- y = 2 * w; y -- y = w", 1},
  }));
  CAPTURE(source);
  const Network network = parse(source);
  Random random(3);
  for (const codegen::Variant& variant : variants_to_test()) {
    CAPTURE(variant.name);
    const codegen::Kernel kernel(network, plan::plan_exactly(network),
                                 {.variants = {variant}, .library = false});
    REQUIRE(kernel.terms.layers.size() == layers);
    const auto engine = codegen::jit_compile(kernel);
    for (const double scale : {0.1, 0.5, 1.0, 100.0}) check_random_call(*engine, network, random, scale);
    check_random_call(*engine, network, random, 0.3, 300);
  }
}

TEST_CASE("input layers serve wide tables and their slices") {
  const Network network = parse("input real x[11]; output y[4]; hidden h[3]; x -- {y, h}; {y, h} -- {y, h}");
  const plan::PlanOptions planning{.tables = {.widest = 4}, .widest_across_rows = 0};
  const codegen::Kernel kernel(network, plan::plan_exactly(network, plan::kAnyCall, planning),
                               codegen::jit_options());
  REQUIRE(kernel.programs[0].wide.value().slices > 1);
  const auto engine = codegen::jit_compile(kernel);
  Random random(4);
  for (const double scale : {0.3, 0.3, 1.0, 1.0, 30.0}) check_random_call(*engine, network, random, scale);
}

// With no edge among the outputs, log Z is a sum of log(2 cosh field).
TEST_CASE("layers of every width match the closed form") {
  const std::size_t units = GENERATE(12, 13, 16, 17, 22, 27, 33, 100);
  const std::size_t inputs = units % 2 == 0 ? 6 : 133;
  constexpr std::size_t kRows = 141;
  const Network network = parse(fmt::format("input real x[{}]; output y[{}]; x -- y", inputs, units));
  Random random(units);
  std::vector<double> params(network.values.size());
  std::vector<double> x(kRows * inputs);
  for (std::vector<double>* numbers : {&params, &x}) {
    for (double& number : *numbers) number = random.uniform(-0.5, 0.5);
  }
  std::vector<double> expected(1 + params.size() + x.size());  // the total, and then both gradients
  for (std::size_t cell = 0; cell < kRows * units; ++cell) {
    const std::size_t first = cell / units * inputs;
    const std::size_t unit = cell % units;
    double field = params[(inputs * units) + unit];
    for (std::size_t input = 0; input < inputs; ++input)
      field += x[first + input] * params[(input * units) + unit];
    expected[0] += std::log(2 * std::cosh(field));
    expected[1 + (inputs * units) + unit] += std::tanh(field);
    for (std::size_t input = 0; input < inputs; ++input) {
      expected[1 + (input * units) + unit] += x[first + input] * std::tanh(field);
      expected[1 + params.size() + first + input] += params[(input * units) + unit] * std::tanh(field);
    }
  }
  const auto engine =
      codegen::jit_compile(codegen::Kernel(network, plan::plan_exactly(network, {}), codegen::jit_options()));
  std::vector<char> workspace(engine->workspace_size());
  std::vector<double> actual(expected.size(), NAN);
  engine->evaluate(Quantity::LogZ, {.size = sizeof(bmc_call),
                                    .params = params.data(),
                                    .temperature = 1,
                                    .rows = kRows,
                                    .inputs = x.data(),
                                    .workspace = workspace.data(),
                                    .total = actual.data(),
                                    .gradient = &actual[1],
                                    .input_gradient = &actual[1 + params.size()]});
  CHECK(std::ranges::equal(actual, expected, [](double a, double b) { return std::abs(a - b) < 1e-9; }));
}

TEST_CASE("a bad number in an input layer gets its own error") {
  const bool real = GENERATE(true, false);
  const Network network = parse(fmt::format("input {} x[21]; output y[4]; x -- y", real ? "real" : ""));
  const auto engine =
      codegen::jit_compile(codegen::Kernel(network, plan::plan_exactly(network), codegen::jit_options()));
  std::vector<char> workspace(engine->workspace_size());
  const auto code = [&](double input, double param) {
    std::vector<double> inputs(3UL * 21, 1);
    std::vector<double> params(network.values.size());
    inputs.back() = input;
    params[83] = param;
    double total = 0;
    return engine->try_evaluate(Quantity::LogZ, {.size = sizeof(bmc_call),
                                                 .params = params.data(),
                                                 .temperature = 1,
                                                 .rows = 3,
                                                 .inputs = inputs.data(),
                                                 .workspace = workspace.data(),
                                                 .total = &total});
  };
  CHECK(code(-1, 1e299) == BMC_OK);
  CHECK(code(NAN, 0) == BMC_ERROR_INPUTS);
  CHECK(code(INFINITY, 1) == BMC_ERROR_INPUTS);
  CHECK(code(0.5, 1) == (real ? BMC_OK : BMC_ERROR_INPUTS));
  CHECK(code(1, NAN) == BMC_ERROR_PARAMS);
  CHECK(code(1, 1e301) == BMC_ERROR_RANGE);
}

}  // namespace bmc::test
