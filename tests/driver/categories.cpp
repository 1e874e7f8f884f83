// Training, scores and predictions with many-state units, longer terms and forbidden products.
#include <fmt/format.h>

#include <array>
#include <cmath>
#include <map>

#include "runtime/learn/features.hpp"
#include "runtime/learn/lasso.hpp"
#include "runtime/model/source_text.hpp"
#include "runtime/support/files.hpp"
#include "support/catch.hpp"
#include "support/command.hpp"
#include "support/enumerate.hpp"
#include "support/networks.hpp"

namespace bmc::test {
namespace {

using Arguments = std::vector<std::string>;
using Rows = std::vector<std::vector<double>>;  // a value or NaN for each unit

Document train(const std::string& source, const Arguments& options = {}) {
  write_file("net.bm", source);
  Arguments arguments{"train", "net.bm", "d.csv", "-o", "out.bm"};
  arguments.insert(arguments.end(), options.begin(), options.end());
  return bmc_json(arguments);
}

Network trained() {
  return parse(read_file("out.bm"));
}

void write_rows(const Network& network, const Rows& rows, const std::vector<double>& weights = {}) {
  const std::vector<UnitId> units = network.visible_units();
  std::string text =
      fmt::format("{}{}\n", fmt::join(network.unit_names(units), ","), weights.empty() ? "" : ",w");
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (const UnitId unit : units) text += fmt::format("{},", rows[row][unit]);
    if (!weights.empty()) text += fmt::format("{},", weights[row]);
    text.back() = '\n';
  }
  write_file("d.csv", text);
}

// Exact draws of a network with no inputs.
Rows draw(const Network& network, std::size_t count, double missing = 0) {
  const Enumeration all = enumerate(network);
  Random random(1);
  Rows rows;
  while (rows.size() < count) {
    std::size_t index = 0;
    for (double left = random.uniform(); index + 1 < all.chances.size() && left >= all.chances[index];
         ++index)
      left -= all.chances[index];
    std::vector<double>& row = rows.emplace_back(all.states[index]);
    for (UnitId unit = 0; unit < row.size(); ++unit) {
      if (network.roles[unit] == Role::Hidden || random.chance(missing)) row[unit] = NAN;
    }
  }
  return rows;
}

struct Loss {
  double value = 0;
  std::vector<double> gradient;
};

Loss enumerated_loss(const Network& network, const Rows& rows) {
  const Enumeration free = enumerate(network);
  const double share = 1 / static_cast<double>(rows.size());
  Loss loss{free.log_z, free.gradient};
  for (const std::vector<double>& row : rows) {
    const Enumeration clamped = enumerate(network, row);
    loss.value -= share * clamped.log_z;
    for (std::size_t index = 0; index < loss.gradient.size(); ++index)
      loss.gradient[index] -= share * clamped.gradient[index];
  }
  return loss;
}

Rows numbers_of(const std::string& csv) {
  Rows rows;
  for (std::size_t at = csv.find('\n'); at + 1 < csv.size(); at = csv.find_first_of(",\n", at + 1)) {
    if (csv[at] == '\n') rows.emplace_back();
    rows.back().push_back(std::stod(csv.substr(at + 1, 30)));
  }
  return rows;
}

std::string warnings_of(const Document& report) {
  std::string text;
  for (const auto& [pointer, leaf] : report.leaves()) text += pointer.starts_with("/warnings/") ? leaf : "";
  return text;
}

const std::string kMixed =
    "output a of 3, b of 4, c, d; hidden h of 3\n"
    "a -- b = 0.4; b -- c = -0.5; a:0 -- c -- d = 0.7; h -- a = -0.6; h:2 -- d = 0.9\n"
    "forbid a:2 -- b:0; forbid c:0 -- d:1 -- b:3";

}  // namespace

