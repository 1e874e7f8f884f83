// The C ABI, through the libraries that the build compiled from examples/.
#include <cmath>
#include <thread>

#include "compiler/codegen/abi/header.hpp"
#include "compiler/codegen/compile.hpp"
#include "diagnosis.h"
#include "glass.h"
#include "runtime/support/files.hpp"
#include "support/catch.hpp"
#include "support/kernel_check.hpp"

namespace bmc::test {
namespace {

class Linked final : public Engine {
 public:
  [[nodiscard]] std::size_t workspace_size() const override { return diagnosis_workspace_size(); }
  [[nodiscard]] int try_evaluate(Quantity quantity, const bmc_call& call) const override {
    return quantity == Quantity::LogZ ? diagnosis_log_z(&call) : diagnosis_loss(&call);
  }
};

Network diagnosis() {
  return parse(read_file(source_path("examples/diagnosis.bm")));
}

}  // namespace

TEST_CASE("a linked library agrees with enumeration") {
  Random random(1);
  for (const double scale : {1.0, 2.0, 1000.0}) check_random_call(Linked(), diagnosis(), random, scale);
}

TEST_CASE("a library describes its network") {
  const Network network = diagnosis();
  CHECK(std::array{diagnosis_param_count(), diagnosis_unit_count(), diagnosis_edge_count(),
                   diagnosis_input_count(),
                   diagnosis_output_count()} == std::array<std::size_t, 5>{45, 13, 36, 4, 3});
  CHECK(std::array{DIAGNOSIS_PARAM_COUNT, DIAGNOSIS_UNIT_COUNT, DIAGNOSIS_EDGE_COUNT, DIAGNOSIS_INPUT_COUNT,
                   DIAGNOSIS_OUTPUT_COUNT} == std::array{45, 13, 36, 4, 3});
  for (std::size_t index = 0; index < network.values.size(); ++index) {
    CHECK(diagnosis_param_name(index) == network.parameter_name(index));
    CHECK(diagnosis_param_index(diagnosis_param_name(index)) == static_cast<std::ptrdiff_t>(index));
  }
  CHECK(diagnosis_unit_name(8) == std::string("h[0][1]"));
  CHECK(diagnosis_edge_name(0) == std::string("asia--h[0][0]"));
  CHECK(diagnosis_param_name(45) == nullptr);
  CHECK(diagnosis_unit_name(SIZE_MAX) == nullptr);
  CHECK(diagnosis_param_index("nothing") == -1);
  CHECK(diagnosis_param_index(nullptr) == -1);
  CHECK(DIAGNOSIS_STRUCTURE_HASH == codegen::structure_hash(network));
}

TEST_CASE("the structure hash follows the structure and the fixed values only") {
  const auto hash = [](const std::string& text) {
    return codegen::structure_hash(parse("output a, b, c\n" + text));
  };
  CHECK(hash("a -- b") == hash("a -- b = 2; bias c = 1"));
  CHECK(hash("a -- b") != hash("a -- c"));
  CHECK(hash("a -- b = 1") != hash("a -- b = 1 fixed"));
  CHECK(hash("a -- b = 2 fixed") != hash("a -- b = 1 fixed"));
}

TEST_CASE("a bad call gets a named code") {
  std::vector<char> workspace(diagnosis_workspace_size());
  std::vector<double> params(DIAGNOSIS_PARAM_COUNT, 0.1);
  std::array<double, 4> inputs{1, -1, 1, 1};
  std::array<double, 3> outputs{1, NAN, -1};
  double weight = 1;
  bmc_call call = diagnosis_defaults();
  call.params = params.data();
  call.inputs = inputs.data();
  call.outputs = outputs.data();
  call.row_weights = &weight;
  call.workspace = workspace.data();
  const auto code_with = [&](auto& field, auto value) {
    const auto good = std::exchange(field, value);
    const int code = diagnosis_loss(&call);
    field = good;
    return code;
  };
  CHECK(diagnosis_loss(&call) == BMC_OK);
  CHECK(diagnosis_loss(nullptr) == BMC_ERROR_CALL);
  CHECK(code_with(call.size, 0) == BMC_ERROR_CALL);
  CHECK(code_with(call.workspace, nullptr) == BMC_ERROR_WORKSPACE);
  CHECK(code_with(call.params, nullptr) == BMC_ERROR_PARAMS);
  CHECK(code_with(call.param_stride, 44) == BMC_ERROR_PARAMS);
  CHECK(code_with(params[44], NAN) == BMC_ERROR_PARAMS);
  CHECK(code_with(params[3], INFINITY) == BMC_ERROR_PARAMS);
  CHECK(code_with(params[3], 2e300) == BMC_ERROR_RANGE);
  CHECK(code_with(call.temperature, 1e-310) == BMC_ERROR_RANGE);
  for (const double bad : {0.0, -1.0, double{NAN}, double{INFINITY}}) {
    CHECK(code_with(call.temperature, bad) == BMC_ERROR_TEMPERATURE);
    CHECK(code_with(weight, bad) == BMC_ERROR_ROW_WEIGHTS);
  }
  CHECK(code_with(call.inputs, nullptr) == BMC_ERROR_INPUTS);
  CHECK(code_with(inputs[3], 0) == BMC_ERROR_INPUTS);
  CHECK(code_with(inputs[0], NAN) == BMC_ERROR_INPUTS);
  CHECK(code_with(outputs[2], 0.5) == BMC_ERROR_OUTPUTS);
  CHECK(code_with(call.rows, 0) == BMC_ERROR_ROW_WEIGHTS);
}

TEST_CASE("fields beyond a call's size are not touched, and no rows give a total of 0") {
  std::vector<char> workspace(glass_workspace_size());
  double value = 0;
  double total = 7;
  bmc_call call = glass_defaults();
  call.workspace = workspace.data();
  call.values = &value;
  call.total = &total;
  call.size = offsetof(bmc_call, total);
  CHECK(glass_log_z(&call) == BMC_OK);
  CHECK_THAT(value, WithinAbs(GLASS_UNIT_COUNT * std::log(2), 1e-10));
  CHECK(total == 7);
  call.size = sizeof call;
  call.rows = 0;
  CHECK(glass_log_z(&call) == BMC_OK);
  CHECK(total == 0);
}

TEST_CASE("the size limit counts real inputs exactly") {
  const Network network = parse("input real x, y; output a; x -- a = 1e-200; y -- a = 1e200");
  const auto engine =
      codegen::jit_compile(codegen::Kernel(network, plan::plan_exactly(network), codegen::jit_options()));
  const Workspace workspace(*engine);
  std::array inputs{1e200, 1e-200};
  double log_z = 0;
  bmc_call call = default_call(network, workspace);
  call.inputs = inputs.data();
  call.values = &log_z;
  CHECK(engine->try_evaluate(Quantity::LogZ, call) == BMC_OK);
  CHECK_THAT(log_z, WithinAbs(std::log(2 * std::cosh(2)), 1e-12));
  inputs[1] = 1e101;
  CHECK(engine->try_evaluate(Quantity::LogZ, call) == BMC_ERROR_RANGE);
}

TEST_CASE("threads may call one kernel at once") {
  const auto run = [](double bond, double& log_z) {
    std::vector<char> workspace(glass_workspace_size());
    const std::vector<double> params(GLASS_PARAM_COUNT, bond);
    bmc_call call = glass_defaults();
    call.params = params.data();
    call.rows = 2000;
    call.workspace = workspace.data();
    call.total = &log_z;
    glass_log_z(&call);
  };
  std::array<double, 2> alone{};
  std::array<double, 2> together{};
  run(0.5, alone[0]);
  run(500, alone[1]);
  {
    const std::jthread other([&] { run(0.5, together[0]); });
    run(500, together[1]);
  }
  CHECK(alone[0] > 0);
  CHECK(together == alone);
}

}  // namespace bmc::test
