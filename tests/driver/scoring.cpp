// score and predict, against enumeration.
#include <fmt/format.h>

#include <cmath>
#include <iterator>
#include <numeric>
#include <sstream>

#include "runtime/support/files.hpp"
#include "support/catch.hpp"
#include "support/command.hpp"
#include "support/enumerate.hpp"
#include "support/networks.hpp"

namespace bmc::test {
namespace {

const std::string kBody =
    "input x; output a, b, c; hidden h; x -- {a, h} = 0.7; h -- {a, b} = -1.1; h -- c = 2; b -- c = 0.4\n"
    "bias a = 0.2; bias c = -0.3";

std::vector<double> numbers_in(std::string csv) {
  std::ranges::replace(csv, ',', ' ');
  std::istringstream stream(csv.substr(csv.find('\n')));
  return {std::istream_iterator<double>(stream), {}};
}

}  // namespace

TEST_CASE("score gives the loss, both divergences and each row's log p") {
  const Scratch scratch;
  const bool joint = GENERATE(false, true);
  write_file("net.bm", (joint ? "objective joint; " : "") + kBody);
  write_file("data.csv", "x,a,b,c\n1,1,0,1\n0,1,1,1\n1,0,0,1\n1,1,0,1\n");
  const Network network = parse(read_file("net.bm"));
  const auto log_z = [&](std::vector<double> clamps) {
    clamps.resize(5, NAN);
    return enumerate(network, clamps).log_z;
  };
  std::vector<double> log_p;
  double conditional_loss = 0;
  for (const std::vector<double>& row :
       {std::vector{1., 1., -1., 1.}, {-1, 1, 1, 1}, {1, -1, -1, 1}, {1, 1, -1, 1}}) {
    log_p.push_back(log_z(row) - (joint ? log_z({}) : log_z({row[0]})));
    conditional_loss += (log_z({row[0]}) - log_z(row)) / 4;
  }
  const double loss = -std::reduce(log_p.begin(), log_p.end()) / 4;

  const Document result = bmc_json({"score", "net.bm", "data.csv", "--per-row", "rows.csv"});
  CHECK_THAT(numbers_in(read_file("rows.csv")), near(log_p));
  CHECK(result.number("/rows") == 4);
  CHECK_THAT(result.number("/loss"), WithinAbs(loss, 1e-12));
  CHECK_THAT(result.number("/information_gain"),
             WithinAbs(conditional_loss + (0.5 * std::log(2 / 3.)) + (0.25 * std::log(1 / 3.)), 1e-12));
  if (joint) CHECK_THAT(result.number("/divergence"), WithinAbs(loss - (1.5 * std::log(2)), 1e-12));

  const Document sampled = bmc_json({"score", "net.bm", "data.csv", "--engine", "gibbs"});
  for (const std::string key : {"/loss", "/information_gain", "/gradient/x--h"}) {
    CHECK_THAT(sampled.number(key), WithinAbs(result.number(key), 4 * sampled.number("/stderr" + key)));
  }
}

TEST_CASE("the gradient of the loss is its finite difference, with missing cells too") {
  const Scratch scratch;
  write_file("data.csv", "x,a,b,c\n1,1,?,1\n0,1,1,1\n1,?,?,0\n");
  const auto score = [](double tied) {
    write_file("net.bm",
               fmt::format("temperature 0.7; param J = {}; {}; a -- c = -2 * J; bias b = J", tied, kBody));
    return bmc_json({"score", "net.bm", "data.csv"});
  };
  CHECK_THAT(score(0.3).number("/gradient/J"),
             WithinAbs((score(0.30001).number("/loss") - score(0.29999).number("/loss")) / 2e-5, 1e-7));
}

TEST_CASE("rows of a wide network score alike with few and with many cells missing") {
  const Scratch scratch;
  write_file(
      "net.bm",
      "output s[12]; for i in 1..12 { for j in 0..i { s[i] -- s[j] = (i * j % 5 - 2) / 4 } }; bias s = 0.1");
  write_file("data.csv", "1,?,0,1,1,0,?,1,0,0,1,1\n?,?,?,?,?,?,?,?,?,?,1,0\n1,1,0,1,1,0,?,1,0,0,1,1\n");
  const Network network = parse(read_file("net.bm"));
  const Enumeration free = enumerate(network);
  double loss = 0;
  double derivative = 0;
  for (const std::vector<double>& row : {std::vector<double>{1, NAN, -1, 1, 1, -1, NAN, 1, -1, -1, 1, 1},
                                         {NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, 1, -1},
                                         {1, 1, -1, 1, 1, -1, NAN, 1, -1, -1, 1, 1}}) {
    const Enumeration clamped = enumerate(network, row);
    loss += (free.log_z - clamped.log_z) / 3;
    derivative += (free.gradient[5] - clamped.gradient[5]) / 3;
  }
  const Document result = bmc_json({"score", "net.bm", "data.csv"});
  CHECK_THAT(result.number("/loss"), WithinAbs(loss, 1e-11));
  CHECK_THAT(result.number("/gradient/s[0]--s[6]"), WithinAbs(derivative, 1e-11));
}

TEST_CASE("sampled and exact phases share the one workspace that a small budget allows") {
  const Scratch scratch;
  write_file("net.bm", "input real x; output y[45]; hidden h[14]; x -- y = 0.1; {y, h} -- {y, h} = 0.01");
  std::string rows;
  for (int row = 0; row < 40; ++row)
    rows += fmt::format("{},{}\n", row / 40.0, fmt::join(std::vector(45, row % 2), ","));
  write_file("data.csv", rows);
  const Document result = bmc_json(
      {"score", "net.bm", "data.csv", "--max-memory", "3M", "--schedule", "paper", "--threads", "4"});
  CHECK(result.text("/engine") == "gibbs");
  CHECK(result.number("/stderr/loss") < 0.05);
}

TEST_CASE("predict conditions on the inputs, or on every known cell") {
  const Scratch scratch;
  write_file("net.bm", kBody);
  write_file("data.csv", "x,a,b,c\n1,0,?,?\n");
  const auto chances = [](const std::vector<double>& clamps) {
    const std::vector<double> means = enumerate(parse(kBody), clamps).means;
    return std::vector{(1 + means[1]) / 2, (1 + means[2]) / 2, (1 + means[3]) / 2};
  };
  const std::string plain = bmc({"predict", "net.bm", "data.csv"}).out;
  CHECK(plain.starts_with("a,b,c\n"));
  CHECK_THAT(numbers_in(plain), near(chances({1, NAN, NAN, NAN, NAN})));
  CHECK_THAT(numbers_in(bmc({"predict", "net.bm", "data.csv", "--impute"}).out),
             near(chances({1, -1, NAN, NAN, NAN})));
  CHECK_THAT(numbers_in(bmc({"predict", "net.bm", "data.csv", "--engine", "gibbs"}).out),
             near(numbers_in(plain), 0.02));
  write_file("data.csv", "x\n1\n");
  CHECK(bmc({"predict", "net.bm", "data.csv"}).out == plain);
}

TEST_CASE("predict --map gives the likeliest outputs, with hidden units summed out") {
  const Scratch scratch;
  write_file("data.csv", "x\n1\n");
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    Random random(seed);
    std::string source = seed < 2 ? "input x; output s[7]\n" : "input x; output a[4]; hidden b[3]\n";
    const auto name = [&](int unit) {
      return seed < 2 ? fmt::format("s[{}]", unit) : fmt::format("{}[{}]", unit < 4 ? 'a' : 'b', unit % 4);
    };
    for (int a = 0; a < 7; ++a) {
      source += fmt::format("x -- {} = {}\n", name(a), random.uniform(-0.3, 0.3));
      for (int b = 0; b < a; ++b)
        source += fmt::format("{} -- {} = {}\n", name(a), name(b), random.uniform(-1, 1));
    }
    write_file("net.bm", source);
    std::vector<double> clamps(8, NAN);
    clamps[0] = 1;
    const Enumeration exact = enumerate(parse(source), clamps);
    std::map<std::vector<double>, double> chances;
    for (std::size_t index = 0; index < exact.states.size(); ++index) {
      chances[{exact.states[index].begin() + 1, exact.states[index].begin() + (seed < 2 ? 8 : 5)}] +=
          exact.chances[index];
    }
    CHECK(numbers_in(bmc({"predict", "net.bm", "data.csv", "--map"}).out) ==
          std::ranges::max_element(chances, {}, [](const auto& entry) { return entry.second; })->first);
  }
}

TEST_CASE("sample writes states that score reads back") {
  const Scratch scratch;
  write_file("net.bm",
             R"(output "=a", energy; states energy = "1", "2"; "=a" -- energy = 400; bias energy = -50)");
  const Outcome outcome = bmc({"sample", "net.bm", "-n", "2", "--energy"});
  CHECK(outcome.out == "'=a,energy,energy_\n-1,1,-450\n-1,1,-450\n");
  write_file("data.csv", outcome.out);
  CHECK_THAT(bmc_json({"score", "net.bm", "data.csv"}).number("/loss"), WithinAbs(0, 1e-10));
}

}  // namespace bmc::test