TEST_CASE("a saturated two-way table has the weights and errors of its log odds ratios") {
  const Scratch scratch;
  const std::array<std::array<double, 3>, 3> counts{{{30, 10, 7}, {5, 35, 12}, {9, 4, 21}}};
  std::string text = "colour;item;n\n";
  for (std::size_t colour = 0; colour < 3; ++colour) {
    for (std::size_t item = 0; item < 3; ++item)
      text += fmt::format("{};{};{}\n", std::array{"Red", "green", "blue"}.at(colour), item + 1,
                          counts.at(colour).at(item));
  }
  write_file("d.csv", text);
  const Document report = train(
      R"(output colour of 3, item of 3; colour -- item
                                   states colour = "red", "green", "blue"; states item = "1", "2", "3")",
      {"--weight-column", "n", "--standard-errors", "--table", "t.csv", "--method", GENERATE("lbfgs", "cg")});
  const std::vector<double> values = trained().values;
  for (std::size_t index = 0; index < 4; ++index) {
    const std::size_t colour = 1 + (index / 2);
    const std::size_t item = 1 + (index % 2);
    const std::array four{counts.at(colour).at(item), counts[0][0], counts.at(colour)[0], counts[0].at(item)};
    CHECK_THAT(values[index], WithinAbs(std::log(four[0] * four[1] / four[2] / four[3]), 1e-6));
    CHECK_THAT(report.number(fmt::format("/standard_errors/colour:{}--item:{}", colour, item)),
               WithinAbs(std::sqrt((1 / four[0]) + (1 / four[1]) + (1 / four[2]) + (1 / four[3])), 1e-6));
  }
  CHECK_THAT(values[4], WithinAbs(std::log(5 / 30.), 1e-6));
  CHECK_THAT(report.number("/standard_errors/bias(colour:1)"),
             WithinAbs(std::sqrt((1 / 5.) + (1 / 30.)), 1e-6));
  CHECK_THAT(report.number("/information_gain"), WithinAbs(0, 1e-12));
  CHECK(report.number("/edges") == 1);
  CHECK(!report.has("/on_states/colour"));
  CHECK(warnings_of(report).empty());
  CHECK_THAT(read_file("t.csv"), contains("colour=blue item=2"));
}

TEST_CASE("a planted Potts ring is recovered from its distribution, exactly or by sampling") {
  const Scratch scratch;
  const auto ring = [](const std::string& values) {
    return "output s[4] of 3; param J" + values +
           "\nfor i in 0..4 { for k in 0..3 { s[i]:k -- s[(i + 1) % 4]:k = J } }";
  };
  const Network planted = parse(ring(" = 0.8; bias s[1]:2 = -0.5"));
  const Enumeration all = enumerate(planted);
  write_rows(planted, all.states, all.chances);
  train(ring(" = 0"), {"--weight-column", "w"});
  CHECK_THAT(trained().values, near(planted.values, 1e-6));
  train(ring(" = 0"),
        {"--weight-column", "w", "--engine", "gibbs", "--iterations", "300", "--check-every", "300"});
  CHECK_THAT(trained().values, near(planted.values, 0.05));
}

TEST_CASE("softmax regression is recovered whatever its input's offset and scale") {
  const Scratch scratch;
  const Network planted = parse(
      "input real x; input g of 3; output y of 3\n"
      "x -- y:1 = 0.02; x -- y:2 = -0.01; g -- y = 0.5; bias y:1 = -200; bias y:2 = 100");
  Rows rows;
  std::vector<double> weights;
  for (int pattern = 0; pattern < 12; ++pattern) {
    const Enumeration all =
        enumerate(planted, std::vector<double>{9900. + (20 * pattern), pattern % 3 * 1., NAN});
    rows.insert(rows.end(), all.states.begin(), all.states.end());
    weights.insert(weights.end(), all.chances.begin(), all.chances.end());
  }
  write_rows(planted, rows, weights);
  const Document report =
      train("input real x; input g of 3; output y of 3; {x, g} -- y", {"--weight-column", "w"});
  CHECK_THAT(trained().values, near(planted.values, 1e-4));
  CHECK(report.number("/iterations") < 60);
}

