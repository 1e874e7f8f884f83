#include <cmath>
#include <csignal>
#include <thread>

#include "runtime/learn/folds.hpp"
#include "runtime/support/files.hpp"
#include "support/catch.hpp"
#include "support/command.hpp"
#include "support/networks.hpp"

namespace bmc::test {
namespace {

using Arguments = std::vector<std::string>;

Arguments operator+(Arguments first, const Arguments& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

const Arguments kTrain{"train", "net.bm", "data.csv", "-o", "out.bm"};
const Arguments kCounted = kTrain + Arguments{"--weight-column", "n"};
const Arguments kDiagnosis{"train",
                           source_path("examples/diagnosis.bm"),
                           source_path("examples/asia.csv"),
                           "--weight-column",
                           "probability",
                           "-o",
                           "out.bm"};

// Two units, whose fit has a closed form: the weight is the log odds ratio.
void write_two_by_two() {
  write_file("net.bm", "units binary; output a, b; a -- b");
  write_file("data.csv", "a,b,n\n0,0,40\n0,1,10\n1,0,20\n1,1,30\n");
}

void sample_from(const std::string& truth, int rows, int seed = 0, const std::string& file = "data.csv") {
  write_file("truth.bm", truth);
  REQUIRE(bmc({"sample", "truth.bm", "-n", std::to_string(rows), "--seed", std::to_string(seed), "-o", file})
              .status == 0);
}

}  // namespace

TEST_CASE("every method reaches the closed-form optimum") {
  const Scratch scratch;
  write_two_by_two();
  const auto [method, margin] =
      GENERATE(table<Arguments, double>({{Arguments{}, 1e-7},
                                         {{"--method", "cg"}, 1e-6},
                                         {{"--method", "gd", "--step", "2"}, 1e-6},
                                         {{"--method", "adam"}, 1e-3},
                                         {{"--method", "sign", "--step", "0.005"}, 0.02},
                                         {{"--engine", "gibbs"}, 0.05}}));
  CAPTURE(method);
  bmc_json(kCounted + method);
  CHECK_THAT(saved_values(), near({std::log(6), std::log(0.5), std::log(0.25)}, margin));
}

TEST_CASE("a fully visible chain reaches its closed form") {
  const Scratch scratch;
  write_file("net.bm", "units binary; output a, b, c; a -- b; b -- c");
  write_file("data.csv",
             "a,b,c,n\n0,0,0,9\n0,0,1,2\n0,1,0,4\n0,1,1,7\n1,0,0,1\n1,0,1,5\n1,1,0,3\n1,1,1,20\n");
  bmc_json(kCounted);
  const std::vector<double> values = saved_values();
  CHECK_THAT(values[0], WithinAbs(std::log(11.0 * 23 / (11 * 6)), 1e-6));
  CHECK_THAT(values[1], WithinAbs(std::log(10.0 * 27 / (7 * 7)), 1e-6));
}

TEST_CASE("gd and sign take exactly the steps that they are given, from the file's values") {
  const Scratch scratch;
  write_two_by_two();
  write_file("net.bm", "units binary; output a, b; a -- b = 0; bias {a, b} = 0");
  bmc_json(kCounted + Arguments{"--method", "gd", "--step", "0.5", "--iterations", "1"});
  CHECK_THAT(saved_values(), near({0.025, 0, -0.05}, 1e-15));
  write_file("data.csv", "a,b,n\n0,0,30\n0,1,10\n1,0,25\n1,1,35\n");
  bmc_json(kCounted + Arguments{"--method", "sign", "--step", "0.01", "--iterations", "1"});
  CHECK_THAT(saved_values(), near({0.01, 0.01, -0.01}, 1e-15));
}

TEST_CASE("D5 learns the diagnosis problem, and its saved model scores the same bit for bit") {
  const Scratch scratch;
  const Document trained = bmc_json(kDiagnosis);
  CHECK(trained.number("/information_gain") <= 0.001);
  CHECK(bmc_json({"score", "out.bm", source_path("examples/asia.csv"), "--weight-column", "probability"})
            .text("/loss") == trained.text("/loss"));

  const auto median_gain = [](const Arguments& options, std::size_t count) {
    const Document result = bmc_json(kDiagnosis + options + Arguments{"--restarts", std::to_string(count)});
    std::vector<double> gains(count);
    for (std::size_t index = 0; index < count; ++index)
      gains[index] = result.number(fmt::format("/restarts/{}/information_gain", index));
    std::ranges::sort(gains);
    CHECK(result.number("/information_gain") == gains[0]);
    return gains[count / 2];
  };
  CHECK(median_gain({"--method", "cg", "--iterations", "40"}, 21) <= 0.012);
  CHECK(median_gain({}, 7) <= 0.001);
}

TEST_CASE("the scale and offset of a real input change nothing but the saved weights") {
  const Scratch scratch;
  write_file("net.bm", "input real x, z; output y; {x, z} -- y");
  const auto fit = [](double scale, double offset, const Arguments& penalty) {
    Random random(1);
    std::string text;
    for (int row = 0; row < 300; ++row) {
      const double x = random.uniform(-1, 1);
      const double z = random.uniform(-1, 1);
      text += fmt::format("{},{},{}\n", (x * scale) + offset, z / scale,
                          random.chance(1 / (1 + std::exp((-2 * x) + z))) ? 1 : 0);
    }
    write_file("data.csv", text);
    const double loss = bmc_json(kTrain + penalty).number("/loss");
    return std::vector{loss, saved_values()[0] * scale, saved_values()[1] / scale};
  };
  const Arguments penalty = GENERATE(Arguments{}, Arguments{"--l1", "0.02"}, Arguments{"--l2", "0.1"});
  CHECK_THAT(fit(1e6, 3e9, penalty), near(fit(1, 0, penalty), 1e-5));
}

TEST_CASE("an outlier that the fit explains changes neither the weights nor their errors") {
  const Scratch scratch;
  write_file("net.bm", "input real x; output a; x -- a");
  const auto fit = [](const std::string& outlier) {
    write_file("data.csv", "x,a\n-2,0\n-1,0\n-1,1\n0,0\n0,1\n1,0\n1,1\n2,1\n3,1\n" + outlier);
    const Document result = bmc_json(kTrain + Arguments{"--standard-errors"});
    CHECK_FALSE(result.has("/warnings/0"));
    return std::vector{saved_values()[0], saved_values()[1], result.number("/standard_errors/x--a")};
  };
  CHECK_THAT(fit(GENERATE("9999,1\n", "1e6,1\n", "-1e7,0\n")), near(fit(""), 1e-5));

  // Here the loss is the difference of two numbers near 10^8, and its rounding ends the search early.
  write_file("data.csv", "x,a\n-1,0\n-1,1\n0,0\n1,0\n1,1\n2,1\n1e9,1\n");
  const Document result = bmc_json(kTrain);
  const double slope = bmc_json({"score", "out.bm", "data.csv"}).number("/gradient/x--a");
  CHECK((result.text("/stop_reason") == "stalled" || std::abs(slope) < 1e-4));
}

TEST_CASE("training recovers from saturated starting values") {
  const Scratch scratch;
  write_two_by_two();
  write_file("net.bm", "units binary; output a, b; a -- b = 1e8; bias a = -1e8");
  bmc_json(kCounted + Arguments{"--method", GENERATE("lbfgs", "cg")});
  CHECK_THAT(saved_values()[0], WithinAbs(std::log(6), 1e-5));
}

TEST_CASE("under validation each penalty of a list gets its own fit") {
  const Scratch scratch;
  sample_from("output s[5]; s[0] -- s = 0.3", 200, 1);
  sample_from("output s[5]", 200, 2, "valid.csv");
  write_file("net.bm", "output s[5]; s -- s");
  const Arguments options =
      kTrain + Arguments{"--validation", "valid.csv"} + GENERATE(Arguments{}, Arguments{"--refit"});
  CHECK_THAT(bmc_json(options + Arguments{"--l1", "0.5,0.01"}).number("/candidates/1/loss"),
             WithinAbs(bmc_json(options + Arguments{"--l1", "0.01"}).number("/loss"), 1e-9));
}

TEST_CASE("with a sampled loss each penalty gets its own fit, and EBIC has its error", "[statistics]") {
  const Scratch scratch;
  sample_from("output s[40]; for i in 1..40 { s[i - 1] -- s[i] = 0.3 }", 2000, 1);
  write_file("net.bm", "output s[40]; s -- s");
  const Arguments brief = kTrain + Arguments{"--iterations", "30", "--samples", "256"};
  const Document path = bmc_json(brief + Arguments{"--l1", "0.0501,0.05", "--select", "ebic"});
  REQUIRE(path.text("/exact") == "false");
  const Document alone = bmc_json(brief + Arguments{"--l1", "0.05", "--select", "ebic"});
  CHECK(path.number("/candidates/1/loss") == alone.number("/loss"));
  const double error = bmc_json({"score", "out.bm", "data.csv", "--engine", "gibbs"}).number("/stderr/loss");
  CHECK(error > 0);
  CHECK_THAT(path.number("/candidates/1/criterion_stderr"), WithinAbs(2 * 2000 * error, 1e-6));
  CHECK_THAT(path.text("/warnings/0"), contains("either may be the better"));
}

TEST_CASE("sampled gradients leave about the edges that exact ones leave", "[statistics]") {
  const Scratch scratch;
  sample_from("output s[14]; for i in 1..14 { s[i - 1] -- s[i] = 0.4 }", 20000);
  write_file("net.bm", "output s[14]; s -- s");
  const Arguments sparse = kTrain + Arguments{"--l1", "0.012"};
  CHECK_THAT(bmc_json(sparse + Arguments{"--engine", "gibbs"}).number("/edges"),
             WithinAbs(bmc_json(sparse).number("/edges"), 3));
}

TEST_CASE("an --l1 fit goes on from a gradient below 1e-4") {
  const Scratch scratch;
  write_two_by_two();
  const auto slope = [] {
    return bmc_json({"score", "out.bm", "data.csv", "--weight-column", "n"}).number("/gradient/a--b");
  };
  bmc_json(kCounted + Arguments{"--l1", "0.03001"});
  std::filesystem::rename("out.bm", "net.bm");
  CHECK(bmc_json(kCounted + Arguments{"--l1", "0.03"}).text("/stop_reason") == "converged");
  CHECK_THAT(slope(), WithinAbs(-0.03, 1e-7));
}

TEST_CASE("penalised fits meet their optimality conditions") {
  const Scratch scratch;
  write_two_by_two();
  const std::string method = GENERATE("lbfgs", "gd");
  const auto slopes = [&](const Arguments& penalty) {
    bmc_json(kCounted + Arguments{"--method", method, "--iterations", "20000"} + penalty);
    const Document score = bmc_json({"score", "out.bm", "data.csv", "--weight-column", "n"});
    return std::vector{score.number("/gradient/a--b"), score.number("/gradient/bias(a)")};
  };
  CHECK_THAT(slopes({"--l1", "0.03"}), near({-0.03, 0}, 1e-6));
  const std::vector<double> ridge = slopes({"--l2", "0.2"});
  CHECK_THAT(ridge, near({-0.2 * saved_values()[0], 0}, 1e-6));
  slopes({"--l1", "0.2"});
  CHECK(saved_values()[0] == 0);
}

TEST_CASE("selection and a refit recover a sparse network") {
  const Scratch scratch;
  sample_from("output s[6]; for i in 1..6 { s[i - 1] -- s[i] = 0.5 }", 3000);
  write_file("net.bm", "output s[6]; s -- s");
  const std::string criterion = GENERATE("bic", "ebic", "cv");
  const Document result = bmc_json(
      kTrain + Arguments{"--l1", "0.6,0.15,0.001", "--select", criterion, "--refit", "--standard-errors"});
  CHECK(result.number("/l1") == 0.15);
  CHECK(result.number("/edges") == 5);
  CHECK(result.text("/post_selection") == "true");
  CHECK(result.text("/standard_errors/s[0]--s[2]") == "null");
  CHECK_THAT(saved_values()[0], WithinAbs(0.5, 3 * result.number("/standard_errors/s[0]--s[1]")));
}

TEST_CASE("standard errors are Woolf's for a two-by-two table") {
  const Scratch scratch;
  write_two_by_two();
  const Document result = bmc_json(kCounted + Arguments{"--standard-errors", "--table", "table.csv"});
  CHECK_THAT(result.number("/standard_errors/a--b"),
             WithinAbs(std::sqrt((1 / 40.) + (1 / 10.) + (1 / 20.) + (1 / 30.)), 1e-7));
  CHECK_THAT(result.number("/standard_errors/bias(a)"), WithinAbs(std::sqrt((1 / 40.) + (1 / 20.)), 1e-7));
  CHECK_THAT(read_file("table.csv"), contains("a--b,1.79175") && contains(",binary,a=1 b=1,\n"));
}

TEST_CASE("95% intervals cover the weights that made the samples", "[statistics]") {
  const Scratch scratch;
  const std::string truth =
      "output s[20]; for i in 1..20 { s[i] -- s[i // 2] = (i % 5 - 2) / 4 }; bias s = 0.2";
  const Network network = parse(truth);
  write_file("net.bm", truth);
  double covered = 0;
  for (int seed = 0; seed < 15; ++seed) {
    sample_from(truth, 1500, seed);
    const Document result = bmc_json(kTrain + Arguments{"--standard-errors"});
    const std::vector<double> values = saved_values();
    for (std::size_t index = 0; index < values.size(); ++index) {
      covered += std::abs(values[index] - network.values[index]) <
                         1.96 * result.number("/standard_errors/" + network.parameter_name(index))
                     ? 1
                     : 0;
    }
  }
  CHECK_THAT(covered / (15 * 39), WithinAbs(0.95, 0.03));
}

TEST_CASE("trouble with a fit is named, and the weights stay finite") {
  const Scratch scratch;
  const auto [source, data, warning] = GENERATE(table<std::string, std::string, std::string>({
      {"output a, b; a -- b", "1,0\n1,1\n1,1\n", "constant columns: a."},
      {"input real x; output y; x -- y", "-2,0\n-1,0\n1,1\n3,1\n", "perfect separation: x--y"},
      {"output a, b; a -- b", "0,0\n0,1\n1,1\n", "perfect separation: a--b"},
      {"input x, z; output y; x -- {z, y}", "0,0,0\n0,1,1\n1,0,1\n1,1,0\n1,1,1\n", "not identified: x--z."},
      {"input real x, z; output y; {x, z} -- y", "1,2,0\n2,4,1\n3,6,0\n4,8,1\n",
       "not identified: x--y, z--y."},
  }));
  write_file("net.bm", source);
  write_file("data.csv", data);
  CHECK_THAT(bmc(kTrain).err, contains(warning));
  for (const double value : saved_values()) CHECK(std::abs(value) < 1000);
}

TEST_CASE("missing cells are summed out, and ties and fixed values are kept") {
  const Scratch scratch;
  write_file("net.bm",
             "units binary; param h; output a, b, c; states c = lo, hi; a -- b = 0 fixed; bias {a, b} = h; "
             "bias c = 1 fixed");
  write_file("data.csv", "a,b,c\n1,?,hi\n1,1,?\n?,0,lo\n?,?,?\n");
  const Document result = bmc_json(kTrain);
  CHECK(result.text("/information_gain") == "null");
  CHECK(result.text("/on_states/c") == "hi");
  CHECK_THAT(saved_values(), near({std::log(3)}, 1e-7));
  CHECK_THAT(read_file("out.bm"), contains("bias b = h\nbias c = 1 fixed\n"));
}

TEST_CASE("validation keeps the weights that score best there") {
  const Scratch scratch;
  sample_from("output s[7]", 25, 1);
  sample_from("output s[7]", 500, 2, "valid.csv");
  write_file("net.bm", "output s[7]; s -- s");
  const Document result =
      bmc_json(kTrain + Arguments{"--validation", "valid.csv", "--trace", "trace.csv", "--plot", "plot.svg"});
  CHECK(result.number("/validation_loss") == bmc_json({"score", "out.bm", "valid.csv"}).number("/loss"));
  CHECK(result.number("/loss") > bmc_json(kTrain).number("/loss") + 0.1);
  CHECK(std::ranges::count(read_file("trace.csv"), '\n') == result.number("/iterations") + 2);
  CHECK_THAT(read_file("plot.svg"), contains(">validation loss</text>") && contains("<polyline"));
}

TEST_CASE("training gives the same model on any number of threads") {
  const Scratch scratch;
  sample_from("output s[14]; s[0] -- s = 0.2", 6000);
  write_file("net.bm", "output s[14]; hidden h[2]; s -- h");
  const std::string engine = GENERATE("auto", "gibbs");
  const auto model = [&](const std::string& threads) {
    bmc_json(kTrain +
             Arguments{"--restarts", "2", "--iterations", "5", "--engine", engine, "--threads", threads});
    return read_file("out.bm");
  };
  CHECK(model("1") == model("3"));
}

TEST_CASE("Ctrl-C saves the best model so far") {
  const Scratch scratch;
  const auto previous = std::signal(SIGINT, SIG_IGN);
  std::jthread keyboard([](const std::stop_token& done) {
    for (; !done.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(20))) {
      struct sigaction current{};
      sigaction(SIGINT, nullptr, &current);
      if (current.sa_handler != SIG_IGN) return static_cast<void>(std::raise(SIGINT));
    }
  });
  const Document result = bmc_json(kDiagnosis + Arguments{"--method", "sign", "--iterations", "1e11"});
  keyboard = {};
  std::signal(SIGINT, previous);
  CHECK(result.text("/stop_reason") == "interrupted");
  CHECK(bmc_json({"score", "out.bm", source_path("examples/asia.csv"), "--weight-column", "probability"})
            .text("/loss") == result.text("/loss"));
}

TEST_CASE("each of Ruf's three criteria stops the encoder") {
  const Scratch scratch;
  const Arguments encoder{"train", source_path("examples/papers/encoder.bm"), "data.csv", "-o", "out.bm"};
  write_file("data.csv", "1,0,0,1,0,0\n0,1,0,0,1,0\n0,0,1,0,0,1\n");
  const Document ruf = bmc_json(encoder + Arguments{"--engine", "gibbs", "--method", "sign", "--step", "0.2",
                                                    "--samples", "80", "--stop-gain", "0.01", "--check-every",
                                                    "5", "--iterations", "1500", "--restarts", "8"});
  int solved = 0;
  for (int run = 0; run < 8; ++run)
    solved += ruf.text(fmt::format("/restarts/{}/stop_reason", run)) == "gain" ? 1 : 0;
  CHECK(solved >= 4);
  CHECK(bmc_json({"score", "out.bm", "data.csv"}).number("/information_gain") < 0.01);
  CHECK(bmc_json(encoder + Arguments{"--method", "gd", "--step", "1", "--stop-frozen", "0.02"})
            .text("/stop_reason") == "frozen");
  CHECK(bmc_json(encoder + Arguments{"--stop-annealing", "5", "--restarts", "4"}).text("/stop_reason") ==
        "annealing");
}

TEST_CASE("noise on the clamped patterns is what the network then learns") {
  const Scratch scratch;
  write_file("net.bm", "units binary; output a, b");
  write_file("data.csv", "1,0\n");
  bmc_json(kTrain + Arguments{"--noise", "0.2,0.1", "--check-every", "1000"});
  CHECK_THAT(saved_values(), near({std::log(4), -std::log(9)}, 0.05));
}

TEST_CASE("options that cannot work are refused, and leave an earlier model alone") {
  const Scratch scratch;
  write_two_by_two();
  write_file("out.bm", "earlier");
  const auto [arguments, status, cause] = GENERATE(table<Arguments, int, std::string>({
      {kCounted + Arguments{"--l1", "0.1", "--standard-errors"}, 2, "a penalised fit has no standard errors"},
      {kCounted + Arguments{"--l1", "0.1,0.2"}, 2, "several penalties need --select"},
      {kCounted + Arguments{"--l1", "-1"}, 2, "--l1 needs a number of 0 or more"},
      {kCounted + Arguments{"--refit"}, 2, "it needs --l1"},
      {kCounted + Arguments{"--step", "1"}, 2, "--step does not apply"},
      {kCounted + Arguments{"--method", "lbfgs", "--engine", "gibbs"}, 2, "needs exact gradients"},
      {kCounted + Arguments{"--trace", "data.csv"}, 2, "is read by this command"},
      {kCounted + Arguments{"--plot", "nowhere/plot.svg"}, 1, "cannot write 'nowhere/plot.svg'"},
      {kCounted + Arguments{"--weight-kind", "distribution", "--standard-errors"}, 2,
       "an exact distribution"},
      {kCounted + Arguments{"--weight-kind", "distribution", "--l1", "1,2", "--select", "bic"}, 2,
       "an exact distribution"},
  }));
  const Outcome outcome = bmc(arguments);
  CHECK(outcome.status == status);
  CHECK_THAT(outcome.err, contains(cause));
  CHECK(read_file("out.bm") == "earlier");
  CHECK(scratch.files().size() == 3);
}

TEST_CASE("folds divide a row's count") {
  const auto folds = learn::deal_folds(std::vector{1000.0, 1e9, 2.5}, 4, 1);
  std::vector<double> sums(3);
  for (const auto& fold : folds) {
    CHECK_THAT(fold[0], WithinAbs(250, 60));
    CHECK_THAT(fold[1], WithinAbs(2.5e8, 1e5));
    for (std::size_t row = 0; row < 3; ++row) sums[row] += fold[row];
  }
  CHECK(sums == std::vector{1000.0, 1e9, 2.5});
}

}  // namespace bmc::test
