// Memory and work stay within what the process is allowed, and what passes a limit is told truly.
#include <fmt/format.h>

#include <cmath>

#include "runtime/support/files.hpp"
#include "runtime/support/memory.hpp"
#include "support/catch.hpp"
#include "support/command.hpp"

namespace bmc::test {
namespace {

std::string lattice(int rows, int columns) {
  return fmt::format(
      "const L = {}; const W = {}; output s[L][W]; bias s = 0.1\n"
      "for i in 0..L {{ for j in 1..W {{ s[i][j - 1] -- s[i][j] = 0.3 }} }}\n"
      "for i in 1..L {{ for j in 0..W {{ s[i - 1][j] -- s[i][j] = 0.3 }} }}",
      rows, columns);
}

void write_in_folder(const std::filesystem::path& file, const std::string& text) {
  std::filesystem::create_directories(file.parent_path());
  write_file(file.string(), text);
}

}  // namespace

TEST_CASE("the limit of a control group is the least on its path, in either version") {
  const Scratch scratch;
  CHECK(std::isinf(control_group_memory(".")));
  write_in_folder("proc/self/cgroup", "0::/slurm/job/step\n");
  write_in_folder("sys/fs/cgroup/slurm/job/step/memory.max", "max\n");
  write_in_folder("sys/fs/cgroup/slurm/job/memory.max", "3000\n");
  write_in_folder("sys/fs/cgroup/slurm/other/memory.max", "10\n");
  CHECK(control_group_memory(".") == 3000);
  write_in_folder("sys/fs/cgroup/slurm/memory.high", "2000\n");
  CHECK(control_group_memory(".") == 2000);

  write_in_folder("proc/self/cgroup", "5:cpu:/other\n4:memory:/unseen/path\n0::/\n");
  write_in_folder("sys/fs/cgroup/memory/memory.limit_in_bytes", "500\n");
  CHECK(control_group_memory(".") == 500);
}

TEST_CASE("plans keep to the limits of Slurm and of ulimit") {
  const Scratch scratch;
  write_file("net.bm", lattice(23, 23));
  const auto planned = [](const std::string& before) {
    const Document plan(shell(before + " " BMC_BINARY_DIR "/bmc check net.bm --json").out);
    CHECK(plan.text("/engine") == "table");
    return plan.number("/memory");
  };
  CHECK(planned("SLURM_MEM_PER_NODE=800") < 400e6);
  CHECK(planned("SLURM_MEM_PER_CPU=400 SLURM_CPUS_ON_NODE=2") < 400e6);
  CHECK(bmc_json({"check", "net.bm", "--max-memory", "4G"}).number("/memory") > 500e6);
#ifndef __SANITIZE_ADDRESS__  // which maps terabytes
  CHECK(planned("ulimit -v 1000000;") < 500e6);
  CHECK(planned("ulimit -d 1000000;") < 500e6);
#endif
}

TEST_CASE("sampling that cannot keep to the budget is refused, with the default samples too") {
  const Scratch scratch;
  write_file("net.bm", lattice(150, 150));
  CHECK(bmc({"sample", "net.bm", "-n", "1", "--max-memory", "140M", "--threads", "2"}).status == 0);
  const Outcome chains = bmc({"infer", "net.bm", "--max-memory", "140M"});
  CHECK(chains.status == 3);
  CHECK_THAT(chains.err, contains("could need") && contains("raise --max-memory"));

  write_file("net.bm", "output s[300000]");
  const Outcome network = bmc({"sample", "net.bm", "-n", "1", "--max-memory", "120M"});
  CHECK(network.status == 3);
  CHECK_THAT(network.err, contains("itself needs about"));
}

TEST_CASE("moments stay exact in the little memory that they need") {
  const Scratch scratch;
  write_file("net.bm", lattice(17, 13));
  const Document roomy = bmc_json({"infer", "net.bm", "--moments"});
  const Document tight = bmc_json({"infer", "net.bm", "--moments", "--max-memory", "7M"});
  CHECK(tight.text("/exact") == "true");
  CHECK_THAT(tight.number("/energy/variance"), WithinAbs(roomy.number("/energy/variance"), 1e-9));
}

TEST_CASE("a query past the interpreter's limit of work does not blame memory") {
  const Scratch scratch;
  write_file("net.bm", "output v[30]; hidden h[40]; v -- h");
  const Outcome outcome = bmc({"map", "net.bm", "--best", "2"});
  CHECK_THAT(outcome.err, contains("beyond the limit of 5e+10") && !contains("--max-memory"));
}

TEST_CASE("exact moments are right at any temperature") {
  const Scratch scratch;
  write_file("net.bm", "output a, b; a -- b = 1");
  for (const double temperature : {1e-200, 0.05, 1.0, 1e8, 1e15, 1e20, 1e300}) {
    CAPTURE(temperature);
    const Document result =
        bmc_json({"infer", "net.bm", "--moments", "--temperature", fmt::to_string(temperature)});
    CHECK_THAT(result.number("/energy/mean"), WithinAbs(-std::tanh(1 / temperature), 1e-14));
    const double variance = std::pow(std::cosh(1 / temperature), -2);
    CHECK_THAT(result.number("/energy/variance"), WithinAbs(variance, 1e-12 * variance));
  }
}

TEST_CASE("the pairs of one unit take one more pass, whichever side it is on") {
  const Scratch scratch;
  write_file("net.bm", "const N = 30000; output s[N]; for i in 1..N { s[i - 1] -- s[i] = 5 }");
  const Outcome outcome = bmc({"infer", "net.bm", "--pairs", "s[N-1]--s", "--json"});
  const std::string key = "\"s[0]--s[29999]\":";
  CHECK_THAT(std::stod(outcome.out.substr(outcome.out.find(key) + key.size(), 40)),
             WithinAbs(std::pow(std::tanh(5), 29999), 1e-9));
}

}  // namespace bmc::test