TEST_CASE("scores and fits with missing cells, hidden states and forbidden ones agree with enumeration") {
  const Scratch scratch;
  // The second is wide enough that rows are filled in every way.
  const std::string source =
      GENERATE(as<std::string>{}, kMixed, "output s[7] of 3; s -- s = 0.1; forbid s[0]:1 -- s[1]:2");
  const Network planted = parse(source);
  const Rows rows = draw(planted, 150, 0.1);
  write_rows(planted, rows);
  write_file("net.bm", source);
  const Document score = bmc_json({"score", "net.bm", "d.csv"});
  const Loss expected = enumerated_loss(planted, rows);
  CHECK_THAT(score.number("/loss"), WithinAbs(expected.value, 1e-10));
  for (std::size_t index = 0; index < planted.values.size(); ++index)
    CHECK_THAT(score.number("/gradient/" + planted.parameter_name(index)),
               WithinAbs(expected.gradient[index], 1e-9));
  if (source != kMixed) return;
  const Document report = train(source, {"--restarts", "2", "--l2", "0.01"});
  CHECK_THAT(report.number("/loss"), WithinAbs(enumerated_loss(trained(), rows).value, 1e-10));
  CHECK(report.number("/loss") < expected.value);
}

TEST_CASE("a group lasso meets its optimality conditions, and drops whole pairs") {
  const Scratch scratch;
  const std::string units = "output a of 3, b of 4, c, d of 3; ";
  const std::string full = units + "{a, b, c, d} -- {a, b, c, d}; a -- c -- d; b:0 -- c";
  const Network planted = parse(units + "a -- b = 0.9; a:0 -- b:3 = 1; c -- d = 0.6");
  const Rows rows = draw(planted, 2000);
  write_rows(planted, rows);
  const auto [method, tolerance] =
      GENERATE(std::pair("lbfgs", 1e-7), std::pair("adam", 1e-3), std::pair("gd", 1e-3));
  constexpr double kL1 = 0.02;
  Arguments options{"--l1", fmt::to_string(kL1), "--l2", "0.01", "--method", method};
  if (options.back() == "gd") options.insert(options.end(), {"--step", "0.8"});
  const Document report = train(full, options);
  const Network fitted = trained();
  const std::vector<double> gradient = enumerated_loss(fitted, rows).gradient;
  std::map<std::string, std::vector<std::size_t>> by_units;
  for (std::size_t index = 0; index < gradient.size(); ++index) {
    std::string name = fitted.parameter_name(index);
    if (name.starts_with("bias")) CHECK_THAT(gradient[index], WithinAbs(0, tolerance));
    std::erase_if(name, [](char letter) { return letter < 'a'; });
    if (!name.starts_with("bias")) by_units[name].push_back(index);
  }
  Arguments kept;
  for (const auto& [name, group] : by_units) {
    double length = 0;
    double pull = 0;
    for (const std::size_t index : group) {
      length = std::hypot(length, fitted.values[index]);
      pull = std::hypot(pull, gradient[index]);
    }
    if (length == 0) {
      CHECK(pull <= kL1);
      continue;
    }
    kept.push_back(name);
    for (const std::size_t index : group)
      CHECK_THAT(gradient[index] + ((0.01 + (kL1 / length)) * fitted.values[index]), WithinAbs(0, tolerance));
  }
  CHECK(kept == Arguments{"ab", "cd"});
  CHECK(report.number("/edges") == 2);
  if (method != std::string("lbfgs")) return;

  const Document chosen =
      train(full, {"--l1", "1,0.02,0.001", "--select", "ebic", "--refit", "--standard-errors"});
  CHECK(chosen.number("/edges") == 2);
  CHECK(chosen.text("/standard_errors/a:1--d:1") == "null");
  // Six weights and two more are kept, with eight biases, in two sets of units among seven.
  CHECK_THAT(chosen.number("/candidates/1/criterion"),
             WithinAbs((4000 * chosen.number("/loss")) + (16 * std::log(2000)) + (2 * std::log(7)), 1e-6));
  CHECK_THAT(chosen.number("/loss"), WithinAbs(train(units + "a -- b; c -- d").number("/loss"), 1e-10));
}

