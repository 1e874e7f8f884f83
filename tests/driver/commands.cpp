#include <cmath>

#include "runtime/support/files.hpp"
#include "support/catch.hpp"
#include "support/command.hpp"
#include "support/networks.hpp"

namespace bmc::test {

TEST_CASE("check gives the verdict of each phase, and the core") {
  const Scratch scratch;
  write_file("net.bm",
             "objective joint; input x; output a, b, c; hidden leaf; {x, a, b, c} -- {a, b, c}; a -- leaf");
  const Document result = bmc_json({"check", "net.bm"});
  CHECK(result.text("/decimatable") == "false");
  CHECK(result.text("/engine") == "table");
  CHECK(result.number("/width") == 3);
  CHECK(result.number("/edges") == 7);
  CHECK(result.text("/core/3") == "c");
  CHECK_FALSE(result.has("/core/4"));
  CHECK(result.text("/phases/0/name") == "nothing clamped");
  CHECK(result.text("/phases/1/engine") == "decimation");
  CHECK(result.number("/phases/2/width") == 0);
  CHECK_THAT(bmc({"check", "net.bm"}).out,
             contains("stops at a core of 4 units") && contains("x  -- the bias, a, b, c"));
}

TEST_CASE("map lists the best states, and says why it does not count or list") {
  const Scratch scratch;
  write_file("net.bm", "output a, b; a -- b = 1; bias a = 0.25; bias b = 0");
  const Document result = bmc_json({"map", "net.bm", "--best", "9"});
  CHECK(result.number("/ground_states") == 1);
  CHECK(result.number("/states/1/energy") == -0.75);
  CHECK(result.number("/states/1/state/b") == -1);
  CHECK(result.number("/states/3/energy") == 1.25);
  CHECK_FALSE(result.has("/states/4/energy"));
  CHECK_THAT(bmc({"map", "net.bm", "--best", "2"}).out,
             contains("rank  energy  a   b\n1     -1.25   1   1\n2 "));
  CHECK(bmc({"map", "net.bm", "--best", "0"}).status == 2);
  const Outcome sampled = bmc({"map", "net.bm", "--best", "2", "--engine", "gibbs"});
  CHECK(sampled.status == 3);
  CHECK_THAT(sampled.err, contains("--best needs an exact solution"));

  write_file("net.bm", "output s[50]; bias s[0] = 3.14159265358979; bias s[1] = 1");
  CHECK_THAT(bmc({"map", "net.bm"}).out, contains("not counted: the weights share no grid"));
  CHECK_THAT(bmc({"map", "net.bm", "--best", "1e12"}).err, contains("lower --best or raise --max-memory"));
}

TEST_CASE("explain prints the paper's formulas with the units' names") {
  const Scratch scratch;
  write_file("net.bm", "output k, a, b; k -- {a, b}; a -- b; bias {k, a, b} = 0 fixed");
  CHECK_THAT(bmc({"explain", "net.bm"}).out,
             contains("Step 1: remove k, joined to a, b (series rule, eq. 8)\n"
                      "  log Z += log(2) + log(cosh(v(k, a) + v(k, b)) cosh(v(k, a) - v(k, b))) / 2\n"
                      "  v(a, b) += log(cosh(v(k, a) + v(k, b)) / cosh(v(k, a) - v(k, b))) / 2\n"));
  write_file("net.bm", "input x; output k, a, b; k -- {x, a, b}; a -- b");
  CHECK_THAT(bmc({"explain", "net.bm"}).out,
             contains("  v(k) = (b(k) + w(x, k) x) / T\n") &&
                 contains("  v(a, b) += log(cosh(v(k) + v(k, a) + v(k, b)) cosh(v(k) - v(k, a) - v(k, b)) / "
                          "(cosh(v(k) - v(k, a) + v(k, b)) cosh(v(k) + v(k, a) - v(k, b)))) / 4\n"));
  CHECK_THAT(bmc({"explain", source_path("tests/cases/k4_all_biases.bm")}).out,
             contains("(table step)") && contains("+ t1("));
}

TEST_CASE("names stay text in DOT") {
  const Scratch scratch;
  write_file("net.bm", R"(output "a\"]; x [\\N&lt;", b; "a\"]; x [\\N&lt;" -- b = -0.5)");
  CHECK_THAT(
      bmc({"explain", "net.bm", "--dot"}).out,
      contains(R"(n0 [label="a\"]; x [\\N&amp;lt;\nstep 1",)") && contains(R"(n0 -- n1 [label="-0.5")"));
}

TEST_CASE("infer takes clamps, overrides and a temperature") {
  const Scratch scratch;
  write_file("net.bm",
             "const N = 1; input real x; input \"a b\"; states \"a b\" = lo, hi; output s[N]; {x, \"a b\"} "
             "-- s = 0.5");
  const Document result = bmc_json({"infer", "-D", "N=3", "net.bm", "--clamp", "x=-2.5, \"a b\"=hi",
                                    "--clamp", "s[N - 1]=-1", "--temperature", "2"});
  CHECK_THAT(result.number("/log_z"), WithinAbs((2 * std::log(2 * std::cosh(0.375))) + 0.375, 1e-12));
  CHECK_THAT(result.number("/means/s[0]"), WithinAbs(-std::tanh(0.375), 1e-12));
  CHECK(result.number("/means/x") == -2.5);
  CHECK(result.number("/correlations/x--s[2]") == 2.5);
  CHECK(result.number("/gradient/x--s[2]") == 1.25);
  CHECK(result.text("/exact") == "true");
}

TEST_CASE("failures have their exit status and their cause") {
  const Scratch scratch;
  write_file("net.bm", "const LEN = 2; input x; output s[LEN]; x -- s = 1; s -- s");
  const auto [arguments, status, cause] = GENERATE(table<std::vector<std::string>, int, std::string>({
      {{}, 2, "a command is needed"},
      {{"chekc", "net.bm"}, 2, "did you mean 'check'?"},
      {{"check"}, 2, "NET is required"},
      {{"check", "net.bm", "--nope"}, 2, "--nope"},
      {{"check", "net.bm", "--temperature", "nan"}, 2, "--temperature needs a number above 0"},
      {{"check", "absent.bm"}, 1, "cannot read 'absent.bm': No such file"},
      {{"check", "."}, 1, "cannot read '.': Is a directory"},
      {{"check", "net.bm", "-D", "LEM=3"}, 1, "net.bm has no const of that name; did you mean 'LEN'?"},
      {{"check", "net.bm", "-D", "LEN"}, 1, "-D:1:4: error: expected '='"},
      {{"infer", "net.bm"}, 1, "none was given for x"},
      {{"infer", "net.bm", "--clamp", "x=0"}, 1, "--clamp:1:3: error: 'x' takes -1 or 1, not 0"},
      {{"infer", "net.bm", "--clamp", "x=1,x=1"}, 1, "'x' is clamped twice"},
      {{"infer", "net.bm", "--clamp", "x=1", "--temperature", "1e-305"}, 1, "more than 1e300"},
      {{"infer", "net.bm", "--clamp", "x=1", "-D", "LEN=4", "--engine", "decimation"},
       1,
       "is not decimatable"},
      {{"check", "net.bm", "-D", "LEN=4", "--engine", "decimation"}, 1, "is not decimatable"},
      {{"infer", "net.bm", "--clamp", "x=1", "-D", "LEN=60", "--engine", "exact"},
       3,
       "too wide to solve exactly"},
      {{"compile", "net.bm", "-o", "net.bm/out"}, 1, "cannot create the directory 'net.bm/out'"},
  }));
  CAPTURE(arguments);
  const Outcome outcome = bmc(arguments);
  CHECK(outcome.status == status);
  CHECK_THAT(outcome.err, contains(cause));
  CHECK(outcome.out.empty());
  CHECK(scratch.files() == std::vector<std::string>{"net.bm"});
}

}  // namespace bmc::test
