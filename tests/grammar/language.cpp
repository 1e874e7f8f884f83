#include <bit>
#include <cmath>

#include "compiler/front/sema/elaborate.hpp"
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
