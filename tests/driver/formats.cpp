#include <cmath>
#include <iterator>
#include <sstream>

#include "compiler/front/formats/formats.hpp"
#include "compiler/plot/network.hpp"
#include "runtime/support/files.hpp"
#include "support/catch.hpp"
#include "support/command.hpp"
#include "support/enumerate.hpp"
#include "support/networks.hpp"

namespace bmc::test {
namespace {

Network converted(const std::string& file) {
  const Outcome outcome = bmc({"convert", file, "back.bm"});
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  return parse(read_file("back.bm"));
}

std::vector<double> numbers_after_title(const std::string& file) {
  const std::string text = read_file(file);
  std::istringstream stream(text.substr(text.find('\n')));
  return {std::istream_iterator<double>(stream), {}};
}

}  // namespace

TEST_CASE("a round trip through each format keeps every state's energy") {
  const Scratch scratch;
  const std::string format = GENERATE("uai", "coo", "json", "mc", "qubo");
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Random random(seed);
    std::string source = random_network_source(random, 6);
    if (source.find("real") != std::string::npos) continue;
    if (format == "mc")
      source = fmt::format("output s[4], alone; s -- s = {}; bias {{s, alone}} = 0 fixed",
                           random.uniform(-1e-7, 1e-7));
    write_file("net.bm", source);
    REQUIRE(bmc({"convert", "net.bm", "net." + format}).status == 0);
    const Network original = parse(source);
    std::vector<double> energies = enumerate(original).energies;
    for (double& energy : energies) energy /= original.temperature;
    CAPTURE(format, source);
    CHECK_THAT(enumerate(converted("net." + format)).energies, near(energies));
  }
}

TEST_CASE("a round trip through UAI keeps every state's weight in any network") {
  Random random(1);
  for (int round = 0; round < 100; ++round) {
    const Network network = random_general_network(random, 6);
    if (std::ranges::count(network.roles, Role::RealInput) > 0) continue;
    const std::string text = formats::write_model(network, formats::Format::Uai).text;
    const Network again = formats::read_model({"a.uai", text}, formats::Format::Uai).network;
    CAPTURE(text);
    REQUIRE(again.state_counts == network.state_counts);
    REQUIRE(std::ranges::all_of(again.parameters, &Parameter::given));
    for (int draw = 0; draw < 20; ++draw) {
      std::vector<double> state;
      std::vector<double> same;
      for (UnitId unit = 0; unit < network.unit_count(); ++unit) {
        state.push_back(random_value(random, network, unit));
        same.push_back(Network::state_of(state.back()));
      }
      REQUIRE((again.violated(same.data()) == nullptr) == (network.violated(state.data()) == nullptr));
      if (network.violated(state.data()) == nullptr)
        REQUIRE_THAT(again.energy(same.data()),
                     WithinAbs(network.energy(state.data()) / network.temperature, 1e-12));
    }
  }
}

TEST_CASE("UAI factors of any order are merged, and two-state pairs with no zero stay edges") {
  const Scratch scratch;
  write_file("a.uai", "BAYES 3 2 3 2 3  2 1 0  2 0 1  2 0 2  6 1 2 3 0 1 6  6 1 1 1 1 1 0.5  4 1 1 1 3");
  const Network network = converted("a.uai");
  CHECK(network.parameter_names() ==
        std::vector<std::string>{"x0--x2", "x0:0--x1:1", "x0:1--x1:0", "x0:1--x1:2"});
  CHECK_THAT(network.values, near({std::log(3), std::log(3), std::log(2), std::log(3)}));
  CHECK(network.forbidden == std::vector<Product>{{{0, 1}, {1, 1}}});

  write_file("a.evid", "1 1 2");
  bmc_json({"infer", "a.uai", "--evidence", "a.evid", "--pr", "a.PR", "--mar", "a.MAR"});
  CHECK_THAT(numbers_after_title("a.PR"), near({std::log10(14)}));
  CHECK_THAT(numbers_after_title("a.MAR"),
             near({3, 2, 2 / 14.0, 12 / 14.0, 3, 0, 0, 1, 2, 4 / 14.0, 10 / 14.0}));
}

TEST_CASE("asia.csv is the distribution of asia.bm") {
  const Network network = parse(read_file(source_path("examples/asia.bm")));
  std::istringstream lines(read_file(source_path("examples/asia.csv")));
  std::string cell;
  std::getline(lines, cell);
  for (int row = 0; row < 128; ++row) {
    std::vector<double> state;
    while (state.size() < 7 && std::getline(lines, cell, ',')) state.push_back(cell == "yes" ? 1 : 0);
    std::getline(lines, cell);
    double chance = 0;
    state.push_back(0);
    for (const double either : {0, 1}) {
      state.back() = either;
      if (network.violated(state.data()) == nullptr) chance += std::exp(-network.energy(state.data()));
    }
    REQUIRE_THAT(chance / std::stod(cell), WithinAbs(1, 1e-12));
  }
}

