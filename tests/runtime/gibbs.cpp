#include <Random123/philox.h>

#include <cmath>

#include "compiler/query/conditioned.hpp"
#include "compiler/query/infer.hpp"
#include "runtime/solve/phased_engine.hpp"
#include "runtime/solve/sample/fringe.hpp"
#include "runtime/solve/sample/sweep.hpp"
#include "runtime/support/files.hpp"
#include "support/catch.hpp"
#include "support/command.hpp"
#include "support/coverage.hpp"
#include "support/enumerate.hpp"
#include "support/kernel_check.hpp"

namespace bmc::test {
namespace {

// Warm and cold, ferromagnets and spin glasses, dense and with a fringe.
Network hard_network(Random& random, std::uint64_t seed) {
  std::string source = seed % 7 == 0 ? "units binary; output s[11]\n" : "output s[11]\n";
  const double density = random.uniform(0.4, 1);
  for (int a = 0; a < 11; ++a) {
    source += fmt::format("bias s[{}] = {}\n", a, random.uniform(-0.1, 0.1));
    for (int b = 0; b < a; ++b) {
      if (random.chance(density))
        source += fmt::format("s[{}] -- s[{}] = {}\n", a, b, random.uniform(seed % 2 == 0 ? 0.2 : -1, 1));
    }
  }
  Network network = parse(source);
  network.temperature = std::array{3.0, 1.0, 0.2}.at(seed % 3);
  return network;
}

}  // namespace

TEST_CASE("the vector Philox is Random123's") {
  std::array<std::uint32_t, gibbs::kChainsInWord> words{};
  gibbs::random_words(0xFEDCBA9876543210, 0x89ABCDEF01234567, 77, words);
  for (std::uint32_t lane = 0; lane < 8; ++lane) {
    const auto expected =
        r123::Philox4x32_R<7>{}({{lane, 77, 0x01234567, 0x89ABCDEF}}, {{0x76543210, 0xFEDCBA98}});
    for (std::size_t word = 0; word < 4; ++word)
      CHECK(words.at((word / 2 * 16) + (2 * lane) + (word % 2)) == expected[word]);
  }
}

TEST_CASE("two standard errors cover the truth about 95% of the time") {
  Coverage log_z;
  Coverage means;
  Coverage correlations;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const Network network = hard_network(random, seed);
    const PhasedEngine engine(network,
                              std::make_shared<gibbs::Sampler>(network, gibbs::Method{seed % 4 < 2}));
    const Workspace workspace(engine);
    Quantities value{0, std::vector<double>(11), std::vector<double>(network.edges.size())};
    Quantities error = value;
    bmc_call call = default_call(network, workspace);
    call.seed = seed;
    call.samples = 2048;
    call.values = &value.log_z;
    call.values_stderr = &error.log_z;
    call.means = value.means.data();
    call.means_stderr = error.means.data();
    call.correlations = value.correlations.data();
    call.correlations_stderr = error.correlations.data();
    engine.evaluate(Quantity::LogZ, call);

    const Enumeration exact = enumerate(network);
    log_z.add(value.log_z, error.log_z, exact.log_z);
    // Where a moment is all but certain its error is a floor, which always covers and would flatter the
    // share.
    for (UnitId unit = 0; unit < 11; ++unit)
      means.add(value.means[unit], error.means[unit] > 1e-3 ? error.means[unit] : 0, exact.means[unit]);
    for (std::size_t edge = 0; edge < network.edges.size(); ++edge) {
      correlations.add(value.correlations[edge],
                       error.correlations[edge] > 1e-3 ? error.correlations[edge] : 0,
                       exact.correlations[edge]);
      REQUIRE_THAT(value.correlations[edge],
                   WithinAbs(exact.correlations[edge], 1e-9 + (7 * error.correlations[edge])));
    }
  }
  for (const Coverage& coverage : {log_z, means, correlations}) {
    CAPTURE(coverage.count, coverage.worst);
    CHECK(coverage.count > 150);
    CHECK_THAT(coverage.share(), WithinAbs(0.95, 0.04));
  }
}

TEST_CASE("the sampling engine is exact, through the whole ABI, where decimation leaves no core") {
  Random random(1);
  for (const char* source :
       {"input real x[2]; output y[4]; hidden h[3]; x -- {y, h}; for i in 0..3 { h[i] -- y[i..i + 2] }",
        "units binary; objective joint; param J; input x; output y[3]; hidden h; x -- y = J; h -- y"}) {
    const Network network = parse(source);
    for (const double scale : {1.0, 1.0, 1.0, 1.0, 10.0, 1e4})
      check_random_call(PhasedEngine(network, std::make_shared<gibbs::Sampler>(network)), network, random,
                        scale);
  }
}

