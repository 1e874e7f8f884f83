#include <cmath>

#include "runtime/support/files.hpp"
#include "support/catch.hpp"
#include "support/command.hpp"
#include "support/networks.hpp"

namespace bmc::test {
namespace {

using Arguments = std::vector<std::string>;

Document train(const Arguments& options, const std::string& start = "net.bm") {
  Arguments all{"train", start, "data.csv", "-o", "out.bm"};
  all.insert(all.end(), options.begin(), options.end());
  return bmc_json(all);
}

// A ring with weights of both signs, one unit that is mostly on, and so many of its cells left out.
void write_ring(int rows, double missing = 0) {
  write_file("truth.bm",
             "units binary; output s[8]; bias s[1..8] = -1; bias s[0] = 2\n"
             "for i in 0..8 { s[i] -- s[(i + 1) % 8] = 1.5 - 3 * (i % 2) * (i % 3 % 2) }");
  std::string table = bmc({"sample", "truth.bm", "-n", std::to_string(rows)}).out;
  Random random(0);
  for (std::size_t at = table.find('\n'); at < table.size(); ++at) {
    if (std::isdigit(table[at]) != 0 && random.chance(missing)) table[at] = '?';
  }
  write_file("data.csv", table);
}

void check_close(const std::vector<double>& found, const std::vector<double>& wanted, double margin) {
  REQUIRE(found.size() == wanted.size());
  for (std::size_t index = 0; index < found.size(); ++index)
    CHECK(found[index] == Approx(wanted[index]).margin(margin));
}

}  // namespace

TEST_CASE("persistent chains reach the exact fit") {
  const Scratch scratch;
  const auto [text, missing, options] = GENERATE(table<std::string, double, Arguments>({
      {"units binary; output s[8]; s -- s", 0, {}},
      {"temperature 2; output s[8]; s -- s", 0, {"--l2", "0.03"}},
      {"output s[8]; s -- s", 0, {"--l1", "0.04"}},
      {"output s[8]; s[0..4] -- s[4..8]; s[0] -- s[1] = 0.3 fixed; bias s[2] = -0.2 fixed", 0, {}},
      {"units binary; output s[8]; s -- s", 0.15, {}},
  }));
  CAPTURE(text, missing, options);
  write_ring(2000, missing);
  write_file("net.bm", text);
  const Document exact = train(options);
  const std::vector<double> wanted = saved_values();
  Arguments sampled = options;
  sampled.insert(sampled.end(), {"--method", "persistent"});
  const Document found = train(sampled);
  CHECK(found.text("/stop_reason") == "matched");
  CHECK(found.text("/exact") == "true");
  CHECK(found.number("/loss") == Approx(exact.number("/loss")).margin(2e-3));
  CHECK(found.number("/edges") == Approx(exact.number("/edges")).margin(1));
  check_close(saved_values(), wanted, 0.06);
}

TEST_CASE("persistent chains train hidden units about as well as exact gradients") {
  const Scratch scratch;
  write_ring(2000);
  write_file("net.bm", "output s[8]; hidden h[3]; s -- h; " +
                           GENERATE(as<std::string>{}, "", "s[0..3] -- s[0..3]", "h -- h"));
  const double found =
      train({"--batch-size", "50", "--iterations", "3000", "--threads", "1"}).number("/loss");
  const std::string saved = read_file("out.bm");
  train({"--batch-size", "50", "--iterations", "3000"});
  CHECK(read_file("out.bm") == saved);
  CHECK(found < train({"--iterations", "100"}, "out.bm").number("/loss") + 0.02);
}

TEST_CASE(
    "persistent chains fit bursts, where the pseudolikelihood's model has all its weight in the wrong mode") {
  const Scratch scratch;
  std::string table;
  Random random(0);
  for (int row = 0; row < 3000; ++row) {
    const double rate = random.chance(0.1) ? 0.45 : 0.02;
    for (int cell = 0; cell < 16; ++cell)
      table += fmt::format("{:d}{}", random.chance(rate), cell < 15 ? ',' : '\n');
  }
  write_file("data.csv", table);
  write_file("net.bm", "units binary; output s[16]; s -- s");
  const Document found = train({"--method", "persistent"});
  CHECK(found.text("/stop_reason") == "matched");
  CHECK(found.number("/loss") == Approx(train({}).number("/loss")).margin(2e-3));
}

TEST_CASE("more training by persistent chains does not spoil a machine") {
  const Scratch scratch;
  write_ring(2000);
  write_file("net.bm", "output s[8]; hidden h[3]; s -- h");
  const double before = train({"--iterations", "200"}).number("/loss");
  CHECK(train({"--batch-size", "5", "--iterations", "100", "--step", "1"}, "out.bm").number("/loss") <=
        before + 1e-12);
}

TEST_CASE("cells that are drawn for missing ones are no evidence for edges") {
  const Scratch scratch;
  write_ring(4000, 0.4);
  bmc_json({"search", "data.csv", "--lasso", "-o", "out.bm"});
  CHECK(parse(read_file("out.bm")).edge_names() == parse(read_file("truth.bm")).edge_names());
}

TEST_CASE("a sampled fit that ends far from the data says so") {
  const Scratch scratch;
  write_ring(2000);
  write_file("net.bm", "output s[8]; s -- s = 0");
  const Arguments method = GENERATE(Arguments{"--method", "persistent"}, Arguments{"--engine", "gibbs"});
  const Document report = train({method[0], method[1], "--iterations", "2"});
  CHECK(report.text("/stop_reason") == "iterations");
  CHECK_THAT(report.text("/warnings/0"), Catch::Contains("match the data's"));
}

TEST_CASE("columns that are never on together are named") {
  const Scratch scratch;
  write_file("net.bm", "units binary; output a, b, c; {a, b, c} -- {a, b, c}");
  write_file("data.csv", "a,b,c\n0,0,0\n1,0,0\n0,1,0\n0,0,1\n1,0,1\n0,1,1\n");
  CHECK_THAT(train({"--method", GENERATE("lbfgs", "pseudo", "persistent")}).text("/warnings/0"),
             Catch::StartsWith("never on together: a--b."));
}

TEST_CASE("pseudolikelihood comes close to the likelihood's fit, also with missing cells") {
  const Scratch scratch;
  write_ring(10'000, GENERATE(0.0, 0.1));
  write_file("net.bm", "units binary; output s[8]; s -- s");
  const double least = train({}).number("/loss");
  const std::vector<double> wanted = saved_values();
  const Document report = train({"--method", "pseudo"});
  CHECK(report.number("/loss") == Approx(least).margin(1e-3));
  CHECK(report.has("/pseudo_loss"));
  check_close(saved_values(), wanted, 0.08);
}

TEST_CASE("each model of a path is the fit of its penalty alone") {
  const Scratch scratch;
  write_ring(1000);
  write_file("net.bm", "output s[8]; s -- s");
  const std::string method = GENERATE("lbfgs", "pseudo", "persistent");
  const Document path = train({"--method", method, "--select", "ebic", "--l1", "0.2,0.06,0.05"});
  for (const std::string at : {"/candidates/0/", "/candidates/1/", "/candidates/2/"}) {
    const Document alone = train({"--method", method, "--l1", path.text(at + "l1")});
    const std::string loss = method == "pseudo" ? "pseudo_loss" : "loss";
    CHECK(path.number(at + loss) ==
          Approx(alone.number("/" + loss)).margin(method == "persistent" ? 2e-3 : 1e-6));
    CHECK(path.number(at + "edges") == alone.number("/edges"));
  }
}

TEST_CASE("a path of bmc's own starts with no edge and finds the ring") {
  const Scratch scratch;
  write_ring(3000);
  write_file("net.bm", "units binary; output s[8]; s -- s");
  const std::string selection = GENERATE("ebic", "cv");
  const Document report = train({"--method", GENERATE("lbfgs", "pseudo"), "--select", selection, "--refit"});
  CHECK(report.number("/candidates/0/edges") == 0);
  CHECK(report.number("/candidates/1/edges") > 0);
  CHECK(report.number("/edges") >= 8);
  CHECK(report.number("/edges") <= (selection == "cv" ? 14 : 8));
}

TEST_CASE("a path of bmc's own takes short steps where all pairs are about as correlated") {
  const Scratch scratch;
  write_file("truth.bm", "output s[9]; for i in 0..9 { s[i] -- s[(i + 1) % 9] = 1.3 }");
  REQUIRE(bmc({"sample", "truth.bm", "-n", "1000", "-o", "data.csv"}).status == 0);
  write_file("net.bm", "output s[9]; s -- s");
  const Document report = train({"--select", "ebic", "--refit"});
  CHECK(report.number("/candidates/1/edges") <= 4);
  CHECK(report.number("/edges") == Approx(9).margin(3));
}

TEST_CASE("a search by the lasso saves the exact fit of the true edges, with their errors") {
  const Scratch scratch;
  write_ring(3000, GENERATE(0.0, 0.1));
  const Document found = bmc_json({"search", "data.csv", "--lasso", "-o", "net.bm", "--table", "table.csv"});
  const Network network = parse(read_file("net.bm"));
  CHECK(network.edge_names() == parse(read_file("truth.bm")).edge_names());
  const Document again = train({"--standard-errors"});
  check_close(network.values, saved_values(), 1e-5);
  CHECK(found.number("/loss") == Approx(again.number("/loss")));
  for (const std::string& name : network.parameter_names())
    CHECK(found.number("/standard_errors/" + name) ==
          Approx(again.number("/standard_errors/" + name)).epsilon(1e-4));
  CHECK(std::ranges::count(read_file("table.csv"), '\n') == 17);
}

TEST_CASE(
    "a search by the lasso takes many states and inputs, bounds its weights, and finds nothing in noise") {
  const Scratch scratch;
  write_file("truth.bm",
             "format 2; units binary; output a of 3, b of 4, x, y, z, noise[6]\n"
             "a:1 -- b:2 = 2; x -- a:2 = 1.5; forbid y -- z");
  REQUIRE(bmc({"sample", "truth.bm", "-n", "1500", "-o", "data.csv"}).status == 0);
  const Document found = bmc_json({"search", "data.csv", "--lasso", "--inputs", "x", "-o", "out.bm"});
  CHECK(found.number("/edges") == 3);
  CHECK_THAT(found.text("/warnings/0"), Catch::StartsWith("never on together: y--z."));
  CHECK(std::ranges::min(saved_values()) == Approx(-6).margin(2));
}

TEST_CASE("the bootstrap agrees with the standard errors, on any number of threads") {
  const Scratch scratch;
  write_file("net.bm", "units binary; output a, b; a -- b");
  write_file("data.csv", "a,b,n\n0,0,400\n0,1,100\n1,0,200\n1,1,300\n");
  const Document report = train({"--weight-column", "n", "--bootstrap", "600"});
  const double reach = 1.96 * std::sqrt((1.0 / 400) + (1.0 / 100) + (1.0 / 200) + (1.0 / 300));
  CHECK(report.number("/bootstrap/lower/a--b") == Approx(std::log(6) - reach).margin(0.05));
  CHECK(report.number("/bootstrap/upper/a--b") == Approx(std::log(6) + reach).margin(0.05));
  CHECK(train({"--weight-column", "n", "--bootstrap", "600", "--threads", "1"}).leaves() == report.leaves());
}

TEST_CASE("the bootstrap tells how often each edge is kept") {
  const Scratch scratch;
  write_ring(3000);
  const Document report = bmc_json({"search", "data.csv", "--lasso", "--bootstrap", "30", "-o", "out.bm"});
  CHECK(report.number("/bootstrap/kept/s[2]--s[3]") == 1);
  double others = -8 - 8;  // the ring and the biases
  for (const auto& [key, text] : report.leaves())
    others += key.starts_with("/bootstrap/kept/") ? report.number(key) : 0;
  CHECK(others == Approx(1).margin(1));
}

TEST_CASE("methods say what they cannot train") {
  const Scratch scratch;
  write_file("data.csv", "a,b\n0,0\n0,1\n1,1\n");
  const auto [text, options, cause] = GENERATE(table<std::string, Arguments, std::string>({
      {"output a, b; hidden h; {a, b} -- h", {"--method", "pseudo"}, "cannot train hidden units"},
      {"output a, b; a -- b", {"--method", "pseudo", "--standard-errors"}, "--bootstrap gives intervals"},
      {"param J; output a, b; a -- b = J", {"--method", "persistent"}, "has tied parameters"},
      {"output a, b; a -- b", {"--method", "persistent", "--engine", "exact"}, "does not allow"},
      {"input a; output b; a -- b", {"--batch-size", "5"}, "is conditional on inputs"},
      {"output a, b; a -- b", {"--method", "adam", "--batch-size", "5"}, "needs --method persistent"},
  }));
  write_file("net.bm", text);
  Arguments all{"train", "net.bm", "data.csv", "-o", "out.bm"};
  all.insert(all.end(), options.begin(), options.end());
  const Outcome outcome = bmc(all);
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, Catch::Contains(cause));
}

}  // namespace bmc::test
