#include <cmath>
#include <iterator>
#include <sstream>

#include "runtime/support/files.hpp"
#include "support/catch.hpp"
#include "support/command.hpp"
#include "support/networks.hpp"

namespace bmc::test {

TEST_CASE("two kernels link into a strict C program with libc alone, and names stay text") {
  const Scratch scratch;
  write_file("first.bm", R"(temperature 2; input "*/ #error ?)"
                         R"(?/"; output "é\\\"%s"; "*/ #error ?)"
                         R"(?/" -- "é\\\"%s" = 1)");
  write_file("second.bm", "output s[3]");
  REQUIRE(bmc({"compile", "first.bm", "-o", "out/deep", "--shared"}).status == 0);
  REQUIRE(bmc({"compile", "second.bm", "--cpu", "native"}).status == 0);
  write_file("main.c", R"(#include <stdio.h>
    #include <stdlib.h>
    #include "out/deep/first.h"
    #include "second.h"
    int main(void) {
      double input = 1, a, b;
      bmc_call one = first_defaults(), two = second_defaults();
      one.inputs = &input; one.values = &a; one.workspace = malloc(first_workspace_size());
      two.values = &b; two.workspace = malloc(second_workspace_size());
      if (first_log_z(&one) || second_log_z(&two)) return 1;
      return printf("%s %.9f %.9f", first_unit_name(1), a, b) < 0;
    }
)");
  const std::string library = GENERATE("out/deep/libfirst.a", "-Lout/deep -lfirst -Wl,-rpath,out/deep");
  const Outcome outcome =
      shell(BMC_C_COMPILER " -std=c99 -pedantic -Wall -Wextra -Werror -Wl,--fatal-warnings main.c " +
            library + " libsecond.a && ./a.out");
  CHECK(outcome.out == fmt::format(R"(é\"%s {:.9f} {:.9f})", std::log(2 * std::cosh(0.5)), 3 * std::log(2)));
}

TEST_CASE("a sampled network's library gives seeded estimates with errors, and its exact phase none") {
  const Scratch scratch;
  write_file("wide.bm", "output s[50]; s -- s = 0.01");
  const Outcome compiled = bmc({"compile", "wide.bm"});
  REQUIRE_THAT(compiled.err, contains("-lbmc_gibbs"));
  write_file("main.c", R"(#include <stdio.h>
    #include <stdlib.h>
    #include "wide.h"
    int main(void) {
      double on[50], value, error;
      bmc_call call = wide_defaults();
      call.values = &value; call.values_stderr = &error; call.workspace = malloc(wide_workspace_size()); call.samples = 2048;
      for (int i = 0; i < 50; ++i) on[i] = 1;
      for (int i = 0; i < 4; ++i) {
        call.seed = i / 2; call.outputs = i == 3 ? on : NULL;
        if (wide_log_z(&call)) return 1;
        printf("%.17g %.17g ", value, error);
      }
      return WIDE_EXACT;
    })");
  const Outcome outcome = shell(
      BMC_C_COMPILER " " BMC_C_FLAGS " main.c libwide.a " +
      compiled.err.substr(compiled.err.find(" -L"), compiled.err.size() - 1 - compiled.err.find(" -L")) +
      " && ASAN_OPTIONS=detect_leaks=0 ./a.out");
  CAPTURE(outcome.out);
  REQUIRE(outcome.status == 0);
  std::istringstream stream(outcome.out);
  const std::vector<double> printed(std::istream_iterator<double>(stream), {});
  double z = 0;  // the Curie-Weiss sum over the number of units that are on
  for (int on = 0; on <= 50; ++on)
    z += std::exp(std::lgamma(51) - std::lgamma(on + 1) - std::lgamma(51 - on) +
                  (0.005 * (std::pow((2 * on) - 50, 2) - 50)));
  CHECK_THAT(printed.at(0), WithinAbs(std::log(z), 4 * printed.at(1)));
  CHECK(printed.at(2) == printed[0]);
  CHECK(printed.at(4) != printed[0]);
  CHECK_THAT(printed.at(6), WithinAbs(12.25, 1e-12));
  CHECK(printed.at(7) == 0);
}

TEST_CASE("a header links with a retrained library, but not with another network's") {
  const Scratch scratch;
  const auto compile = [](const std::string& text, const std::string& directory) {
    write_file("net.bm", text);
    REQUIRE(bmc({"compile", "net.bm", "-o", directory, "--shared"}).status == 0);
  };
  compile("output a, b, c; a -- b = 1", "header");
  write_file("main.c", R"(#include <stdio.h>
    #include <stdlib.h>
    #include "header/net.h"
    int main(void) {
      double log_z;
      bmc_call call = net_defaults();
      call.total = &log_z; call.workspace = malloc(net_workspace_size());
      return net_log_z(&call) || printf("%.9f", log_z) < 0;
    })");
  const std::string library = GENERATE("other/libnet.a", "-Lother -lnet -Wl,-rpath,other");
  const auto run_with = [&](const std::string& text) {
    compile(text, "other");
    return shell(BMC_C_COMPILER " main.c " + library + " && ./a.out").out;
  };
  CHECK(run_with("output a, b, c; a -- b = 2") == fmt::format("{:.9f}", std::log(8 * std::cosh(2))));
  for (const char* other :
       {"output a, b, c; a -- c = 1", "output a, b, c; a -- b = 1 fixed",
        "temperature 2; output a, b, c; a -- b = 1", "units binary; output a, b, c; a -- b = 1"}) {
    CAPTURE(other);
    CHECK_THAT(run_with(other), contains("net_log_z_for_header_"));
  }
}

TEST_CASE("CC may hold a launcher, flags, or a path with spaces") {
  const Scratch scratch;
  write_file("net.bm", "output a");
  std::filesystem::create_symlink(BMC_C_COMPILER, "my cc");
  const auto compile_with = [](const std::string& compiler) {
    return shell("CC='" + compiler + "' " BMC_BINARY_DIR "/bmc compile net.bm --shared");
  };
  for (const char* compiler :
       {"env " BMC_C_COMPILER, BMC_C_COMPILER " -O2 -g", "./my cc", R"("./my cc" -g)"}) {
    CAPTURE(compiler);
    CHECK(compile_with(compiler).status == 0);
    CHECK(std::filesystem::remove("libnet.so"));
  }
  CHECK_THAT(compile_with("no-such-launcher cc").out, contains("'no-such-launcher', which was not found"));
  CHECK_THAT(compile_with("cc \"").out, contains("every quote closed"));
}

TEST_CASE("a failed compile leaves earlier files whole and adds none") {
  const Scratch scratch;
  write_file("net.bm", "output a");
  write_file("net.h", "earlier");
  std::filesystem::create_directory("libnet.a");
  const Outcome outcome = bmc({"compile", "net.bm"});
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, contains("cannot write 'libnet.a': Is a directory"));
  CHECK(read_file("net.h") == "earlier");
  CHECK(scratch.files() == std::vector<std::string>{"libnet.a", "net.bm", "net.h"});
}