TEST_CASE("a network with no field loses its stars, and only the core is sampled") {
  const Network network = parse(
      "output core[5], star[3], leaf; core -- core = 0.2; star -- core[0..3] = 0.5; leaf -- star[0] = 1\n"
      "bias {core, star, leaf} = 0 fixed");
  const std::vector<double> clamps(network.unit_count(), NAN);
  CHECK(gibbs::Fringe(network, clamps, true).core.size() == 5);
  CHECK(gibbs::Fringe(network, clamps, false).core.size() == 9);

  const Enumeration exact = enumerate(network);
  std::vector<double> sampled(network.edges.size());
  gibbs::Sampler(network).draw(clamps, 20000, {}, [&](const std::vector<double>& state) {
    for (std::size_t edge = 0; edge < sampled.size(); ++edge)
      sampled[edge] += state[network.edges[edge].a] * state[network.edges[edge].b] / 20000;
  });
  CHECK_THAT(sampled, near(exact.correlations, 0.035));
}

TEST_CASE("default errors on 16 units are below 0.02, and the output does not depend on threads") {
  const Scratch scratch;
  write_file(
      "net.bm",
      "output s[16]; for i in 1..16 { for j in 0..i { s[i] -- s[j] = (i * j % 5 - 2) / 2 } }; bias s = 0.1");
  const std::string schedule = GENERATE("adaptive", "paper");
  std::vector<std::string> command{"infer",  "net.bm",    "--engine", "gibbs",     "--schedule",
                                   schedule, "--moments", "--json",   "--threads", "1"};
  const std::string alone = bmc(command).out;
  command.back() = "3";
  CHECK(bmc(command).out == alone);

  const Document sampled(alone);
  const Document exact = bmc_json({"infer", "net.bm", "--moments"});
  CHECK(sampled.text("/exact") == "false");
  for (const auto& [pointer, text] : exact.leaves()) {
    if (pointer == "/engine" || pointer == "/exact") continue;
    CAPTURE(pointer);
    const double error = sampled.number("/stderr" + pointer);
    CHECK_THAT(sampled.number(pointer), WithinAbs(exact.number(pointer), 5 * error));
    if (schedule == "adaptive" && !pointer.starts_with("/energy") && !pointer.starts_with("/magnetization"))
      CHECK(error < 0.02);
  }
}

TEST_CASE("very cold networks are answered, and those beyond single precision refused") {
  Network network = load_case("k4_all_biases");
  network.temperature = 2e-5;
  const std::vector<double> clamps(4, NAN);
  const Inference result = infer(network, clamps, {.choice = EngineChoice::Gibbs, .samples = 1100});
  CHECK_THAT(result.log_z, WithinAbs(enumerate(network).log_z, 4 * result.errors.value().log_z));
  CHECK_THAT(result.means, near(enumerate(network).means));

  const std::vector<std::string> command{"infer", source_path("tests/cases/triangle.bm"), "--engine",
                                         "gibbs"};
  for (const auto& [option, value, cause] : {std::array{"--temperature", "1e-30", "too cold to sample"},
                                             {"--samples", "1e9", "lower --samples"}}) {
    const Outcome outcome =
        bmc({command[0], command[1], command[2], command[3], "--max-memory", "1G", option, value});
    CHECK(outcome.status == 3);
    CHECK_THAT(outcome.err, contains(cause));
  }
}

TEST_CASE("runs that disagree give no answer") {
  const Scratch scratch;
  Random random(1);
  std::string glass = "temperature 2; output s[200]\n";
  for (int a = 0; a < 200; ++a) {
    for (int b = 0; b < a; ++b) glass += fmt::format("s[{}] -- s[{}] = {}\n", a, b, random.uniform(-2, 2));
  }
  write_file("net.bm", glass);
  const Outcome outcome = bmc({"infer", "net.bm", "--schedule", "paper", "--samples", "1024"});
  CHECK(outcome.status == 3);
  CHECK_THAT(outcome.err, contains("That phase is sampled") && contains("raise --samples"));
  CHECK(outcome.out.empty());
}

TEST_CASE("annealing finds a planted ground state, and does not claim to be exact") {
  const Scratch scratch;
  write_file(
      "net.bm",
      "output s[60]; for i in 1..60 { for j in 0..i { s[i] -- s[j] = (i % 2 * 2 - 1) * (j % 2 * 2 - 1) } }");
  const Document result = bmc_json({"map", "net.bm"});
  CHECK(result.text("/exact") == "false");
  CHECK(result.number("/energy") == -1770);
}

TEST_CASE("a phase with no free unit is exact under the sampler") {
  const Network network = load_case("triangle");
  const std::vector<double> clamps{1, -1, 1};
  const Inference result = infer(network, clamps, {EngineChoice::Gibbs});
  CHECK_THAT(result.log_z, WithinAbs(enumerate(network, clamps).log_z, 1e-12));
  CHECK(result.errors.value().log_z == 0);
}

}  // namespace bmc::test
