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
      {"format 2", "1:8: error: this bmc reads format 1, not format 2"},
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
      {"for i in 0..2 { output a }", "1:17: error: a loop can hold only"},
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