TEST_CASE("kernels are vector code that calls no exp or log, and does not grow with the network") {
  const auto emitted = [](const std::string& file, const std::vector<std::string>& more = {}) {
    std::vector<std::string> arguments{"compile", source_path("examples/" + file), "--emit", "llvm", "--cpu",
                                       "native"};
    arguments.insert(arguments.end(), more.begin(), more.end());
    return bmc(arguments).out;
  };
  const std::string small = emitted("diagnosis.bm");
  CHECK_THAT(small, contains(" x double>") && !contains("@llvm.exp") && !contains("@llvm.log"));
  const std::string large = emitted("ladder.bm", {"-D", "L=2000"});
  CHECK_THAT(large, contains("step_table"));
  CHECK(std::ranges::count(emitted("ladder.bm", {"-D", "L=20000"}), '\n') <
        std::ranges::count(large, '\n') * 11 / 10);
}

TEST_CASE("the example experiments give sound answers") {
  const Scratch scratch;
  const std::string training = shell(BMC_BINARY_DIR "/examples/train_diagnosis").out;
  CHECK(std::stod(training.substr(training.rfind(' '))) < 0.015);  // the paper's median for D5

  // Bounded above by the frustration-free chains alone, and below by the ladder with every bond satisfied.
  const std::string disorder = shell(BMC_BINARY_DIR "/examples/disorder").out;
  const double free_energy = std::stod(disorder.substr(disorder.find(':') + 1));
  CHECK(free_energy < -0.5 * std::log(2 * std::cosh(2)));
  CHECK(free_energy > -1.5);
}

}  // namespace bmc::test
