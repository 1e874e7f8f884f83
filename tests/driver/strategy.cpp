// The choice of engine for a whole job.
#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "compiler/driver/signals.hpp"
#include "compiler/plan/cost.hpp"
#include "compiler/query/conditioned.hpp"
#include "compiler/query/infer.hpp"
#include "compiler/query/long_job.hpp"
#include "compiler/query/methods.hpp"
#include "compiler/query/search.hpp"
#include "runtime/learn/train.hpp"
#include "runtime/solve/phased_engine.hpp"
#include "runtime/support/files.hpp"
#include "support/catch.hpp"
#include "support/command.hpp"
#include "support/enumerate.hpp"
#include "support/networks.hpp"

namespace bmc::test {
namespace {

using plan::Workload;

// Each column copies the one before, mostly.
void write_chain_data(int columns, int rows) {
  Random random(1);
  std::string table;
  for (int row = 0; row < rows; ++row) {
    bool on = random.chance(0.5);
    for (int column = 0; column < columns; ++column, on = on != random.chance(0.2))
      table += fmt::format("{}{}", on ? 1 : 0, column + 1 < columns ? ',' : '\n');
  }
  write_file("data.csv", table);
}

}  // namespace

TEST_CASE("pseudolikelihood starts a fit that its width makes slow, but not one that its rows do") {
  const auto has_head_start = [](const std::string& source, int rows) {
    const Network network = parse(source);
    Random random(1);
    DatasetBuilder builder(network);
    for (int row = 0; row < rows; ++row) builder.add_row(random_clamps(random, network, 1));
    learn::TrainOptions training;
    choose_method(network, std::move(builder).finish(), {}, training);
    return training.head_start;
  };
  CHECK(has_head_start("output s[24]; s -- s", 100));
  CHECK(!has_head_start("input real x; output s[100]; x -- s; for i in 1..100 { s[i] -- s[i - 1] }", 10000));
}

TEST_CASE("a job is exact if that is quick, or no slower than sampling") {
  const auto engine = [](const std::string& source, const Workload& workload,
                         EngineChoice choice = EngineChoice::Auto) {
    return choose_strategy(parse(source), workload, {choice}).engine();
  };
  const Workload training{
      .rows = 2000, .most_exact_passes = 1000, .quick_passes = 1000, .careful_passes = 12};
  CHECK(engine("output s[26]; s -- s", {}) == EngineKind::Table);
  CHECK(engine("output s[26]; s -- s", training) == EngineKind::Table);
  for (const int units : {28, 32, 38})
    CHECK(engine(fmt::format("output s[{}]; s -- s", units), training) == EngineKind::Gibbs);
  CHECK(engine("output s[28]; s -- s", training, EngineChoice::Exact) == EngineKind::Table);

  // Each of these rows would need an anneal of its own.
  Workload many_rows = training;
  many_rows.rows = many_rows.patterns = 1e6;
  const std::string narrow = "input real x; output s[9]; s -- {s, x}";
  CHECK(engine(narrow, many_rows) == EngineKind::Table);
  CHECK(choose_strategy(parse(narrow), many_rows, {}).seconds < 300);
  many_rows.likely_exact_passes = 1000;
  CHECK(choose_strategy(parse(narrow), many_rows, {}).seconds > 300);
}

TEST_CASE("edges that are left out are measured as if they were there") {
  std::size_t hubs = 0;
  for (std::uint64_t seed = 0; seed < 25; ++seed) {
    Random random(seed);
    const std::string source = random_network_source(random, 8);
    CAPTURE(seed, source);
    Network network = parse(source);
    for (double& value : network.values) value = random.chance(0.5) ? 0 : random.uniform(-1, 1);
    std::vector<bool> zero;
    for (const Edge& edge : network.edges) zero.push_back(edge.weight.value(network.values.data()) == 0);
    const auto pruning = std::make_shared<const Pruning>(network, zero, true, false);
    plan::Strategy strategy = plan::plan_exactly(pruning->network);
    strategy.pruning = pruning;
    hubs += pruning->passes;
    const BuiltEngine built = build_engine(network, strategy, {});

    constexpr std::size_t kRows = 3;
    std::vector<double> inputs;
    std::vector<double> outputs;
    Quantities exact{.gradient = std::vector<double>(network.values.size())};
    const std::array weights{0.5, -1.0, 2.0};
    for (const double weight : weights) {
      std::vector<double> clamps(network.unit_count(), NAN);
      const auto state = [&] { return random.chance(0.5) ? 1 : network.off_value(); };
      for (const UnitId unit : network.inputs()) inputs.push_back(clamps[unit] = state());
      for (const UnitId unit : network.outputs())
        outputs.push_back(clamps[unit] = random.chance(0.7) ? NAN : state());
      const Enumeration row = enumerate(network, clamps);
      exact.correlations.insert(exact.correlations.end(), row.correlations.begin(), row.correlations.end());
      for (std::size_t index = 0; index < row.gradient.size(); ++index)
        exact.gradient[index] += weight * row.gradient[index];
    }
    Quantities found{
        0, {}, std::vector<double>(exact.correlations.size()), std::vector<double>(exact.gradient.size())};
    const Workspace workspace(*built.engine);
    bmc_call call = default_call(network, workspace);
    call.rows = kRows;
    call.inputs = inputs.data();
    call.outputs = outputs.data();
    call.row_weights = weights.data();
    call.correlations = found.correlations.data();
    call.gradient = found.gradient.data();
    built.engine->evaluate(Quantity::LogZ, call);
    CHECK_THAT(found.correlations, near(exact.correlations));
    CHECK_THAT(found.gradient, near(exact.gradient));
  }
  CHECK(hubs > 10);
}

TEST_CASE("a sparse model among all pairs is queried exactly") {
  const Scratch scratch;
  const std::string chain = "output s[50]; for i in 1..50 { s[i - 1] -- s[i] = 1 }\n";
  write_file("chain.bm", chain);
  write_file("net.bm", chain + "for i in 2..50 { s[0..i - 1] -- s[i] = 0 }");
  write_chain_data(50, 20);
  const Document inferred = bmc_json({"infer", "net.bm", "--moments"});
  CHECK(inferred.text("/exact") == "true");
  CHECK_THAT(inferred.number("/correlations/s[3]--s[7]"), WithinAbs(std::pow(std::tanh(1), 4), 1e-12));
  CHECK_THAT(inferred.number("/gradient/s[3]--s[7]"), WithinAbs(std::pow(std::tanh(1), 4), 1e-12));
  CHECK_THAT(bmc_json({"score", "net.bm", "data.csv"}).number("/loss"),
             WithinAbs(bmc_json({"score", "chain.bm", "data.csv"}).number("/loss"), 1e-10));
  CHECK(bmc_json({"map", "net.bm"}).number("/ground_states") == 2);
  CHECK(bmc({"sample", "net.bm"}).err.empty());
  CHECK(bmc({"predict", "net.bm", "data.csv"}).err.empty());
  const Document checked = bmc_json({"check", "net.bm"});
  CHECK(checked.text("/engine") == "gibbs");
  CHECK(checked.number("/queries/width") == 1);
}

TEST_CASE("a sampled lasso is refitted exactly where its edges are narrow") {
  const Scratch scratch;
  write_file("net.bm", "output s[42]; s -- s");
  write_chain_data(42, 1000);
  const Outcome outcome = bmc({"train", "net.bm", "data.csv", "-o", "fit.bm", "--l1", "0.2", "--refit",
                               "--iterations", "100", "--samples", "512", "--standard-errors", "--json"});
  REQUIRE(outcome.status == 0);
  CHECK(Document(outcome.out).text("/stop_reason") == "converged");
  const Document score = bmc_json({"score", "fit.bm", "data.csv"});
  CHECK_THAT(Document(outcome.out).number("/loss"), WithinAbs(score.number("/loss"), 1e-9));
  CHECK_THAT(score.number("/gradient/s[20]--s[21]"), WithinAbs(0, 1e-5));
}

TEST_CASE("a long job says so in a log, and a signal stops it in the midst of an iteration") {
  const Scratch scratch;
  write_file("net.bm", "output s[36]; s -- s");
  write_chain_data(36, 10);
  // One evaluation takes minutes.
  const Outcome outcome =
      shell(BMC_BINARY_DIR
            "/bmc train net.bm data.csv -o fit.bm --engine exact --max-memory 300M --json >out 2>log &"
            "while ! grep -qs expected log && kill -0 $!; do sleep 0.1; done; kill $!; wait $!");
  CHECK(outcome.status == 3);
  CHECK_THAT(read_file("log"),
             contains("this job is expected to take about") && contains("before its first loss"));
  CHECK_FALSE(std::filesystem::exists("fit.bm"));
}

TEST_CASE("an interruption that cuts a sampled loss short keeps the latest weights") {
  const Network network = parse("output s[12]; s -- s");
  DatasetBuilder builder(network);
  for (const double state : {0, 1}) builder.add_row(std::vector<double>(12, state));
  const Dataset data = std::move(builder).finish();
  std::atomic<bool> cancelled = false;
  PhasedEngine engine(network, std::make_shared<gibbs::Sampler>(network));
  engine.job.cancelled = &cancelled;
  const RowEvaluator evaluator(engine, network, {.samples = 1024});
  const Likelihood likelihood(evaluator, data);
  int looks = 0;  // one after each iteration
  const learn::Training training =
      learn::train({likelihood, likelihood}, {.interrupted = [&] { return cancelled = ++looks > 10; }});
  CHECK(training.fit().stop_reason == learn::StopReason::Interrupted);
  CHECK(training.fit().is_unjudged);
  CHECK(training.fit().params[0] > 0.01);  // an edge, which starts at 0
  CHECK(training.candidates[0].is_unjudged);
}

TEST_CASE("a signal ends the command at once until its work looks for one") {
  const bool has_looked = GENERATE(false, true);
  const pid_t child = fork();
  if (child == 0) {
    close(STDERR_FILENO);
    driver::remove_drafts_on_signals();
    const driver::Interruption interruption("it is too early");
    if (has_looked) driver::Interruption::raised();
    std::raise(SIGINT);
    _exit(driver::Interruption::raised() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  REQUIRE(WIFEXITED(status));
  CHECK(WEXITSTATUS(status) == (has_looked ? 0 : 3));
}

TEST_CASE("pairs whose tables do not fit are costed as the sampling that they get") {
  const Workload workload{.means = true,
                          .single_row = true,
                          .only_first_phase = true,
                          .zero_edges = Workload::ZeroEdges::Measured,
                          .pairs = 1};
  const plan::Budget budget{.memory = 1000};
  const plan::Strategy strategy =
      choose_strategy(parse("output s[4], a, b; s -- s; a -- b; bias s = 0 fixed"), workload, budget);
  const plan::Phase& phase = strategy.phases.front();
  CHECK_THAT(phase.reason, contains("the tables for these pairs"));
  CHECK(strategy.seconds == sampled_seconds(phase, 2, workload, budget));
}

TEST_CASE("a search tells its time first, within its limit") {
  const Scratch scratch;
  write_chain_data(60, 2000);
  double seconds = 0;
  Request request;
  request.engine.on_estimate = [&](double told) { seconds = told; };
  request.searching.interrupted = [] { return true; };
  search_table("data.csv", nullptr, request);
  CHECK(seconds > 10);
  request.searching.seconds = 1;
  search_table("data.csv", nullptr, request);
  CHECK_FALSE(as_long_job(seconds, {}));
}

TEST_CASE("rows of unknown cost are estimated from the first ones, once") {
  std::vector<double> told;
  EngineOptions options{.on_estimate = [&](double seconds) { told.push_back(seconds); }};
  RowClock clock(options, 1000);
  options.on_estimate(0.1);
  clock.start_row();
  CHECK(told.empty());
  std::this_thread::sleep_for(std::chrono::milliseconds(1010));
  clock.start_row();
  clock.start_row();
  REQUIRE(told.size() == 1);
  CHECK(told[0] > 1000);
}

TEST_CASE("a refit is asked for once if its curvature is not wanted") {
  const Network network = parse("output s[600]; for i in 1..600 { s[i - 1] -- s[i] }");
  DatasetBuilder builder(network);
  for (const double state : {0, 1}) builder.add_row(std::vector<double>(600, state));
  const Dataset data = std::move(builder).finish();
  const BuiltEngine built = build_engine(network, Workload{}, {});
  const RowEvaluator evaluator(*built.engine, network);
  const Likelihood likelihood(evaluator, data);
  int refits = 0;
  const auto refit = [&](const Loss& /*wide*/, const std::vector<double>& /*params*/, bool /*is_chosen*/) {
    ++refits;
    return nullptr;
  };
  learn::train({likelihood, likelihood, nullptr, refit}, {.iterations = 2, .l1 = {0.01}, .refit = true});
  CHECK(refits == 1);
}

}  // namespace bmc::test