TEST_CASE("explain shows tables, categorical units and forbidden products") {
  const Scratch scratch;
  write_file("net.bm",
             "input x; output a, b, c of 3; a -- c:2; x -- a -- b; x:1 -- b; forbid c:0 -- b:1 -- x:0; bias "
             "c = 0 fixed");
  const std::string formulas = bmc({"explain", "net.bm"}).out;
  CHECK_THAT(formulas, contains("v(b) = (b(b) + w(x:1, b) x:1) / T\n"));
  CHECK_THAT(formulas, contains("f(a, b) = w(x, a, b) x a b / T\n"));
  CHECK_THAT(formulas, contains("f(b, c) = 0, or -inf where x:0 b:1 c:0 is 1\n"));
  CHECK_THAT(formulas, contains(" + f(a, c)") || contains("(f(a, c)"));
  CHECK_THAT(plot::draw_network(parse(read_file("net.bm"))).svg, contains("#009e73") && !contains("nan"));
  const std::string dot = bmc({"explain", "net.bm", "--dot"}).out;
  CHECK_THAT(dot,
             contains("c\\n3 states") && contains("1 forbidden") && contains("n1 -- n3 [label=\"1 term"));
}

TEST_CASE("each format's signs and orders are its own") {
  const Scratch scratch;
  // States count up with the first unit changing fastest.
  const auto [file, text, energies] = GENERATE(table<std::string, std::string, std::vector<double>>({
      {"a.uai",
       "MARKOV # two units\r\n2\r\n2 2\r\n3\r\n2 1 0\r\n1 1\r\n1 1\r\n4 1 2. 3e0 4\r\n2 1e-05 1\r\n2 1 2\r\n",
       {-std::log(1e-5), -std::log(2e-5), -std::log(6), -std::log(8)}},
      {"a.coo",
       "# vartype=SPIN\n7 3 1e-05\n3 7 2.\n\n3 3 0.5 # a field\n",
       {1.50001, -1.50001, -2.50001, 2.50001}},
      {"a.COO", "# vartype=BINARY\n0 1 -3\n1 1 1\n", {0, 0, 1, -2}},
      {"a.coo", "# my model, vartype=SPIN (by hand)\n0 1 1\n", {1, -1, -1, 1}},
      {"a.qubo",
       "c three variables\np qubo 0 3 3 2\n0 0 -1\n1 1 -2\n2 2 -2\nc couplers\n0 1 3\n1 2 1\n",
       {0, -1, -2, 0, -2, -3, -3, -1}},
      {"a.mc", "2 2 stray\r\n1 2 3\r\n2 1 1\r\n", {4, -4, -4, 4}},
      {"a.json",
       R"({"version": {"bqm_schema": "3.0.0"}, "variable_type": "BINARY", "offset": 2, "variable_labels": ["a", [1, 2]],
                     "linear_biases": [1, 0], "quadratic_biases": [-4], "quadratic_head": [1], "quadratic_tail": [0]})",
       {2, 3, 2, -1}},
  }));
  write_file(file, text);
  CHECK_THAT(enumerate(converted(file)).energies, near(energies));
}

TEST_CASE("what a format or a Boltzmann machine cannot hold is refused by name") {
  const Scratch scratch;
  const auto [file, text, target,
              cause] = GENERATE(table<std::string, std::string, std::string, std::string>({
      {"a.uai", "MARKOV 2 2 256", "b.bm", "a.uai:1:12: error: expected a number of states from 1 to 255"},
      {"a.uai", "MARKOV 3 2 2 2 1 3 0 1 0", "b.bm", "factor 0 names variable 0 twice"},
      {"a.uai", "MARKOV 2 2 3 1 2 0 1 4", "b.bm", "expected 6, the size of factor 0"},
      {"a.uai", "MARKOV 1 2 1 1 0 2 -1 1", "b.bm", "factor 0 has the entry -1"},
      {"a.uai", "MARKOV 1 2 1 0 1 0", "b.bm", "factor 0 is the constant 0"},
      {"a.bm", "output a of 3", "b.coo", "the format coo cannot hold 'a', a unit with 3 states"},
      {"a.bm", "output s[3]; s -- s -- s", "b.json", "cannot hold the term s[0]--s[1]--s[2]"},
      {"a.bm", "output s[2]; forbid s:1 -- s:1", "b.qubo",
       "cannot hold the forbidden product s[0]:1--s[1]:1"},
      {"a.bm", "output s[4] of 200; s:1 -- s:1 -- s:1 -- s:1", "b.uai", "passes the limit of 5x10^7 entries"},
      {"a.uai", "MARKOV 1 2 1 1 5", "b.bm", "expected a variable from 0 to 0, but found '5'"},
      {"a.uai", "MARKOV 1 2 1 1 0 2 1", "b.bm", "but the file ends here"},
      {"a.uai", "MARKOV 99999999999", "b.bm", "from 1 to 10000000"},
      {"a.coo", "0 1 1\n", "b.bm", "say --units bipolar or --units binary"},
      {"a.coo", "# vartype=SPIN\n0 1\n2 3 1\n", "b.bm",
       "a.coo:2:4: error: expected a bias, but the line ends here"},
      {"a.mc", "3 2\n1 2 1\n", "b.bm", "the file ends after 1 edges"},
      {"a.mc", "3 1\n0 2 1\n", "b.bm", "expected a node from 1 to 3"},
      {"a.mc", "2 2\n1 1 4\n1 2 -5\n", "b.bm",
       "a.mc:2:3: error: a line that joins node 1 to itself is no edge"},
      {"a.qubo", "0 1 3\n", "b.bm", "expected the line 'p qubo"},
      {"a.qubo", "p qubo 0 2 1 1\n0 0 1\n", "b.bm", "the file ends after 1 entries"},
      {"a.qubo", "p qubo 0 2 0 1\n0 2 1\n", "b.bm", "expected a node from 0 to 1"},
      {"G11.txt", "800 1600 \r\n1 793 1\r\n", "b.bm", "say --format maxcut"},
      {"a.txt", "c by hand\np qubo 0 2 0 0\n", "b.bm", "say --format qubo"},
      {"a.uai.gz", "\x1F\x8B\x08", "b.bm", "gunzip"},
      {"a.json", "{\"version\": nope}", "b.bm", "this is not valid JSON"},
      {"a.json", std::string(9999, '[') + std::string(9999, ']'), "b.bm", "a dimod model needs 'version'"},
      {"a.bm", "offset 1; output a; bias a = 0 fixed", "b.mc", "cannot hold the offset 1"},
      {"a.bm", "output a; bias a = 1", "b.mc", "cannot hold the bias of 'a'"},
      {"a.bm", "output a, b; a -- b = 1000", "b.uai", "exp(1000) for a--b"},
      {"a.bm", "input real x", "b.json", "the real input 'x'"},
  }));
  write_file(file, text);
  const Outcome outcome = bmc({"convert", file, target});
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, contains(cause));
  CHECK(scratch.files().size() == 1);
}

