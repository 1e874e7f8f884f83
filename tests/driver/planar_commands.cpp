#include <cmath>
#include <sstream>

#include "runtime/support/files.hpp"
#include "support/catch.hpp"
#include "support/command.hpp"
#include "support/networks.hpp"

namespace bmc::test {
namespace {

// An open lattice. Its biases are left to training unless `more` says otherwise.
void write_lattice(int side, const std::string& more = "", const std::string& weight = "J") {
  write_file("grid.bm", fmt::format("const L = {0}; param J = 0.4; output s[L][L]\n"
                                    "for i in 0..L {{ for j in 0..L - 1 {{ s[i][j] -- s[i][j + 1] = {1}; "
                                    "s[j][i] -- s[j + 1][i] = {1} }} }}\n{2}",
                                    side, weight, more));
}

}  // namespace

TEST_CASE("queries take the planar engine where it is cheapest, and training only if no field can appear") {
  const Scratch scratch;
  write_lattice(5);
  CHECK(bmc_json({"infer", "grid.bm"}).text("/engine") == "table");
  write_lattice(44);
  const Document inferred = bmc_json({"infer", "grid.bm", "--pairs", "s[0][0]--s[43][43]"});
  CHECK(inferred.text("/engine") == "planar");
  CHECK(inferred.number("/gradient/bias(s[3][4])") == 0);
  CHECK_THAT(bmc_json({"map", "grid.bm"}).number("/energy"), WithinAbs(-0.4 * 2 * 44 * 43, 1e-9));
  CHECK(bmc({"sample", "grid.bm", "-n", "2"}).err.empty());
  CHECK_THAT(bmc({"infer", "grid.bm", "--moments"}).out, contains("not available"));
  const Document verdict = bmc_json({"check", "grid.bm"});
  CHECK(verdict.text("/engine") == "gibbs");
  CHECK(verdict.text("/queries/engine") == "planar");

  // Clamps on the boundary are fields there.
  CHECK(bmc_json({"map", "grid.bm", "--clamp", "s[0][0]=1,s[43][7]=-1"}).text("/engine") == "planar");
  const Outcome refused = bmc({"infer", "grid.bm", "--engine", "planar", "--clamp", "s[9][9]=1,s[30][30]=1"});
  CHECK(refused.status == 3);
  CHECK_THAT(refused.err, contains("is not planar") && contains("8 of its units have a field"));
  write_file("potts.bm", "output a of 3, b; a -- b");
  CHECK_THAT(bmc({"infer", "potts.bm", "--engine", "planar"}).err, contains("two-state units"));
}

TEST_CASE("tables keep what only they can tell, while they are quick") {
  const Scratch scratch;
  write_lattice(16);
  CHECK(bmc_json({"infer", "grid.bm"}).text("/engine") == "planar");
  CHECK(bmc_json({"map", "grid.bm"}).number("/ground_states") == 2);
}

TEST_CASE("0/1 units are planar where their fields cancel") {
  const Scratch scratch;
  write_lattice(6);
  const double of_spins = bmc_json({"infer", "grid.bm"}).number("/log_z");
  write_lattice(6,
                "for i in 0..L { for j in 0..L { bias s[i][j] = -0.8 * (min(i, 1) + min(j, 1) + min(L - 1 - "
                "i, 1) + min(L - 1 - j, 1)) } }",
                "1.6");
  write_file("grid.bm", "units binary\n" + read_file("grid.bm"));
  CHECK_THAT(bmc_json({"infer", "grid.bm", "--engine", "planar"}).number("/log_z"),
             WithinAbs(of_spins - (0.4 * 60), 1e-10));
}

TEST_CASE("training on planar draws recovers their coupling") {
  const Scratch scratch;
  write_lattice(42, "bias s = 0 fixed", "0.3");
  REQUIRE(bmc({"sample", "grid.bm", "-n", "12", "-o", "draws.csv"}).status == 0);
  write_lattice(42, "bias s = 0 fixed");
  const Document fit = bmc_json({"train", "grid.bm", "draws.csv", "-o", "fit.bm"});
  CHECK(fit.text("/engine") == "planar");
  const std::string saved = read_file("fit.bm");
  CHECK(std::abs(parse(saved).values[0] - 0.3) < 0.02);
}

TEST_CASE("a planar library links the runtime, unless tables solve the network") {
  const Scratch scratch;
  write_lattice(14, "bias s = 0 fixed");
  CHECK_THAT(bmc({"compile", "grid.bm", "--cpu", "native"}).err, !contains("bmc_gibbs"));
  write_lattice(44, "bias s = 0 fixed");
  CHECK_THAT(bmc({"compile", "grid.bm", "--cpu", "native"}).err,
             contains("planar engine") && contains("-lbmc_gibbs"));
  write_file("main.c", R"(#include <stdio.h>
    #include <stdlib.h>
    #include "grid.h"
    int main(void) {
      double value, gradient, error = 1;
      bmc_call call = grid_defaults();
      call.values = &value; call.gradient = &gradient; call.values_stderr = &error;
      call.workspace = malloc(grid_workspace_size());
      if (grid_log_z(&call)) return 1;
      free(call.workspace);
      return printf("%.17g %.17g %g %d", value, gradient, error, GRID_EXACT) < 0;
    })");
  const Outcome outcome = shell(BMC_C_COMPILER " " BMC_C_FLAGS " main.c libgrid.a -L" BMC_BINARY_DIR
                                               " -lbmc_gibbs -Wl,-rpath," BMC_BINARY_DIR " && ./a.out");
  const Document inferred = bmc_json({"infer", "grid.bm"});
  std::istringstream printed(outcome.out);
  for (const double expected : {inferred.number("/log_z"), inferred.number("/gradient/J"), 0.0, 1.0}) {
    double number = NAN;
    printed >> number;
    CHECK_THAT(number, WithinAbs(expected, 1e-8));
  }
}

}  // namespace bmc::test
