#include <cmath>
#include <numbers>

#include "compiler/query/infer.hpp"
#include "compiler/query/kept.hpp"
#include "runtime/solve/reference/marginals.hpp"
#include "support/catch.hpp"
#include "support/command.hpp"
#include "support/enumerate.hpp"
#include "support/kaufman.hpp"
#include "support/kernel_check.hpp"
#include "support/variants.hpp"

namespace bmc::test {

TEST_CASE("wide tables agree with enumeration in every variant, with little memory too") {
  for (const codegen::Variant& variant : variants_to_test()) {
    bool sliced = false;
    for (std::uint64_t seed = 0; seed < 9; ++seed) {
      Random random(seed + (1000UL * variant.level));
      const std::string source = seed == 0 ? "input x; output y[5]; hidden h[3]; {x, y, h} -- {y, h}"
                                           : random_network_source(random, 10);
      CAPTURE(variant.name, seed, source);
      const Network network = parse(source);
      const plan::PlanOptions planning{
          .tables_only = seed % 3 == 1,
          .tables = {.tile_lines = seed % 4 < 2 ? 2U : 512U, .widest = seed % 2 == 0 ? 2U : 31U},
          .widest_across_rows = 0};
      codegen::KernelOptions options = codegen::jit_options();
      options.variants = {variant};
      plan::Workload workload = plan::kAnyCall;
      workload.single_row = seed % 3 == 2;
      const codegen::Kernel kernel(network, plan::plan_exactly(network, workload, planning), options);
      for (const lower::Program& program : kernel.programs) {
        sliced = sliced || (program.wide && program.wide->slices > 1);
      }
      const auto engine = codegen::jit_compile(kernel);
      for (const double scale : {0.0, 1.0, 1.0, 30.0, 1e4})
        check_random_call(*engine, network, random, scale);
    }
    CHECK(sliced);
  }
}

TEST_CASE("with no field, wide tables sum half the states") {
  const Network network = parse(
      "input x; output s[4]; hidden h[6]; {s, h[0..3]} -- {s, h[0..3]}; h[3] -- s[0..3]; h[4] -- h[5]; bias "
      "{s, h} = 0 fixed");
  const plan::PlanOptions planning{.tables = {.widest = GENERATE(3U, 31U)}, .widest_across_rows = 0};
  const codegen::Kernel kernel(network, plan::plan_exactly(network, plan::kAnyCall, planning),
                               codegen::jit_options());
  REQUIRE(kernel.programs[0].wide.value().is_half);
  const auto engine = codegen::jit_compile(kernel);
  Random random(1);
  for (const double scale : {1.0, 1.0, 1.0, 30.0, 1e4}) check_random_call(*engine, network, random, scale, 5);
}

TEST_CASE("wide tables of general networks agree with enumeration, in slices too") {
  bool sliced = false;
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const Network network = random_general_network(random, 8, seed % 4 != 3);
    plan::Workload workload = plan::kAnyCall;
    workload.single_row = seed % 3 == 2;
    const plan::PlanOptions planning{
        .tables = {.tile_lines = seed % 4 < 2 ? 2U : 512U, .widest = seed % 3 == 0 ? 31U : 2U},
        .widest_across_rows = 0};
    const codegen::Kernel kernel(network, plan::plan_exactly(network, workload, planning),
                                 codegen::jit_options());
    sliced = sliced || (kernel.programs[0].wide && kernel.programs[0].wide->slices > 1);
    const auto engine = codegen::jit_compile(kernel);
    for (const double scale : {0.0, 1.0, 30.0, 100.0, 200.0, 1e4})
      check_random_call(*engine, network, random, scale, 5);
  }
  CHECK(sliced);
}

TEST_CASE("a state that only the whole network rules out has no chance at all") {
  // With c on, the three would have to differ from each other. So arc consistency does not find it.
  Network network =
      parse(fmt::format("output c, t[3], s[12]; {{c, t}} -- s[0..2]; s[0..{0}] -- s[0..{0}]\n"
                        "for k in 0..2 {{ forbid c:1 -- t:k -- t:k }}",
                        GENERATE(4, 12)));
  const std::vector<double> clamps(network.unit_count(), NAN);

  const std::vector<UnitPair> pairs{{0, 1}, {0, 14}, {0, 15}};
  KeptPlans kept;
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    Random random(seed);
    for (double& value : network.values) value = random.uniform(-1, 1);
    const Inference result = infer(network, clamps, {.kept = &kept}, pairs);
    CHECK(result.marginals[1] == 0);
    CHECK(result.means[0] == -1);
    CHECK_THAT(result.correlations.back(), WithinAbs(-result.means[15], 1e-12));
  }
}