TEST_CASE("pairs whose terms are all 0 add no width, and are still measured") {
  const Scratch scratch;
  const std::string chain =
      "input real x; input g of 3; output s[24] of 3, c; x -- s[0] = 0.3; bias s:2 = 0.1; c -- s[1] = 0.4\n"
      "for i in 0..23 { s[i] -- s[i + 1] = 0.5 }; forbid g:1 -- s[2]:1\n";
  const std::string probes = "g -- s[5] = 0; x -- s[3] = 0; c -- s[4] = 0; c:0 -- s[2] = 0\n";
  write_file("narrow.bm", chain + probes + "s[0] -- s[2] = 0; s[2] -- s[4] = 0");
  write_file("wide.bm", chain + probes + "for i in 0..22 { s[i] -- s[i + 2..24] = 0 }");
  const Network network = parse(chain);
  Random random(3);
  Rows rows(12);
  for (std::vector<double>& row : rows) {
    for (UnitId unit = 0; unit < network.unit_count(); ++unit)
      row.push_back(unit == 4 || (unit > 1 && random.chance(0.2)) ? NAN
                                                                  : random_value(random, network, unit));
  }
  write_rows(network, rows);
  const Document narrow = bmc_json({"score", "narrow.bm", "d.csv"});
  const Document wide = bmc_json({"score", "wide.bm", "d.csv"});
  CHECK(wide.text("/exact") == "true");
  for (const auto& [pointer, leaf] : narrow.leaves()) {
    if (pointer == "/loss" || pointer.starts_with("/gradient/"))
      CHECK_THAT(wide.number(pointer), WithinAbs(narrow.number(pointer), 1e-10));
  }
  CHECK(bmc({"predict", "wide.bm", "d.csv", "--map", "--engine", "exact"}).out ==
        bmc({"predict", "narrow.bm", "d.csv", "--map"}).out);
}

TEST_CASE("parameters are of one group if they join the same sets of units") {
  const std::vector<std::uint32_t> groups =
      learn::penalty_groups(parse("output s[3] of 3, t; param J = 0; param K = 0; param L = 0\n"
                                  "for i in 0..2 { s[i]:1 -- s[i + 1]:1 = J; s[i]:2 -- s[i + 1]:2 = K "
                                  "}\ns[0]:1 -- s[1]:2 = L; s[0]:2 -- s[1]:1"));
  CHECK(groups[0] == groups[1]);
  CHECK(groups[1] != groups[2]);
  CHECK(groups[2] == groups[3]);
  CHECK(groups[4] == kNone);
}

TEST_CASE("a group shrinks to the least of its penalty and its steps") {
  learn::Lasso lasso;
  const std::array strengths{0.5, 2.0, 1.0};
  for (const double strength : strengths) lasso.add_axis(strength, lasso.size() == 0);
  const std::array start{1.0, -2.0, 0.5};
  const std::array steps{3.0, 0.1, GENERATE(0.0, 1.0)};
  std::array point = start;
  lasso.shrink(point, steps);
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const double slope = std::pow(strengths.at(axis), 2) * point.at(axis) / lasso.value(point);
    CHECK_THAT(point.at(axis) + (steps.at(axis) * slope), WithinAbs(start.at(axis), 1e-12));
  }
}

TEST_CASE("a fit tells of states that never occur and of redundant parameters") {
  const Scratch scratch;
  write_file("d.csv", "a,b\n0,0\n0,1\n1,0\n1,1\n0,1\n");
  CHECK_THAT(warnings_of(train(R"(output a of 3, b; states a = "0", "1", "many")")),
             contains("states that never occur: a=many."));
  write_file("d.csv", "a,b\n0,0\n0,1\n1,0\n1,1\n2,0\n2,1\n2,1\n");
  // From the curvature, and for a fit that is cut short, from the structure.
  for (const std::string iterations : {"1000", "1"}) {
    CHECK_THAT(warnings_of(train("output a of 3, b; a -- b; a:0 -- b", {"--iterations", iterations})),
               contains("not identified: a:0--b, a:1--b, a:2--b, bias(b)."));
  }
}

