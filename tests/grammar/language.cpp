#include <bit>
#include <cmath>
#include <set>

#include "compiler/front/sema/arguments.hpp"
#include "runtime/model/source_text.hpp"
#include "support/catch.hpp"
#include "support/networks.hpp"

namespace bmc::test {
namespace {

using Names = std::vector<std::string>;

Names parameter_names(const Network& network) {
  Names names;
  for (std::size_t index = 0; index < network.values.size(); ++index)
    names.push_back(network.parameter_name(index));
  return names;
}

Names edges_of(const std::string& text) {
  const Network network = parse(text);
  Names names;
  for (std::size_t edge = 0; edge < network.edges.size(); ++edge) names.push_back(network.edge_name(edge));
  return names;
}

double value_of(const std::string& expression) {
  return parse("output a; bias a = " + expression).values[0];
}

const std::string kTour = R"(format 1
network tour
units binary
temperature 1 / 2
offset -3
const L = 3
input asia, "short of breath"
input real age, x[2]
visible cancer, s[2][L]   # a comment
hidden h[L], none[0]
output y = {"reason.4",
            letter}
states asia = "neg", pos
param J = 0.4
{asia, age} -- h
h[0..2] -- cancer = 0.25
for i in 0..L {
  s[0][i] -- s[0][(i + 1) % L] = J
  s[0][i] -- s[1][i] = -2 * J; s[1][i] -- h[i // 2] = 1.5 fixed
}
y[0] -- y[1]
bias cancer = -1.2
bias s[1] = 0 fixed
)";

}  // namespace

TEST_CASE("every statement builds what it says") {
  const Network network = parse(kTour);
  CHECK(network.name == "tour");
  CHECK(network.coding == Coding::Binary);
  CHECK(network.temperature == 0.5);
  CHECK(network.offset == -3);
  CHECK(network.unit_count() == 17);
  CHECK(network.inputs().size() == 5);
  CHECK(network.edges.size() == 18);
  CHECK(network.spellings[network.spelling_of[0]].on() == "pos");
  CHECK(parameter_names(network) == Names{"J", "asia--h[0]", "asia--h[1]", "asia--h[2]", "age--h[0]",
                                          "age--h[1]", "age--h[2]", "cancer--h[0]", "cancer--h[1]",
                                          "reason.4--letter", "bias(cancer)", "bias(s[0][0])",
                                          "bias(s[0][1])", "bias(s[0][2])", "bias(h[0])", "bias(h[1])",
                                          "bias(h[2])", "bias(reason.4)", "bias(letter)"});
  CHECK(network.edge_name(10) == "s[0][0]--s[1][0]");
  CHECK(network.edges[10].weight.value(network.values.data()) == -0.8);
  CHECK_FALSE(network.parameters[1].given);
  CHECK(network.parameters[7].given);
}

TEST_CASE("sets join every pair of distinct units once") {
  CHECK(edges_of("hidden h[3]; h -- h") == Names{"h[0]--h[1]", "h[0]--h[2]", "h[1]--h[2]"});
  CHECK(edges_of("hidden h[1]; h -- h").empty());
  CHECK(edges_of("output a, b, c; {b, a, a} -- {b, c,}") == Names{"a--b", "a--c", "b--c"});
  CHECK(edges_of("output a, s[2][2]; a -- s[0..2][1]") == Names{"a--s[0][1]", "a--s[1][1]"});
  CHECK(edges_of("output a, b; a -- b = 0 fixed").empty());
  CHECK(edges_of("output a, b; a -- {}; for i in 3..1 { a -- b }").empty());
  CHECK(edges_of(R"(output "for", "q\"\\"; "for" -- "q\"\\")") == Names{R"(for--q"\)"});
}

TEST_CASE("inputs have biases only under a joint objective") {
  CHECK(parameter_names(parse("input a; output b")) == Names{"bias(b)"});
  CHECK(parameter_names(parse("objective joint; input a; output b")) == Names{"bias(a)", "bias(b)"});
}

TEST_CASE("expressions follow the usual rules") {
  CHECK(value_of("1 + 2 * 3 - 4 / 8") == 6.5);
  CHECK(value_of("2 - 3 - 4") == -5);
  CHECK(value_of("-7 // 2") == -4);
  CHECK(value_of("-7 % 3") == 2);
  CHECK(value_of("7 % -3") == -2);
  CHECK(value_of("- - -(1 +\n 1)") == -2);
  CHECK(value_of("2. + .5 + 1E1 + 25e-2") == 12.75);
  CHECK(value_of(std::string(100000, '-') + "1") == 1);
}

TEST_CASE("powers, functions, comparisons and logic follow the usual rules") {
  CHECK(value_of("-2 ^ 2") == -4);
  CHECK(value_of("2 ^ 3 ^ 2") == 512);
  CHECK(value_of("2 ^ -1 * 3") == 1.5);
  CHECK(value_of("sqrt(16) + abs(-1) + min(3, 2, 5) + max(-1, -2) + log(exp(0))") == 6);
  CHECK(value_of("pi") == std::acos(-1.0));
  CHECK(value_of("(1 < 2) + (2 <= 2) + (1 > 2) + (1 >= 2) + (1 == 1) + (1 != 1)") == 3);
  CHECK(value_of("1 + 1 == 2 and not 2 < 1") == 1);
  CHECK(value_of("3 or 0 and 0") == 1);
  CHECK(value_of("not 1 or not not 0") == 0);
  CHECK(value_of("(0 and 1 / 0) + (2 or log(0)) + (0 and 1 / 0 or 7)") == 2);
}

TEST_CASE("the statements of format 2 build what they say") {
  const Network network = parse(R"(format 2
const N = 2
offset 3 * N
param move[2][3] = 0.5
output s[N] of 3, y = {colour of 3, a}, b of 2, c, one of 1
states colour = "red", green, "blue"
for i in 0..N {
  const next = (i + 1) % N
  if i == 0 { s[i]:2 -- s[next]:(i + 1) = 2 * move[1][i] }
  else if i == 5 { bias a = 9 } else { bias s[i]:0 = 1 / sqrt(4) }
}
colour -- a
a -- b -- c = 0.5
forbid colour:"red" -- b:1
forbid {colour}:green -- a -- c:0
a -- c = 1 fixed
a -- c += 0.25 fixed
bias {s[0], a, b, c} += 0 fixed
one -- a
)");
  CHECK(network.offset == 6);
  CHECK(network.state_counts == std::vector<std::uint8_t>{3, 3, 3, 2, 2, 2, 1});
  CHECK(parameter_names(network) == Names{"move[0][0]", "move[0][1]", "move[0][2]", "move[1][0]",
                                          "move[1][1]", "move[1][2]", "colour:1--a", "colour:2--a", "a--b--c",
                                          "bias(s[1]:0)", "bias(s[1]:1)", "bias(s[1]:2)", "bias(colour:1)",
                                          "bias(colour:2)"});
  CHECK(network.product_name(network.terms[0].literals) == "s[0]:2--s[1]:1");
  CHECK(network.terms[0].weight.parameter == 3);
  CHECK(network.terms[0].weight.coefficient == 2);
  CHECK(network.values[9] == 0.5);
  CHECK(network.edges.at(0).weight.coefficient == 1.25);
  CHECK(network.forbidden == std::vector<Product>{{{2, 0}, {4, 1}}, {{2, 1}, {5, 0}}});
  CHECK(network_source(parse(network_source(network))) == network_source(network));
}

TEST_CASE("the words of format 2 are still names") {
  const Network network = parse(R"(const not = 2; const pi = 3; const and = 1; const sqrt = 4
output of of 3, if, else, forbid[not], or
if -- else = not - 1 fixed
if not not {}
else -- forbid[0] = not * pi + and
forbid[1] -- or = sqrt(sqrt) + not fixed
forbid forbid:1 -- of:and
if:0 -- or
)");
  CHECK(network.edge_names() == Names{"if--else", "else--forbid[0]", "forbid[1]--or"});
  CHECK(network.edges[0].weight.coefficient == 1);
  CHECK(network.values[0] == 7);
  CHECK(network.edges[2].weight.coefficient == 4);
  CHECK(network.forbidden.size() == 2);
  CHECK(network_source(parse(network_source(network))) == network_source(network));
}

TEST_CASE("sets give every choice of distinct units once") {
  Random random(2);
  for (int round = 0; round < 200; ++round) {
    std::set<Product> expected{{}};
    std::string text = "output u[4] of 3; bias u = 0 fixed; ";
    const std::uint64_t shared = random.below(4096);
    for (std::size_t left = 2 + random.below(3); left > 0; --left) {
      const std::uint64_t members = random.chance(0.5) ? shared : random.below(4096);
      std::set<Product> longer;
      text += '{';
      for (std::uint32_t bit = 0; bit < 12; ++bit) {
        if ((members >> bit) % 2 == 0) continue;
        text += fmt::format("u[{}]:{},", bit / 3, bit % 3);
        for (Product product : expected) {
          if (std::ranges::count(product, bit / 3, &Literal::unit) > 0) continue;
          product.push_back({bit / 3, bit % 3});
          std::ranges::sort(product);
          longer.insert(product);
        }
      }
      text += left > 1 ? "} -- " : "}";
      expected = longer;
    }
    std::multiset<Product> found;
    for (const Term& term : parse(text).terms) found.insert(term.literals);
    CAPTURE(text);
    REQUIRE(std::ranges::equal(found, expected));
  }
  std::string all = "output h[30]; h";
  for (int set = 1; set < 29; ++set) all += " -- h";
  CHECK(parse(all).terms.size() == 30);
}

TEST_CASE("a saved network of any kind reads back the same, and says format 2 only if it must") {
  Random random(3);
  for (int round = 0; round < 200; ++round) {
    const Network network = random_general_network(random, 7);
    const std::string text = network_source(network);
    const Network again = parse(text);
    CAPTURE(text);
    REQUIRE(text.starts_with(network.is_ising() ? "format 1" : "format 2"));
    REQUIRE(network_source(again) == text);
    REQUIRE(again.values == network.values);
    REQUIRE(again.state_counts == network.state_counts);
    REQUIRE(again.forbidden == network.forbidden);
    REQUIRE(parameter_names(again) == parameter_names(network));
    std::vector<double> state(network.unit_count());
    for (UnitId unit = 0; unit < state.size(); ++unit) state[unit] = random_value(random, network, unit);
    REQUIRE(again.energy(state.data()) == network.energy(state.data()));
  }
}

TEST_CASE("a clamp takes a state's spelling before its number") {
  const sema::Model model = sema::elaborate({"net.bm", R"(output c of 3, likert of 3, plain of 4, a
states c = red, green, "light blue"; states likert = "1", "2", "3")"});
  CHECK(sema::read_clamps({"c=\"light blue\", likert=1, plain=3, a=-1"}, model) ==
        std::vector<double>{2, 0, 3, -1});
  CHECK(sema::read_clamps({"c=1"}, model)[0] == 1);
  CHECK(sema::read_clamps({"c=Green"}, model)[0] == 1);
  CHECK_THROWS_WITH(sema::read_clamps({"c=pink"}, model),
                    contains("'c' has no state 'pink'; it takes 'red'"));
  CHECK_THROWS_WITH(sema::read_clamps({"likert=0"}, model), contains("'likert' has no state '0'"));
  CHECK_THROWS_WITH(sema::read_clamps({"plain=4"}, model),
                    contains("'plain' takes a state from 0 to 3, not 4"));
  CHECK_THROWS_WITH(sema::read_pairs({"a--c"}, model), contains("needs two-state units, but 'c' has 3"));
}

TEST_CASE("numbers read back bit for bit") {
  Random random(1);
  for (int round = 0; round < 2000; ++round) {
    const double number = std::ldexp(random.uniform(-1, 1), static_cast<int>(random.below(2080)) - 1060);
    REQUIRE(std::bit_cast<std::uint64_t>(value_of(fmt::format("{:.17g}", number))) ==
            std::bit_cast<std::uint64_t>(number));
  }
}

TEST_CASE("a BOM, any line ends and accents change nothing") {
  const std::string ending = GENERATE("\n", "\r\n", "\r");
  CHECK(edges_of("\xEF\xBB\xBF# Rüger" + ending + "output \"é\"," + ending + " b" + ending +
                 "\"é\" -- b # ok" + ending) == Names{"é--b"});
}

TEST_CASE("the default name is the file's stem as a C identifier") {
  CHECK(sema::elaborate({"dir/my net.v2.bm", "output a"}).network.name == "my_net_v2");
  CHECK(sema::elaborate({"2d.bm", "output a"}).network.name == "net_2d");
}

TEST_CASE("a saved network reads back the same") {
  Random random(1);
  for (int round = 0; round < 50; ++round) {
    const Network network = parse(round == 0 ? kTour : random_network_source(random, 9));
    const Network again = parse(network_source(network, "two\nlines"));
    REQUIRE(network_source(again) == network_source(network));
    REQUIRE(again.values == network.values);
    REQUIRE(again.roles == network.roles);
    REQUIRE(parameter_names(again) == parameter_names(network));
    REQUIRE(again.edges.size() == network.edges.size());
    for (std::size_t edge = 0; edge < again.edges.size(); ++edge) {
      REQUIRE(again.edges[edge].weight.value(again.values.data()) ==
              network.edges[edge].weight.value(network.values.data()));
    }
  }
  CHECK_THAT(network_source(parse(kTour)),
             contains("output y = {\"reason.4\", letter}\nstates asia = \"neg\", \"pos\"\n"));
}

}  // namespace bmc::test