TEST_CASE("Potts rings, hard-core rings and three-spin chains meet their closed forms") {
  const int n = GENERATE(7, 500);
  const double j = 0.7;
  const auto solve = [&](const std::string& body, const char* coding = "bipolar") {
    const Network network =
        parse(fmt::format("units {}; const N = {}; param J = {}; {}", coding, n, j, body));
    return infer(network, std::vector<double>(network.unit_count(), NAN), {});
  };
  // The trace of a transfer matrix's nth power, which has one largest eigenvalue and some equal others.
  const auto trace = [&](double largest, double others, double other) {
    return (n * std::log(largest)) + std::log1p(others * std::pow(other / largest, n));
  };
  const Inference potts =
      solve("output s[N] of 5; for i in 0..N { for k in 0..5 { s[i]:k -- s[(i + 1) % N]:k = J } }");
  CHECK_THAT(potts.log_z, WithinAbs(trace(std::exp(j) + 4, 4, std::exp(j) - 1), 1e-12 * n));
  CHECK_THAT(potts.marginals[3], WithinAbs(0.2, 1e-12));

  const double root = std::sqrt(1 + (4 * std::exp(j)));
  CHECK_THAT(
      solve("output s[N]; bias s = J; for i in 0..N { forbid s[i] -- s[(i + 1) % N] }", "binary").log_z,
      WithinAbs(trace((1 + root) / 2, 1, (1 - root) / 2), 1e-12 * n));

  const Inference chain = solve("output s[N]; for i in 2..N { s[i - 2] -- s[i - 1] -- s[i] = J }");
  CHECK_THAT(chain.log_z, WithinAbs(std::log(4) + ((n - 2) * std::log(2 * std::cosh(j))), 1e-12 * n));
  CHECK_THAT(chain.correlations.at(2), WithinAbs(std::tanh(j), 1e-12));
  CHECK_THAT(chain.gradient[0], WithinAbs((n - 2) * std::tanh(j), 1e-12 * n));
}

TEST_CASE("tables of many blocks agree with the interpreter, whatever the memory") {
  const std::string source =
      GENERATE("output s[26]; for i in 13..26 { s[i] -- s[i - 13..i] }",
               "units binary; output v[12]; hidden h[150]; v -- h", "output s[17]; s -- s");
  Network network = parse(source);
  Random random(1);
  for (double& value : network.values) value = random.uniform(-1, 1);
  network.temperature = GENERATE(1.0, 1e-3);
  const std::vector<double> clamps(network.unit_count(), NAN);
  const Adjacency adjacency(network);
  const Marginals exact = interpret(
      {network, adjacency,
       plan::plan_phases(with_inputs(network, std::vector<bool>(clamps.size())))[0].plan.value(), clamps});

  for (const double memory : {1e9, 3e6, 1.2e6}) {
    CAPTURE(source, network.temperature, memory);
    const Inference result = infer(network, clamps, {.choice = EngineChoice::Exact, .max_memory = memory});
    CHECK_THAT(result.log_z, WithinAbs(exact.log_z, 1e-12 * std::abs(exact.log_z)));
    CHECK_THAT(result.means, near(exact.means, 1e-9));
    CHECK_THAT(result.correlations, near(exact.correlations, 1e-9));
  }
}

TEST_CASE("a weight that overflows only in states that a clamp rules out changes nothing") {
  const Network network = parse("units binary; output s[9]; s -- s = 0.1");
  const auto engine = codegen::jit_compile(
      codegen::Kernel(network, plan::plan_exactly(network, plan::kAnyCall, {.widest_across_rows = 0}),
                      codegen::jit_options()));
  const Workspace workspace(*engine);
  for (std::size_t edge = 0; edge < network.edges.size(); ++edge) {
    CAPTURE(edge);
    std::vector<double> params = network.values;
    params[edge] = 2000;
    std::vector<double> outputs(9, NAN);
    outputs[edge % 2 == 0 ? network.edges[edge].a : network.edges[edge].b] = 0;
    std::vector<double> means(9);
    bmc_call call = default_call(network, workspace);
    call.params = params.data();
    call.outputs = outputs.data();
    call.means = means.data();
    engine->evaluate(Quantity::LogZ, call);
    REQUIRE_THAT(means, near(enumerate(network, outputs).means, 1e-9));
  }
}

TEST_CASE("a torus at the critical temperature agrees with Kaufman's closed form, on any number of threads") {
  const double coupling = std::log(1 + std::numbers::sqrt2) / 2;
  std::vector<std::string> command{
      "infer", source_path("examples/torus.bm"), "-D", "L=8", "--engine", "table", "--json", "--threads",
      "1"};
  const std::string alone = bmc(command).out;
  command.back() = "3";
  CHECK(bmc(command).out == alone);
  const Document result(alone);
  CHECK(result.text("/engine") == "table");
  CHECK_THAT(result.number("/log_z"), WithinAbs(kaufman_log_z(8, 1 / coupling), 1e-10));
  CHECK_THAT(
      result.number("/gradient/J") / coupling,
      WithinAbs((kaufman_log_z(8, 1 / (coupling + 1e-5)) - kaufman_log_z(8, 1 / (coupling - 1e-5))) / 2e-5,
                1e-5));
}

TEST_CASE("a job that cannot fit is refused before it starts") {
  const Outcome outcome = bmc(
      {"infer", source_path("examples/torus.bm"), "-D", "L=16", "--engine", "exact", "--max-memory", "1M"});
  CHECK(outcome.status == 3);
  CHECK_THAT(outcome.err, contains("raise --max-memory"));
}

}  // namespace bmc::test
