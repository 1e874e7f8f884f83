// Kernels under the floating-point settings that a calling program may have.
#if defined(__x86_64__)
#include <xmmintrin.h>

#include <cmath>
#include <thread>

#include "compiler/query/batch.hpp"
#include "diagnosis.h"
#include "runtime/support/files.hpp"
#include "support/catch.hpp"
#include "support/command.hpp"
#include "support/networks.hpp"

namespace bmc::test {
namespace {

constexpr unsigned kDefault = _MM_MASK_MASK;
constexpr unsigned kEveryTrap = 0;
constexpr unsigned kDenormalsAreZero = 0x40;

// `evaluate` fills in a total and a gradient. Both must be the same to the bit under every setting.
void check_every_setting(std::size_t param_count, const std::function<void(double*, double*)>& evaluate) {
  std::vector<double> expected(1 + param_count, NAN);
  evaluate(expected.data(), &expected[1]);
  CHECK(std::isfinite(expected[0]));
  for (const unsigned setting :
       {kDefault, kEveryTrap, kDefault | _MM_ROUND_DOWN, kDefault | _MM_ROUND_UP,
        kDefault | _MM_ROUND_TOWARD_ZERO, kDefault | _MM_FLUSH_ZERO_ON | kDenormalsAreZero}) {
    std::vector<double> found(expected.size());
    unsigned after = 0;
    // A new thread first meets the thread pool under that setting.
    std::jthread([&] {
      _mm_setcsr(setting);
      evaluate(found.data(), &found[1]);
      after = _mm_getcsr();
      _mm_setcsr(kDefault);
    }).join();
    CAPTURE(setting);
    CHECK(after == setting);
    CHECK(found == expected);
  }
}

}  // namespace

TEST_CASE("a linked kernel ignores its caller's floating-point settings, and restores them") {
  const double scale = GENERATE(1e-310, 0.7, 40.0, 400.0);
  Random random(1);
  std::vector<double> params(DIAGNOSIS_PARAM_COUNT);
  for (double& value : params) value = random.uniform(-scale, scale);
  std::vector<char> workspace(diagnosis_workspace_size());
  const std::array<double, 4> inputs{1, -1, 1, 1};
  const std::array<double, 3> outputs{1, NAN, -1};
  check_every_setting(params.size(), [&](double* total, double* gradient) {
    bmc_call call = diagnosis_defaults();
    call.params = params.data();
    call.inputs = inputs.data();
    call.outputs = outputs.data();
    call.workspace = workspace.data();
    call.total = total;
    call.gradient = gradient;
    if (diagnosis_loss(&call) != BMC_OK) *total = NAN;
  });
}

TEST_CASE("so do kernels that split their rows, share wide tables among threads, or sample") {
  const auto [size, rows, choice] =
      GENERATE(table<int, std::size_t, EngineChoice>({{4, 1, EngineChoice::Auto},
                                                      {6, 20000, EngineChoice::Auto},
                                                      {18, 1, EngineChoice::Auto},
                                                      {6, 1, EngineChoice::Gibbs}}));
  CAPTURE(size, rows);
  const Network network = parse(fmt::format("input real x; output s[{}]; s -- s = 0.03; x -- s = 0.1", size));
  const BatchKernel kernel(network, {.choice = choice});
  Random random(1);
  std::vector<double> inputs(rows);
  for (double& input : inputs) input = random.uniform();
  check_every_setting(network.values.size(), [&](double* total, double* gradient) {
    kernel.evaluate(Quantity::LogZ, {.size = sizeof(bmc_call),
                                     .params = network.values.data(),
                                     .temperature = 0.9,
                                     .rows = inputs.size(),
                                     .inputs = inputs.data(),
                                     .total = total,
                                     .gradient = gradient});
  });
}

TEST_CASE("so does a sampled network's library, with the C library's settings") {
  const Scratch scratch;
  write_file("wide.bm", "output s[50]; s -- s = 0.01");
  const std::string note = bmc({"compile", "wide.bm"}).err;
  write_file("main.c", R"(#define _GNU_SOURCE
    #include <fenv.h>
    #include <stdlib.h>
    #include <string.h>
    #include "wide.h"
    int main(void) {
      static double on[50], found[2][WIDE_PARAM_COUNT + 1];
      bmc_call call = wide_defaults();
      call.workspace = malloc(wide_workspace_size()); call.samples = 2048; call.outputs = on;
      for (int i = 0; i < 50; ++i) on[i] = 1;
      fesetround(FE_DOWNWARD); feenableexcept(FE_ALL_EXCEPT);
      call.total = found[0]; call.gradient = found[0] + 1;
      if (wide_loss(&call)) return 1;
      if (fegetround() != FE_DOWNWARD || fegetexcept() != FE_ALL_EXCEPT || fetestexcept(FE_ALL_EXCEPT)) return 2;
      fesetenv(FE_DFL_ENV);
      call.total = found[1]; call.gradient = found[1] + 1;
      return wide_loss(&call) || memcmp(found[0], found[1], sizeof found[0]) ? 3 : 0;
    })");
  const std::size_t flags = note.find(" -L");
  const Outcome outcome =
      shell(BMC_C_COMPILER " " BMC_C_FLAGS " main.c libwide.a -lm" +
            note.substr(flags, note.size() - 1 - flags) + " && ASAN_OPTIONS=detect_leaks=0 ./a.out");
  CAPTURE(outcome.out);
  CHECK(outcome.status == 0);
}

}  // namespace bmc::test
#endif