TEST_CASE("a row that no state allows is an error that names it") {
  const Scratch scratch;
  const std::string source =
      "input x; output a of 3, b; forbid x:1 -- a:2; forbid x:0 -- b:1 -- a:0\n"
      "forbid x:0 -- b:1 -- a:1; forbid x:0 -- b:1 -- a:2; states a = p, q, r";
  write_file("net.bm", source + GENERATE("", "; hidden h; h -- a"));
  for (const auto& [row, cause] : {std::pair("1,r,0", "this row has x=1, a=r, which the network forbids"),
                                   {"0,,1", "the network forbids every state that agrees with this row"}}) {
    write_file("d.csv", fmt::format("Title\nx,a,b\n1,,1\n\n0,r,0\n{0}\n1,q,1\n{0}\n", row));
    for (const Arguments& arguments : {Arguments{"train", "net.bm", "d.csv", "-o", "out.bm"},
                                       {"score", "net.bm", "d.csv"},
                                       {"predict", "net.bm", "d.csv", "--impute"},
                                       {"predict", "net.bm", "d.csv", "--impute", "--map"}}) {
      const Outcome outcome = bmc(arguments);
      CHECK(outcome.status == 1);
      CHECK_THAT(outcome.err, contains(fmt::format("d.csv:6: error: {}", cause)));
    }
  }
  write_file("d.csv", "x,a,b\n1,p,1\n0,r,0\n1,q,0\n");
  CHECK(bmc({"train", "net.bm", "d.csv", "-o", "out.bm", "--noise", "0.5,0.5", "--iterations", "5"}).status ==
        0);
}

TEST_CASE("predictions have a column for each state, and the likeliest outputs of enumeration") {
  const Scratch scratch;
  Network network = parse(GENERATE(
      as<std::string>{}, kMixed, "output a of 3, b of 4, c, d; a -- {b, c}; b -- c -- d; forbid a:1 -- d:1"));
  Random random(2);
  for (double& value : network.values) value = random.uniform(-1, 1);
  network.set_values(network.values);
  write_file("net.bm", network_source(network, ""));
  Rows rows = draw(network, 30, 0.6);
  write_rows(network, rows);
  const Outcome outcome = bmc({"predict", "net.bm", "d.csv", "--impute"});
  CHECK(outcome.out.starts_with("a:0,a:1,a:2,b:0,b:1,b:2,b:3,c,d\n"));
  const Rows chances = numbers_of(outcome.out);
  const Rows likeliest = numbers_of(bmc({"predict", "net.bm", "d.csv", "--impute", "--map"}).out);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const Enumeration all = enumerate(network, rows[row]);
    std::vector<double> expected(all.marginals.begin(), all.marginals.begin() + 7);
    expected.insert(expected.end(), {all.marginals[8], all.marginals[10]});
    CHECK_THAT(chances.at(row), near(expected, 1e-9));
    std::map<std::vector<double>, double> of_outputs;
    for (std::size_t index = 0; index < all.states.size(); ++index)
      of_outputs[{all.states[index].begin(), all.states[index].begin() + 4}] += all.chances[index];
    for (const auto& [outputs, chance] : of_outputs)
      CHECK(chance <= of_outputs.at(likeliest.at(row)) + 1e-12);
  }

  write_file("net.bm", R"(output c of 3; states c = "red", "=green", "blue, dark"; bias c:1 = 1)");
  write_file("d.csv", "c\nNA\n\"blue, dark\"\n");
  CHECK(bmc({"predict", "net.bm", "d.csv", "--impute", "--map"}).out == "c\n'=green\n\"blue, dark\"\n");
  CHECK(bmc({"predict", "net.bm", "d.csv"}).out.starts_with("c:red,c:=green,\"c:blue, dark\"\n"));
}

}  // namespace bmc::test
