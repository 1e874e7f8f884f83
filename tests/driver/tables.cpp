// Tables as people save and type them, through the commands.
#include <fmt/format.h>

#include <array>
#include <cmath>
#include <functional>
#include <numbers>

#include "runtime/support/files.hpp"
#include "support/catch.hpp"
#include "support/command.hpp"
#include "support/networks.hpp"

namespace bmc::test {
namespace {

using Arguments = std::vector<std::string>;
using Spell = std::function<std::string(int number, int a, int b)>;

const double kLogOddsRatio = std::log(21);
const double kLoss =
    (80 * std::log(80) - 30 * std::log(30) - 10 * std::log(10) - 5 * std::log(5) - 35 * std::log(35)) / 80;

// The counts 30, 10, 5 and 35 of the states 11, 10, 01 and 00, in a mixed order.
std::string rows(const Spell& spell) {
  std::string text;
  for (int number = 1; number <= 80; ++number) {
    const int place = number * 37 % 80;
    text += spell(number, place < 40 ? 1 : 0, place < 30 || (place >= 40 && place < 45) ? 1 : 0) + '\n';
  }
  return text;
}

// {0} is the row's number, and {1} and {2} are its cells.
std::string rows(const std::string& pattern = "{1},{2}") {
  return rows([&](int number, int a, int b) { return fmt::format(fmt::runtime(pattern), number, a, b); });
}

std::string labelled(const std::string& off, const std::string& on) {
  return "a,b\n" +
         rows([&](int /*number*/, int a, int b) { return fmt::format("{},{}", a == 1 ? on : off, b); });
}

Arguments command(const std::string& name, const std::string& text, const Arguments& options = {}) {
  write_file("net.bm", "units binary; output a, b; a -- b");
  write_file("d.csv", text);
  Arguments arguments = name == "train" ? Arguments{"train", "net.bm", "d.csv"}
                                        : Arguments{"search", "d.csv", "--effort", "0.05"};
  arguments.insert(arguments.end(), {"-o", "out.bm"});
  arguments.insert(arguments.end(), options.begin(), options.end());
  return arguments;
}

// What a command that must fail says.
std::string refusal(const Arguments& arguments) {
  const Outcome outcome = bmc(arguments);
  CHECK(outcome.status == 1);
  return outcome.err;
}

}  // namespace

TEST_CASE("the layouts of R, NumPy, pandas and survey tools are read") {
  const Scratch scratch;
  const auto exponents = [](int /*number*/, double a, double b) {
    return fmt::format("{:.18e} {:.18e}", a, b);
  };
  const auto ticks = [](int number, int a, int b) {
    return fmt::format("{},{},{}", number, a == 1 ? "1" : "", b == 1 ? "1" : "");
  };
  const auto bare_ticks = [](int /*number*/, int a, int b) {
    return fmt::format("{},{}", a == 1 ? "yes" : "", b == 1 ? "1" : "");
  };
  const std::vector<std::pair<std::string, Arguments>> layouts{
      {"\"a\" \"b\"\n" + rows("\"{}\" {} {}"), {}},
      {"\"b\"\t\"a\"\n" + rows("\"id{0}\"\t{2}\t{1}"), {}},
      {"\"\",\"a\",\"b\"\n" + rows("\"{}\",{},{}"), {}},
      {rows("{} {} {}"), {}},
      {"# a,b\n" + rows(), {}},
      {"# made by a script\n# a b\n" + rows(exponents) + "# end\n", {}},
      {"# a,b\n" + rows(exponents), {}},
      {"# a b\n" + rows(), {}},
      {"# our data\na,b\n" + rows(), {}},
      {rows("{1}{2}"), {}},
      {"a|b\n" + rows("{1}|{2}"), {}},
      {"a,b\n" + rows("{1},{2},"), {}},
      {"a,b\nDo you cycle?,Do you swim?\n\"{\"\"Id\"\":1}\",\"{\"\"Id\"\":2}\"\n" + rows(),
       {"--skip-rows", "2,3"}},
      {"id,a,b\n" + rows(ticks), {"--empty", "off"}},
      {"a,b\n" + rows(bare_ticks), {"--empty", "off"}},
      {"a,b\n,\n" + rows() + ",\n\n", {}},
  };
  for (const auto& [text, options] : layouts) {
    CAPTURE(text.substr(0, 80));
    CHECK_THAT(bmc_json(command("train", text, options)).number("/loss"), WithinAbs(kLoss, 1e-10));
    CHECK_THAT(saved_values(), near({kLogOddsRatio, std::log(10 / 35.), std::log(5 / 35.)}, 1e-6));
    const Document found = bmc_json(command("search", text, options));
    CHECK(found.number("/edges") == 1);
    CHECK_THAT(found.number("/loss"), WithinAbs(kLoss, 1e-3));
    CHECK(found.has("/on_states/a") == (text.find('a') != std::string::npos));
  }
}

TEST_CASE("a missing code is summed out once it is known, and asked about until then") {
  const Scratch scratch;
  const std::string name = GENERATE("train", "search");
  const auto with = [](const std::string& code) { return "a,b\n" + rows() + code + ",0\n" + code + ",1\n"; };
  const double loss = bmc_json(command(name, with("NA"))).number("/loss");
  for (const std::string code : {".", "n/a", "#N/A", "null", "<NA>"})
    CHECK(bmc_json(command(name, with(code))).number("/loss") == loss);
  for (const std::string code : {"-99", "9", "999", "-77", "-1", "None"}) {
    CHECK_THAT(refusal(command(name, with(code))), contains("d.csv:82:1") && contains("--missing=" + code));
    CHECK(bmc_json(command(name, with(code), {"--missing=-8," + code})).number("/loss") == loss);
  }
  CHECK(bmc_json(command(name, with("-9.9e+01"), {"--missing", "-99"})).number("/loss") == loss);
}

TEST_CASE("a search tells of an output that has no known cell") {
  const Scratch scratch;
  CHECK_THAT(bmc(command("search", "a,b\n" + rows("{1},NA"), {"--outputs", "a,b"})).err,
             contains("the column 'b' has no known cell"));
}

TEST_CASE("a code is no state or quantity unless the user says so") {
  const Scratch scratch;
  CHECK_THAT(refusal(command("search", labelled("0", "-99"))),
             contains("is '-99' in the column 'a' a missing code?"));
  CHECK(bmc_json(command("search", labelled("0", "-99"), {"--on=-99"})).text("/on_states/a") == "-99");

  const std::string ages = "age,b\n" + rows([](int number, int a, int b) {
                             return fmt::format("{},{}", 20 + (number % 7) + a, b);
                           });
  for (const std::string code : {"-9", "999"}) {
    CHECK_THAT(refusal(command("search", ages + code + ",1\n", {"--outputs", "b"})),
               contains("d.csv:82:1: error: " + code + " is far from"));
    bmc_json(command("search", ages + code + ",1\n", {"--outputs", "b", "--missing", ""}));
    CHECK(parse(read_file("out.bm")).roles[0] == Role::RealInput);
  }

  write_file("net.bm", R"(output a; states a = ".", "x"; bias a = 1)");
  write_file("d.csv", "a\n.\n");
  CHECK_THAT(bmc_json({"score", "net.bm", "d.csv"}).number("/loss"),
             WithinAbs(std::log(1 + std::exp(2)), 1e-12));
}

TEST_CASE("every report says which label is on, and --on chooses it") {
  const Scratch scratch;
  const std::string text = labelled("Unchecked", "Checked");
  const Outcome guessed = bmc(command("search", text));
  CHECK_THAT(guessed.out, contains("'Unchecked' for a"));
  CHECK_THAT(guessed.err, contains("--on"));
  const double weight = saved_values()[0];
  CHECK_THAT(weight, WithinAbs(-kLogOddsRatio, 0.2));
  CHECK_THAT(bmc({"predict", "out.bm", "d.csv"}).err, contains("'Unchecked' for a"));

  CHECK(bmc_json(command("search", text, {"--on", "checked,Ja"})).text("/on_states/a") == "Checked");
  CHECK_THAT(saved_values()[0], WithinAbs(-weight, 0.01));
  CHECK(bmc_json(command("search", labelled("Nie", "\"Ja, oft\""), {"--on", "\"Ja, oft\",1"}))
            .text("/on_states/a") == "Ja, oft");
  CHECK(bmc_json(command("search", labelled("2", "10"))).text("/on_states/a") == "10");
  CHECK(bmc_json(command("search", labelled("", "x"), {"--empty", "off"})).text("/on_states/a") == "x");
  CHECK_THAT(saved_values()[0], WithinAbs(-weight, 0.01));
  CHECK_THAT(refusal(command("search", text, {"--on", "Ticked"})),
             contains("no column has the value 'Ticked'"));
  CHECK_THAT(bmc(command("search", text, {"--on", "Checked,Unchecked"})).err, contains("names both values"));
}

TEST_CASE("values are merged only if they mean the same, and a search says so") {
  const Scratch scratch;
  std::string three = labelled("n", "y");
  for (int row = 0; row < 20; ++row) three += "f,1\n";
  CHECK_THAT(refusal(command("train", three)), contains("holds both n (row") && contains("and f (row 82)"));
  CHECK_THAT(bmc_json(command("search", labelled("n", "y") + "f,1\n")).text("/left_out/a"),
             contains("a third value only once, 'f' in row 82"));
  CHECK_THAT(bmc(command("search", labelled("Female", "Male") + "male,1\n")).err,
             contains("reading 'male' as 'Male' in a"));

  write_file("net.bm", "output a, b; states a = Male, Female");
  write_file("d.csv", labelled("Male", "Female") + "F,1\n");
  CHECK_THAT(refusal({"score", "net.bm", "d.csv"}), contains("'F' in the column 'a' is neither off nor on"));
}

TEST_CASE("a unit's own spellings come first in --clamp") {
  const Scratch scratch;
  write_file("net.bm",
             fmt::format(R"(units binary; output a, b; states a = "1", "2"; a -- b = {}; bias b = {})",
                         kLogOddsRatio, std::log(5 / 35.)));
  for (const auto& [clamp, mean] :
       {std::pair("a=1", 0.125), {"a=2", 0.75}, {"a=2.0", 0.75}, {"a=\"1\"", 0.125}, {"b=1", 1}})
    CHECK_THAT(bmc_json({"infer", "net.bm", "--clamp", clamp}).number("/means/b"), WithinAbs(mean, 1e-12));
  CHECK_THAT(refusal({"infer", "net.bm", "--clamp", "a=0"}), contains("'a' takes '1' or '2', not '0'"));
}

TEST_CASE("predict and score give a row for each record") {
  const Scratch scratch;
  const auto lines = [](const std::string& network, const std::string& text, const Arguments& arguments) {
    write_file("net.bm", network);
    write_file("d.csv", text);
    return bmc(arguments).out;
  };
  const Arguments impute{"predict", "net.bm", "d.csv", "--impute"};
  CHECK(lines("output a, b", "a,b\n1,\n,\n\n0,\n", impute) == "a,b\n1,0.5\n0.5,0.5\n0,0.5\n");
  CHECK(lines("output a", "a\n1\n\n0\n\n", impute) == "a\n1\n0.5\n0\n");
  CHECK(lines("input x; output a", "x,a\n1,1\n,\n0,0\n", impute) == "a\n1\nNA\n0\n");
  const Document score = bmc_json({"score", "net.bm", "d.csv", "--per-row", "rows.csv"});
  CHECK(read_file("rows.csv") == fmt::format("log_p\n{0}\n0\n{0}\n", -std::numbers::ln2));
  CHECK(score.number("/rows") == 2);
  CHECK_THAT(score.number("/loss"), WithinAbs(std::numbers::ln2, 1e-12));
}

TEST_CASE("what cannot be read is refused with its cause, and the step that mends it") {
  const Scratch scratch;
  const std::string table = "a,b\n" + rows();
  const auto ticks = [](int number, int a, int b) {
    return fmt::format("{},{},{}", number, a == 1 ? "1" : "", b == 1 ? "1" : "");
  };
  const std::vector<std::array<std::string, 2>> faults{
      {"a,b\nDo you cycle?,Do you swim?\nQID1,QID2\n" + rows(), "--skip-rows 2,3"},
      {"a,b\nDo you cycle?,Do you swim?\n" + rows(), "--skip-rows 2\n"},
      {table + table, "--skip-rows 82\n"},
      {table + "40,35\n", "--skip-rows 82\n"},
      {"id,a,b\n" + rows("{},{},{}") + "Total,,\n", "--skip-rows 82\n"},
      {table + "Source: our survey\n", "--skip-rows 82\n"},
      {"1,1\n0,1\na,b\n" + rows(), "header"},
      {"id,a,b\n" + rows(ticks), "--empty off"},
      {labelled("m\xE4nnlich", "weiblich"), "not UTF-8"},
      {"% weather\n@RELATION w\n@attribute a {0,1}\n@attribute b {0,1}\n@data\n" + rows(), "an ARFF file"},
      {"\x1F\x8B\x08", "gunzip"},
      {"PK\x03\x04", ".xlsx"},
      {"$FL2@(#) SPSS DATA FILE", "an SPSS file; export it as CSV"},
      {"PAR1\x15\x04", "a Parquet file"},
      {std::string("\xFF\xFE,\0", 4), "UTF-16; save it as UTF-8"},
      {R"([{"a": 1, "b": 0}])", "this is JSON"},
  };
  for (const auto& [text, message] : faults) {
    CAPTURE(text.substr(0, 80));
    for (const std::string name : {"train", "search"})
      CHECK_THAT(refusal(command(name, text)), contains(message));
  }
  CHECK_THAT(refusal(command("train", "1,1\n0,1\na,b\n1,0\n")),
             contains("d.csv:1:1: error: this looks like data") && contains("--skip-rows 1,2"));
  CHECK_THAT(bmc(command("train", "Our survey\n" + table)).err, contains("skipping the title in row 1"));
}

TEST_CASE("row numbers and ids do not predict a sorted table") {
  const Scratch scratch;
  const auto [name, step] =
      GENERATE(std::pair("no", 1), std::pair("Respondent", 13), std::pair("case_id", 0));
  std::string text = fmt::format("{},x,y\n", name);
  for (int row = 0; row < 100; ++row)
    text += fmt::format("{},{},{}\n", step > 0 ? 1 + (row * step) : row / 4, row % 2, row / 50);
  const Document found = bmc_json(command("search", text, {"--outputs", "y"}));
  CHECK_THAT(found.text(fmt::format("/left_out/{}", name)), contains("it numbers the rows"));
  CHECK(found.number("/edges") == 0);
  CHECK(bmc_json(command("search", text, {"--outputs", "y", "--inputs", name})).number("/edges") == 1);
}

TEST_CASE("standard errors of a searched model are marked, however often it is saved") {
  const Scratch scratch;
  bmc_json(command("search", "a,b\n" + rows()));
  for (int time = 0; time < 2; ++time) {
    CHECK(bmc_json({"train", "out.bm", "d.csv", "-o", "out.bm", "--standard-errors", "--table", "t.csv"})
              .text("/post_selection") == "true");
    CHECK_THAT(read_file("t.csv"), contains("post-selection"));
  }
  CHECK(bmc_json({"train", "net.bm", "d.csv", "-o", "out.bm", "--standard-errors"}).text("/post_selection") ==
        "false");
}

TEST_CASE("too many columns or pairs are refused before any work on them") {
  const Scratch scratch;
  std::string header = "c";
  std::string zeros = "\n0";
  std::string ones = "\n1";
  for (int column = 1; column < 100'000; ++column) {
    header += fmt::format(",c{}", column);
    zeros += ",0";
    ones += ",1";
  }
  CHECK_THAT(refusal(command("search", header + zeros + ones)),
             contains("100000 usable columns, past the search's limit of 1000"));
  write_file("net.bm", "output s[10000]");
  CHECK_THAT(refusal({"infer", "net.bm", "--pairs", "s--s"}),
             contains("49995000 pairs, past the limit of 10^7"));
}

}  // namespace bmc::test
