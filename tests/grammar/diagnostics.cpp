#include "support/catch.hpp"
#include "support/networks.hpp"

namespace bmc::test {

TEST_CASE("a diagnostic shows the line, a caret and a suggestion") {
  CHECK(diagnostic("output \"é\", cancer\r\n\t\"é\" -- cancre = 1\r\n") ==
        "net.bm:2:9: error: unknown unit 'cancre'; did you mean 'cancer'?\n"
        "    2 |  \"é\" -- cancre = 1\n"
        "      |         ^~~~~~\n");
}

TEST_CASE("an edge set twice shows both places") {
  CHECK(diagnostic("output a, b\na -- b\nb -- a = 1") ==
        "net.bm:3:1: error: the edge a--b is set twice\n"
        "    3 | b -- a = 1\n"
        "      | ^~~~~~~~~~\n"
        "net.bm:2:1: note: first set here\n"
        "    2 | a -- b\n"
        "      | ^~~~~~\n");
}

TEST_CASE("each mistake is named, at its place") {
  const auto [source, message] = GENERATE(table<std::string, std::string>({
      {"", "1:1: error: the network has no units"},
      {"output a b", "1:10: error: expected the end of the statement, but found 'b'"},
      {"output a,", "1:10: error: expected a name, but the text ends here"},
      {"ouput a", "1:1: error: unknown statement 'ouput'; did you mean 'output'?"},
      {"Output a", "1:1: error: unknown statement 'Output'; did you mean 'output'?"},
      {"output in", "1:8: error: expected a name, but 'in' is a keyword; write \"in\""},
      {"output é", "1:8: error: expected a name; the character U+00E9 may appear only in quotes"},
      {"output \"a\nb", "1:10: error: expected a closing '\"', but the line ends here"},
      {"output \"a\\n\"", "1:10: error: the only escapes are"},
      {"output \"\"", "1:8: error: a name cannot be empty"},
      {"output a # caf\xE9", "1:15: error: invalid UTF-8"},
      {std::string("output a\0", 9), "1:9: error: a NUL byte"},
      {"output a, b; a - b", "1:16: error: expected '--', but found '-'"},
      {"output a, b; a --\nb", "1:18: error: expected a unit or a set of units, but the line ends here"},
      {"output a; bias a = (1", "1:22: error: expected ')'"},
      {"output a; bias a = 1 +", "1:23: error: expected an expression"},
      {"output a; bias a = 1 fixd",
       "1:22: error: expected the end of the statement, but found 'fixd'; did you mean 'fixed'?"},
      {"output a; for i in 0..2 { bias a", "1:33: error: expected a statement or '}'"},
      {"output a\n}", "2:1: error: expected a statement, but found '}'"},
      {"format 3", "1:8: error: this bmc reads formats 1 and 2, not format 3"},
      {"units bipolr",
       "1:7: error: expected 'bipolar' or 'binary', but found 'bipolr'; did you mean 'bipolar'?"},
      {"network \"a*/\"", "1:9: error: a network's name prefixes C functions"},
      {"temperature 0", "1:13: error: the temperature must be above 0"},
      {"offset 1; offset 2", "1:11: error: 'offset' is set twice"},
      {"output a; units binary", "1:11: error: 'units' is a setting, and settings come first"},
      {"objective joint; input real x", "1:18: error: real inputs are always clamped"},
      {"output real x", "1:1: error: only inputs can be real"},
      {"output a; hidden \"a\"", "1:18: error: 'a' is already declared"},
      {"output s[2], \"s[1]\"", "1:14: error: two units, edges or parameters would both be named 's[1]'"},
      {"output a, b; param \"a--b\"; a -- b",
       "error: two units, edges or parameters would both be named 'a--b'"},
      {"output a; param \"bias(a)\"", "error: two units, edges or parameters would both be named 'bias(a)'"},
      {"output s[-1]", "1:10: error: a size cannot be negative"},
      {"output s[2]; bias s[2]", "1:20: error: index 2 is outside 's', which counts from 0 to 1 here"},
      {"output s[2]; bias s[-1..1]", "1:20: error: the range -1..1 is outside 's'"},
      {"output s[2]; bias s[2..1]", "1:20: error: the range 2..1 runs backwards"},
      {"output s[2]; bias s[1 / 2]", "1:21: error: an index must be a whole number, but this is 0.5"},
      {"output s[2]; bias s[0][0]", "1:23: error: 's' takes at most 1 index"},
      {"output a; a -- a", "1:11: error: an edge cannot join 'a' to itself"},
      {"output s[2]; for i in 0..2 { s[i] -- s[1 - i] }",
       "note: first set here, in an earlier pass of the loop"},
      {"output a; bias a; bias a = 1", "1:19: error: the bias of 'a' is set twice"},
      {"output a; for i in 0..0 { bias b }", "1:32: error: unknown unit 'b'"},
      {"for i in 0..2 { output a }", "1:17: error: settings, units and params cannot be inside a loop"},
      {"output a; bias a = a", "1:20: error: 'a' is a unit, not a number"},
      {"const c = 1; bias c", "1:19: error: 'c' is a number, not a unit"},
      {"output a; bias a = nan", "1:20: error: unknown name 'nan'"},
      {"output a; bias a = 1e999", "1:20: error: this number is outside the range of a double"},
      {"output a; bias a = 1e300 * 1e300", "1:20: error: this value is not finite"},
      {"output a; bias a = 1 % 0", "1:24: error: division by zero"},
      {"output a; param J; bias a = J + 1",
       "1:29: error: a param can only be multiplied or divided by a constant"},
      {"output a; param J; bias a = J * J", "1:29: error: a param can only be multiplied"},
      {"output a; param J; bias a = J fixed", "1:27: error: a param is trainable, so it cannot be fixed"},
      {"param J; output a[J]", "1:19: error: a param can only be the value of an edge or a bias"},
      {"output a; states a = x, x", "1:25: error: off and on cannot be spelled alike"},
      {"output s[10000001]", "1:8: error: this passes the limit of 10^7 units"},
      {"output s[1e7][1e7][1e7]", "1:8: error: this passes the limit of 10^7 units"},
      {"output s[20000]; s -- s", "1:18: error: this passes the limit of 5x10^7 edges"},
      {"output s[9000], t[9000]; for i in 0..9000 { s[i] -- t }",
       "1:45: error: this passes the limit of 5x10^7 edges"},
      {"output s[20000]; for i in 0..20000 { s[i] -- s[0..i] }",
       "1:38: error: this passes the limit of 5x10^7 edges"},
      {"for i in 0..1e5 { for j in 0..1e5 {} }", "1:28: error: this passes the limit of 10^8 loop passes"},
      {"for i in 0..1e5 { for j in 0..i {} }", "error: this passes the limit of 10^8 loop passes"},
      {"offset " + std::string(5000, '('), "1:72: error: this passes the limit of nesting 64 deep"},
      {"bias " + std::string(5000, '{'), "1:70: error: this passes the limit of nesting 64 deep"},
  }));
  CAPTURE(source.substr(0, 80));
  CHECK_THAT(diagnostic(source), contains(message));
}

TEST_CASE("each mistake in the forms of format 2 is named, at its place") {
  const std::string units =
      "input real x; output a, b, c of 3, s[2000] of 4; states c = red, green, blue; param m[2][2]\n";
  const auto [source, message] = GENERATE(table<std::string, std::string>({
      {"output d of 0", "2:13: error: a unit has from 1 to 255 states, but this is 0"},
      {"output d of 256", "2:13: error: a unit has from 1 to 255 states, but this is 256"},
      {"output d of 2.5", "2:13: error: a number of states must be a whole number"},
      {"output d of", "2:12: error: expected an expression"},
      {"input real d of 3", "2:17: error: 'd' is real, so it has no states"},
      {"output g of 3 = {d}", "2:8: error: each member of a group has its own 'of'"},
      {"output d[1e6] of 12", "2:8: error: this passes the limit of 10^7 units, where one of K states"},
      {"states a = u, v, w", "2:12: error: 'a' has 2 states, but this spells 3"},
      {"states s = u, v, w, u", "2:21: error: two states cannot be spelled alike"},
      {"states a:1 = u, v", "2:10: error: this takes whole units"},
      {"bias c:3", "2:8: error: 'c' has no state 3; its states count from 0 to 2"},
      {"bias c:-1", "2:8: error: expected a state's number or spelling, but found '-'"},
      {"bias c:\"gren\"", "2:8: error: 'c' has no state 'gren'; did you mean 'green'?"},
      {"bias a:k", "2:8: error: 'k' is no const, and no 'states' line above spells the states of 'a'"},
      {"bias x:1", "2:8: error: 'x' is real, so it has no states"},
      {"bias {c:1}:2", "2:12: error: 'c' has a state already"},
      {"bias c; bias c:2 = 1", "2:9: error: the bias of 'c:2' is set twice"},
      {"a -- c; c:1 -- a", "2:9: error: the term a--c:1 is set twice"},
      {"a -- b -- a", "2:11: error: a product cannot hold 'a' twice"},
      {"forbid c:0 -- c:1", "2:15: error: a product cannot hold 'c' twice"},
      {"forbid x -- a:1", "2:1: error: 'x' is real, so it has no states to forbid"},
      {"forbid a -- b", "2:1: error: bipolar units are never 0, so this forbids every state"},
      {"forbid a:1 = 2", "2:12: error: expected the end of the statement"},
      {"forbit a:1", "2:1: error: unknown statement 'forbit'; did you mean 'forbid'?"},
      {"a -- b += 1", "2:8: error: '+=' adds only to what is fixed, so write 'fixed'"},
      {"a -- b += m[0][0]", "2:8: error: '+=' adds only constants"},
      {"a -- b = 1; a -- b += 1 fixed", "2:13: error: the edge a--b is trainable, and '+='"},
      {"bias a += 1 fixed; bias a = 1 fixed", "2:20: error: the bias of 'a' is set twice"},
      {"for i in 0..2 { bias a += 1e308 fixed }", "2:17: error: this sum is not finite"},
      {"bias a = m[0]", "2:10: error: 'm' is an array of params, and takes 2 indices"},
      {"bias a = m[0][2]", "2:10: error: index 2 is outside 'm', which counts from 0 to 1 here"},
      {"bias a = exp(m[0][0])", "2:10: error: a param can only be multiplied"},
      {"param \"m[0][1]\"", "error: two units, edges or parameters would both be named 'm[0][1]'"},
      {"output \"c:1\"", "error: two units, edges or parameters would both be named 'bias(c:1)'"},
      {"param p[1e4][1e4]", "2:7: error: this passes the limit of 10^7 params"},
      {"bias a = sqr(2)", "2:10: error: unknown function 'sqr'; did you mean 'sqrt'?"},
      {"bias a = min(2)", "2:10: error: 'min' takes two or more numbers"},
      {"bias a = log(0)", "2:10: error: log(0) has no finite value"},
      {"bias a = (-1) ^ 0.5", "2:10: error: this value is not finite"},
      {"if 0 < 1 < 2 {}", "2:10: error: comparisons do not chain"},
      {"if 1 = 1 {}", "2:6: error: expected '{', but found '='"},
      {"if 1 {} else { bias d }", "2:21: error: unknown unit 'd'"},
      {"if 1 { hidden h }", "2:8: error: settings, units and params cannot be inside a loop or an 'if'"},
      {"else { bias a }", "2:1: error: 'else' must follow the '}' of an 'if'"},
      {"for i in 0..2 { const j = i }; bias a = j", "2:41: error: unknown name 'j'"},
      {"for i in 0..2 { const a = i }", "2:23: error: 'a' is already declared"},
      {"s -- s -- s", "2:1: error: this passes the limit of 5x10^7 edges, terms and forbidden"},
      {"forbid s -- s -- s -- s -- s", "2:1: error: this passes the limit of 5x10^7"},
      {"for i in 0..2000 { s[i] -- s[0..99] -- s[99..199] }", "2:20: error: this passes the limit of 5x10^7"},
      {"for i in 0..9e7 { forbid a:1 }", "2:19: error: this passes the limit of 5x10^7"},
      {"for i in 0..9e7 { bias a += 1 fixed }", "2:19: error: this passes the limit of 5x10^7"},
      {"for i in 0..1e5 { const n = i; if n > 5 { for j in 0..n {} } }",
       "error: this passes the limit of 10^8 loop"},
  }));
  CAPTURE(source);
  CHECK_THAT(diagnostic(units + source), contains(message));
}

TEST_CASE("a product has at most 64 units") {
  std::string text = "output s[65]; s[0]";
  for (int unit = 1; unit < 64; ++unit) text += fmt::format(" -- s[{}]", unit);
  CHECK(diagnostic(text).empty());
  CHECK_THAT(diagnostic(text + " -- s[64]"), contains("limit of 64 units in a product"));
}

TEST_CASE("a file that says format 1 keeps to it") {
  const std::string form =
      GENERATE("output d of 3", "bias a:1", "a -- b -- c", "forbid a:1", "if 1 {}", "bias a += 1 fixed",
               "bias a = 2 ^ 2", "bias a = abs(1)", "param m[2]", "for i in 0..1 { const j = i }");
  CAPTURE(form);
  CHECK(diagnostic("output a, b, c\n" + form).empty());
  CHECK_THAT(diagnostic("format 1; output a, b, c\n" + form), contains("error: this needs format 2"));
}

TEST_CASE("loops nest 64 deep and no deeper") {
  const auto nested = [](int depth) {
    std::string text = "output a\n";
    for (int level = 0; level < depth; ++level) text += fmt::format("for i{} in 0..1 {{\n", level);
    return text + "bias a" + std::string(depth, '}');
  };
  CHECK(diagnostic(nested(64)).empty());
  CHECK_THAT(diagnostic(nested(65)), contains("limit of nesting 64 deep"));
}

}  // namespace bmc::test
