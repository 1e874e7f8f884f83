#include <set>

#include "compiler/codegen/compile.hpp"
#include "support/catch.hpp"
#include "support/kernel_check.hpp"
#include "support/variants.hpp"

namespace bmc::test {
namespace {

void check_kernel(const codegen::Kernel& kernel, Random& random) {
  CAPTURE(kernel.options.variants[0].name);
  const std::unique_ptr<Engine> engine = codegen::jit_compile(kernel);
  // The middle scales straddle the guard of the plain domain.
  for (const double scale : {0.0, 0.5, 1.0, 3.0, 10.0, 20.0, 40.0, 100.0, 1e4})
    check_random_call(*engine, kernel.network, random, scale);
}

}  // namespace

TEST_CASE("every variant agrees with enumeration on random networks") {
  for (const codegen::Variant& variant : variants_to_test()) {
    std::set<lower::Opcode> opcodes;
    for (std::uint64_t seed = 0; seed < 30; ++seed) {
      Random random(seed + (1000UL * variant.level));
      const std::string source = random_network_source(random, 9);
      CAPTURE(seed, source);
      const Network network = parse(source);
      const codegen::Kernel kernel(
          network, plan::plan_exactly(network, plan::kAnyCall, {.tables_only = seed % 10 == 9}),
          {.variants = {variant}, .library = false});
      check_kernel(kernel, random);
      for (const lower::Run& run : kernel.programs[0].operations.runs) opcodes.insert(run.shape.opcode);
    }
    for (const lower::Opcode needed :
         {lower::Opcode::Star, lower::Opcode::Pairwise, lower::Opcode::TableAbsorb, lower::Opcode::Clamp}) {
      CHECK(opcodes.contains(needed));
    }
  }
}

TEST_CASE("kernels of general networks agree with enumeration") {
  const std::vector<codegen::Variant> variants = variants_to_test();
  std::set<lower::Opcode> opcodes;
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const Network network = random_general_network(random, 7);
    plan::Workload workload = plan::kAnyCall;
    workload.single_row = seed % 5 == 0;
    const codegen::Kernel kernel(network,
                                 plan::plan_exactly(network, workload, {.tables_only = seed % 10 == 9}),
                                 {.variants = {variants[seed % variants.size()]}, .library = false});
    check_kernel(kernel, random);
    for (const lower::Run& run : kernel.programs[0].operations.runs) opcodes.insert(run.shape.opcode);
  }
  for (const lower::Opcode needed : {lower::Opcode::Pairwise, lower::Opcode::Contract, lower::Opcode::Exclude,
                                     lower::Opcode::Product, lower::Opcode::Moment})
    CHECK(opcodes.contains(needed));
}

TEST_CASE("every variant agrees with enumeration on the awkward graphs") {
  const std::string name = GENERATE("cube", "greedy_trap", "k4_three_biases", "wagner", "islands");
  CAPTURE(name);
  const Network network = load_case(name);
  Random random(1);
  for (const codegen::Variant& variant : variants_to_test()) {
    check_kernel(
        codegen::Kernel(network, plan::plan_exactly(network), {.variants = {variant}, .library = false}),
        random);
  }
}

TEST_CASE("whole tables of terms, shared or not, agree with enumeration") {
  const std::string source = GENERATE(
      "input real x[2]; output s[4] of 3; param move[3][3]; x -- s; forbid s[0]:1 -- s[1]:2\n"
      "for i in 1..4 { for j in 0..3 { for k in 0..3 { s[i - 1]:j -- s[i]:k = move[j][k] } } }",
      "objective joint; input a of 4; output b of 5, c; hidden h of 3; a -- b; a -- b -- c:1; b -- h; c -- h",
      "input real x[70]; input k of 9; output y[3]; hidden h; x -- k -- y[0]:1; k -- y; y -- h; x[0] -- y -- "
      "h");
  CAPTURE(source);
  const Network network = parse(source);
  Random random(3);
  check_kernel(codegen::Kernel(network, plan::plan_exactly(network), codegen::jit_options()), random);
}

TEST_CASE("many inputs, several tiles and wide tables agree with enumeration") {
  const std::string source = GENERATE(
      "input real x[70]; input b[7]; output y[3]; hidden h[2]; {x, b} -- {y, h}; y -- h; b -- x[0..5]",
      "units binary; output y[6]; hidden h[5]; {y, h} -- {y, h}");
  CAPTURE(source);
  const Network network = parse(source);
  Random random(2);
  check_kernel(codegen::Kernel(network, plan::plan_exactly(network), codegen::jit_options()), random);
}

}  // namespace bmc::test