TEST_CASE("COO numbers have no exponent, and an offset is not lost in silence") {
  const Scratch scratch;
  write_file("net.bm", "offset 2; output x3, x9; x3 -- x9 = 1e-7");
  CHECK_THAT(bmc({"convert", "net.bm", "net.coo"}).err, contains("dimod skips"));
  CHECK_THAT(read_file("net.coo"), contains("\n3 9 -0.0000001\n"));
}

TEST_CASE("an export says when it renumbers units") {
  const Scratch scratch;
  write_file("net.bm", "output x1, x0");
  CHECK_THAT(bmc({"convert", "net.bm", "net.uai"}).err, contains("'x1' becomes 0"));
  CHECK(bmc({"convert", "net.bm", "net.coo"}).err.empty());
}

TEST_CASE("evidence in either form clamps units, and results are written as UAI files") {
  const Scratch scratch;
  write_file("a.uai", "MARKOV 2 2 2 1 2 0 1 4 1 2 3 7");
  write_file("a.evid", GENERATE("1 0 1", "1\n1 0 1\n"));
  bmc_json({"infer", "a.uai", "--evidence", "a.evid", "--pr", "a.PR", "--mar", "a.MAR"});
  CHECK_THAT(numbers_after_title("a.PR"), near({1}));
  CHECK_THAT(numbers_after_title("a.MAR"), near({2, 2, 0, 1, 2, 0.3, 0.7}));
}

TEST_CASE("the UAI models give their published answers", "[.public]") {
  const Scratch scratch;
  const std::string name = GENERATE("DBN_11", "DBN_14", "Grids_11", "Grids_12", "Grids_15", "Grids_18",
                                    "Segmentation_11", "Segmentation_13", "Promedus_11", "Promedus_24",
                                    "Pedigree_11", "CSP_12", "ObjectDetection_11", "Alchemy_11");
  const std::string model = public_data("uai/" + name + ".uai");
  CAPTURE(name);
  bmc_json({"infer", model, "--evidence", model + ".evid", "--pr", "a.PR", "--mar", "a.MAR", "--max-memory",
            "2G", "--engine", "exact"});
  // Both are printed to six significant digits.
  CHECK_THAT(numbers_after_title("a.PR"),
             Catch::Matchers::Approx(numbers_after_title(model + ".PR")).epsilon(5e-6));
  CHECK_THAT(numbers_after_title("a.MAR"), near(numbers_after_title(model + ".MAR"), 5.1e-7));
}

TEST_CASE("map proves the published optima", "[.public]") {
  const auto energy = [](const std::string& file, const std::string& option, const std::string& value) {
    return bmc_json({"map", public_data("spin-glass/" + file), option, value, "--engine", "exact"});
  };
  CHECK(energy("G11.txt", "--format", "maxcut").number("/cut") == 564);
  CHECK(energy("t2g10_5555.mc", "--format", "maxcut").number("/cut") == 6049461);
  CHECK_THAT(energy("chimera128_001.coo", "--units", "bipolar").number("/energy"),
             WithinAbs(-210.9333, 1e-4));
}

}  // namespace bmc::test
