#include <csignal>
#include <set>
#include <thread>

#include "runtime/learn/features.hpp"
#include "runtime/support/files.hpp"
#include "support/catch.hpp"
#include "support/command.hpp"
#include "support/networks.hpp"

namespace bmc::test {
namespace {

std::set<std::string> edges_of(const std::string& file) {
  const Network network = parse(read_file(file));
  std::set<std::string> names;
  learn::for_joint_features(network, [&](const learn::Feature& feature) {
    names.insert(network.pair_name(feature.literals[0].unit, feature.literals[1].unit));
  });
  return names;
}

// Each new unit joins one end of a random edge, or both.
void plant(std::uint64_t seed, std::size_t units, std::size_t rows) {
  Random random(seed);
  std::vector<std::pair<std::size_t, std::size_t>> edges{{0, 1}};
  for (std::size_t unit = 2; unit < units; ++unit) {
    const auto [a, b] = edges[random.below(edges.size())];
    edges.emplace_back(a, unit);
    if (random.chance(0.8)) edges.emplace_back(b, unit);
  }
  std::string text = fmt::format("output s[{}]\n", units);
  for (const auto& [a, b] : edges)
    text +=
        fmt::format("s[{}] -- s[{}] = {}\n", a, b, random.uniform(0.2, 0.6) * (random.chance(0.5) ? 1 : -1));
  for (std::size_t unit = 0; unit < units; ++unit)
    text += fmt::format("bias s[{}] = {}\n", unit, random.uniform(-0.3, 0.3));
  write_file("planted.bm", text);
  REQUIRE(bmc({"sample", "planted.bm", "-n", std::to_string(rows), "-o", "data.csv"}).status == 0);
}

// Columns c0 to c7 have 2 to 5 values. Each but the first follows column (i - 1) / 2 with the given chance.
void write_categories(std::uint64_t seed, double following, const std::string& weight = "1") {
  Random random(seed);
  std::string text = "c0,c1,c2,c3,c4,c5,c6,c7,w\n";
  for (int row = 0; row < 1500; ++row) {
    std::vector<std::size_t> states;
    for (std::size_t column = 0; column < 8; ++column) {
      const std::size_t count = 2 + ((column + 3) % 4);
      states.push_back(column > 0 && random.chance(following) ? (states[(column - 1) / 2] + 1) % count
                                                              : random.below(count));
      text += column > 0 && random.chance(0.03)
                  ? ","
                  : fmt::format("{}{},", column == 0 ? "site " : "", 1 + states.back());
    }
    text += (random.chance(0.5) ? weight : "1") + "\n";
  }
  write_file("data.csv", text);
}

}  // namespace

TEST_CASE("the search recovers a planted tree of categorical columns, and finds nothing in noise") {
  const Scratch scratch;
  const auto [following, weight, option] =
      GENERATE(table<double, std::string, std::string>({{0.5, "1", "--seed=0"},
                                                        {0.5, "1.5", "--decimatable"},
                                                        {0.5, "1", "--inputs=c0"},
                                                        {0, "1", "--seed=0"}}));
  CAPTURE(following, weight, option);
  write_categories(1, following, weight);
  std::vector<std::string> command{"search", "data.csv", "-o",  "found.bm", "--weight-column",
                                   "w",      "--effort", "0.1", option};
  const Document found = bmc_json(command);
  std::set<std::string> planted;
  for (int column = 1; column < 8 && following > 0; ++column)
    planted.insert(fmt::format("c{}--c{}", (column - 1) / 2, column));
  CHECK(edges_of("found.bm") == planted);
  CHECK(found.number("/edges") == static_cast<double>(edges_of("found.bm").size()));
  CHECK_THAT(bmc_json({"score", "found.bm", "data.csv", "--weight-column", "w"}).number("/loss"),
             WithinAbs(found.number("/loss"), 1e-10));
  const std::string first = read_file("found.bm");
  command.insert(command.end(), {"--threads", "1"});
  bmc_json(command);
  CHECK(read_file("found.bm") == first);
}

TEST_CASE("the search finds a planted latent class, within the limits on its cost and states") {
  const Scratch scratch;
  Random random(1);
  std::string text = "format 2; output s[24]; hidden kind of 6\n";
  for (int unit = 0; unit < 24; ++unit) {
    for (int state = 0; state < 6; ++state)
      text += fmt::format("s[{}] -- kind:{} = {}\n", unit, state, random.chance(0.5) ? 0.8 : -0.8);
  }
  write_file("planted.bm", text);
  for (const auto& [file, seed] : {std::pair("data.csv", "1"), std::pair("test.csv", "2")})
    REQUIRE(bmc({"sample", "planted.bm", "-n", "4000", "--seed", seed, "-o", file}).status == 0);
  const auto excess_loss = [](const std::string& limit) {
    const Document found = bmc_json({"search", "data.csv", "--ignore", "kind", "-o", "found.bm", "--effort",
                                     "0.05", "--max-cost", "400", limit});
    CHECK(found.number("/cost") <= 400);
    return bmc_json({"score", "found.bm", "test.csv", "--ignore", "kind"}).number("/loss") -
           bmc_json({"score", "planted.bm", "test.csv", "--ignore", "kind"}).number("/loss");
  };
  const auto most_states = [] { return std::ranges::max(parse(read_file("found.bm")).state_counts); };
  CHECK(excess_loss("--plot=found.svg") < 0.05);
  CHECK((most_states() >= 6 && most_states() <= 8));
  CHECK(excess_loss("--max-hidden-states=2") < 0.05);
  CHECK(most_states() == 2);
}

TEST_CASE("the search keeps no hidden unit where many plain edges are the truth") {
  const Scratch scratch;
  write_file("planted.bm",
             "output s[4][4]; for i in 0..4 { for j in 0..4 {\n"
             "s[i][j] -- {s[(i + 1) % 4][j], s[i][(j + 1) % 4]} = 0.25 } }");
  REQUIRE(bmc({"sample", "planted.bm", "-n", "20000", "-o", "data.csv"}).status == 0);
  bmc_json({"search", "data.csv", "-o", "found.bm", "--effort", "0.1"});
  CHECK(edges_of("found.bm") == edges_of("planted.bm"));
}

TEST_CASE("the search recovers a planted series-parallel network") {
  const Scratch scratch;
  plant(GENERATE(range(1, 5)), 12, 20000);
  const Document found =
      bmc_json({"search", "data.csv", "-o", "found.bm", "--decimatable", "--effort", "0.5"});
  CHECK(edges_of("found.bm") == edges_of("planted.bm"));
  CHECK(found.number("/hidden") == 0);
  CHECK_THAT(bmc_json({"score", "found.bm", "data.csv"}).number("/loss"),
             WithinAbs(found.number("/loss"), 1e-10));
}

TEST_CASE("the search learns the exact Asia distribution, and beats the paper") {
  const Scratch scratch;
  const std::string data = source_path("examples/asia.csv");
  bmc_json({"search", data, "-o", "asia.bm", "--decimatable", "--weight-column", "probability",
            "--weight-kind", "distribution", "--inputs", "asia,xray,smoker,dyspnoea", "--effort", "0.2"});
  CHECK(bmc_json({"check", "asia.bm"}).text("/decimatable") == "true");
  CHECK(bmc_json({"score", "asia.bm", data, "--weight-column", "probability"}).number("/information_gain") <
        0.002);
}

TEST_CASE("the search keeps to its limits, on any number of threads") {
  const Scratch scratch;
  write_file("dense.bm", "output v[8]; hidden h[2]; v -- h = 0.6; v -- v = -0.1");
  REQUIRE(bmc({"sample", "dense.bm", "-n", "4000", "-o", "data.csv"}).status == 0);
  const auto [width, hidden] = GENERATE(std::pair(0, 5), std::pair(1, 0), std::pair(3, 1));
  std::vector<std::string> command{
      "search",   "data.csv", "--ignore",    "h[0],h[1]",           "-o",           "found.bm",
      "--effort", "0.1",      "--max-width", std::to_string(width), "--max-hidden", std::to_string(hidden)};
  const Document found = bmc_json(command);
  CHECK(found.number("/width") <= width);
  CHECK(found.number("/hidden") <= hidden);
  CHECK(bmc_json({"check", "found.bm"}).number("/width") == found.number("/width"));
  const std::string first = read_file("found.bm");
  command.insert(command.end(), {"--threads", "1"});
  bmc_json(command);
  CHECK(read_file("found.bm") == first);
}

TEST_CASE("the search reads tables as people save them, and says what it leaves out") {
  const Scratch scratch;
  const auto table = [](const std::string& top, char separator, bool upper) {
    Random random(1);
    std::string text = top + "id|<b>&|sex|age|same|h|note\n";
    for (int row = 0; row < 400; ++row) {
      const bool on = random.chance(0.5);
      text += fmt::format("{}|{}|{}|{}|1|{}|n{}\n", row, on ? (upper ? "YES" : "yes") : "no",
                          on == random.chance(0.9) ? "m" : "f", 20 + random.below(30) + (on ? 20 : 0),
                          random.chance(0.1) ? "NA" : (on == random.chance(0.8) ? "2" : "1"), row);
    }
    std::ranges::replace(text, '|', separator);
    write_file("data.csv", text);
    return bmc_json({"search", "data.csv", "-o", "found.bm", "--inputs", "age", "--plot", "found.svg",
                     "--effort", "0.05"});
  };
  const Document clean = table("", ',', false);
  const std::string model = read_file("found.bm");
  CHECK_THAT(model, contains("input real age") && contains(R"(states sex = "f", "m")") &&
                        contains(R"(states h = "1", "2")"));
  CHECK(clean.text("/left_out/same") == "it is constant");
  CHECK(clean.text("/left_out/note") == "it has more than 32 different values, as names or free text do");
  CHECK(clean.has("/left_out/id"));
  CHECK_THAT(read_file("found.svg"), contains("&#60;b&#62;&#38;") && !contains("<b>"));
  CHECK_THAT(bmc_json({"score", "found.bm", "data.csv"}).number("/loss"),
             WithinAbs(clean.number("/loss"), 1e-10));
  for (const char separator : {';', '\t', ' ', ','}) {
    for (const char* top : {"\xEF\xBB\xBF", "Our survey, spring\n\n", "Survey||||||\n||||||\n"}) {
      CAPTURE(separator, top);
      table(top, separator, true);
      CHECK(read_file("found.bm") == model);
    }
  }
}

TEST_CASE("a table with no header keeps all its columns, so that the model can read it") {
  const Scratch scratch;
  write_file("data.csv", "0 1 1\n0 0 0\n0 1 1\n0 0 1\n");
  write_file("other.csv", "1 1 1\n");
  bmc_json({"search", "data.csv", "-o", "found.bm", "--validation", "data.csv", "--effort", "0.05"});
  CHECK(bmc_json({"score", "found.bm", "other.csv"}).number("/loss") < 5);
  CHECK_THAT(bmc({"search", "data.csv", "-o", "found.bm", "--inputs", "x1"}).err,
             contains("the inputs must be the first columns"));
}

TEST_CASE("the search takes a header that looks like data, and probabilities that were rounded") {
  const Scratch scratch;
  const auto edges_found = [](const std::string& text, std::vector<std::string> options) {
    write_file("data.csv", text);
    options.insert(options.begin(), {"search", "data.csv", "-o", "found.bm", "--effort", "0.05"});
    bmc_json(options);
    return edges_of("found.bm");
  };
  CHECK(edges_found("milk,bread,p\nmilk,bread,0.41\nmilk,-,0.1\n-,bread,0.1\n-,-,0.41\n",
                    {"--header", "--weight-column", "p", "--weight-kind", "distribution"}) ==
        std::set<std::string>{"milk--bread"});
  std::string numbered = "0,1,2\n";
  for (int row = 0; row < 30; ++row) numbered += "0,0,0\n0,1,0\n1,0,1\n1,1,1\n";
  CHECK(edges_found(numbered, {}) == std::set<std::string>{"0--2"});
}

TEST_CASE("the search refuses what it cannot use, and writes nothing") {
  const Scratch scratch;
  const auto [text, options, message] = GENERATE(table<std::string, std::vector<std::string>, std::string>({
      {"a,b\nx,1\ny,2\nz,3\n", {}, "no column can be an output"},
      {"a,count\n0,5\n1,7\n", {}, "say --weight-column count or --ignore count"},
      {"smoker,b\n0,1\n1,0\n", {"--inputs", "smokr"}, "there is no column 'smokr'; did you mean 'smoker'?"},
      {"a,b\nNA,1\n1,0\n0,1\n", {"--inputs", "a"}, "an input may not have missing cells"},
      {"a,a\n0,1\n1,0\n", {}, "two columns are named 'a'"},
      {"a,b\n0,1\n1,0\n1\n0,0\n", {}, "data.csv:4:2: error: this row has 1 cell"},
      {"a,b\n0,1\n1,0\n", {"--max-width", "17"}, "from 0 to 16"},
      {"a,b\n0,1\n1,0\n",
       {"--max-cost", "3"},
       "these columns cost 4 joint states for a row even with no edges"},
      {"milk,bread\nmilk,-\n-,bread\n", {}, "data.csv:1:1: error: this row could be a header or data"},
      {"a,b\nr1,0,1\nr1,1,0\nr2,1,1\n", {}, "lacks a name for the first column"},
      {"\xE9,b\n0,1\n1,0\n", {}, "not UTF-8"},
      {"a,b\n0,1\n1,0\n", {"--plot", "plot.png"}, "should end in .svg"},
      {"", {}, "there are no rows of data"},
  }));
  write_file("data.csv", text);
  std::vector<std::string> command{"search", "data.csv", "-o", "found.bm"};
  command.insert(command.end(), options.begin(), options.end());
  CHECK_THAT(bmc(command).err, contains(message));
  CHECK(scratch.files() == std::vector<std::string>{"data.csv"});
}

TEST_CASE("rows with no known output are refused for validation") {
  const Scratch scratch;
  write_file("data.csv", "a,b\n0,1\n1,0\n1,1\n");
  write_file("blank.csv", "a,b\nNA,NA\n");
  write_file("net.bm", "output a, b; a -- b");
  for (std::vector<std::string> command : {std::vector<std::string>{"search"}, {"train", "net.bm"}}) {
    command.insert(command.end(), {"data.csv", "--validation", "blank.csv", "-o", "out.bm"});
    CHECK_THAT(bmc(command).err, contains("blank.csv: error: every output is missing"));
  }
}

TEST_CASE("the search saves its best at the time limit, and on Ctrl-C") {
  const Scratch scratch;
  plant(3, 20, 2000);
  const std::vector<std::string> endless{"search", "data.csv", "-o", "found.bm", "--effort", "1e9"};
  std::vector<std::string> limited = endless;
  limited.insert(limited.end(), {"--time-limit", "0.2s"});
  CHECK(bmc_json(limited).text("/stop_reason") == "time_limit");

  const auto previous = std::signal(SIGINT, SIG_IGN);
  std::jthread user([](const std::stop_token& stop) {
    for (struct sigaction now{}; !stop.stop_requested();
         std::this_thread::sleep_for(std::chrono::milliseconds(100))) {
      if (sigaction(SIGINT, nullptr, &now) == 0 && now.sa_handler != SIG_IGN) return void(std::raise(SIGINT));
    }
  });
  const Document found = bmc_json(endless);
  std::signal(SIGINT, previous);
  CHECK(found.text("/stop_reason") == "interrupted");
  CHECK_THAT(bmc_json({"score", "found.bm", "data.csv"}).number("/loss"),
             WithinAbs(found.number("/loss"), 1e-10));
}

TEST_CASE("the search reaches its figures on nltcs", "[.public]") {
  const Scratch scratch;
  const auto [limit, most] = GENERATE(std::pair("--decimatable", 6.30), std::pair("--seed=0", 6.0));
  bmc_json({"search", public_data("density/nltcs.train.data"), "--validation",
            public_data("density/nltcs.valid.data"), limit, "-o", "found.bm"});
  CHECK(bmc_json({"score", "found.bm", public_data("density/nltcs.test.data")}).number("/loss") <= most);
}

}  // namespace bmc::test
