// Networks with two phases, whose anneal from infinite temperature ends in the lighter one.
#include <cmath>
#include <numeric>

#include "compiler/query/conditioned.hpp"
#include "compiler/query/infer.hpp"
#include "runtime/solve/phased_engine.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"
#include "support/catch.hpp"
#include "support/command.hpp"
#include "support/networks.hpp"

namespace bmc::test {
namespace {

double log_sum(double a, double b) {
  return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}

double log_choose(int n, int k) {
  return std::lgamma(n + 1) - std::lgamma(k + 1) - std::lgamma(n - k + 1);
}

// +-1 units, with their exact log Z.
struct Solved {
  struct Coupling {
    int a;
    int b;
    double weight;
  };
  std::vector<double> fields;
  std::vector<Coupling> couplings;
  double log_z = 0;
};

// The log weights of two phases.
using Phases = std::array<double, 2>;

// The value of a control at which the second phase outweighs the first, or falls short, by a random amount.
double near_coexistence(Random& random, const std::function<Phases(double)>& phases_at) {
  const double gap = random.uniform(-1, 1) * (random.chance(0.5) ? 3 : 25);
  double low = -100;
  double high = 100;
  while (high - low > 1e-6) {
    const Phases phases = phases_at((low + high) / 2);
    (phases[1] - phases[0] < gap ? low : high) = (low + high) / 2;
  }
  return low;
}

// Summed over how many hidden units are on, in 0/1 coding.
Solved uniform_rbm(Random& random) {
  const int visible = 30 + static_cast<int>(random.below(20));
  const int hidden = 20 + static_cast<int>(random.below(10));
  const double weight = random.uniform(0.4, 0.9);
  const double bias = -random.uniform(0.1, 0.7) * weight * hidden;
  const auto phases_at = [&](double hidden_bias) {
    Phases phases{-1e300, -1e300};
    for (int on = 0; on <= hidden; ++on) {
      double& phase = phases.at(2 * on / (hidden + 1));
      phase = log_sum(
          phase, log_choose(hidden, on) + (hidden_bias * on) + (visible * log_sum(0, bias + (weight * on))));
    }
    return phases;
  };
  const double hidden_bias = near_coexistence(random, phases_at);
  Solved solved{std::vector<double>(visible, (bias / 2) + (hidden * weight / 4))};
  solved.fields.resize(visible + hidden, (hidden_bias / 2) + (visible * weight / 4));
  for (int a = 0; a < visible; ++a) {
    for (int b = visible; b < visible + hidden; ++b) solved.couplings.push_back({a, b, weight / 4});
  }
  solved.log_z = std::apply(log_sum, phases_at(hidden_bias)) -
                 (((visible * bias) + (hidden * hidden_bias)) / 2) - (visible * hidden * weight / 4);
  return solved;
}

// Each spin is the mean of two units. Summed over how many spins are up and how many down.
Solved mean_field_spin_one(Random& random) {
  const int spins = 16 + static_cast<int>(random.below(12));
  const double coupling = random.uniform(3, 14) / spins;
  const double field = random.chance(0.5) ? 0 : random.uniform(-0.05, 0.05);
  const auto phases_at = [&](double within) {
    Phases phases{-1e300, -1e300};
    for (int up = 0; up <= spins; ++up) {
      for (int down = 0; up + down <= spins; ++down) {
        const int zero = spins - up - down;
        const int sum = up - down;
        double& phase = phases.at(2 * zero < spins ? 1 : 0);
        phase = log_sum(phase, log_choose(spins, zero) + log_choose(up + down, up) +
                                   (zero * std::numbers::ln2) + (coupling / 2 * ((sum * sum) - up - down)) +
                                   (within * (up + down - zero)) + (2 * field * sum));
      }
    }
    return phases;
  };
  const double within = near_coexistence(random, phases_at);
  Solved solved{
      std::vector<double>(std::size_t{2} * spins, field), {}, std::apply(log_sum, phases_at(within))};
  for (int a = 0; a < 2 * spins; ++a) {
    for (int b = 0; b < a; ++b) solved.couplings.push_back({a, b, a / 2 == b / 2 ? within : coupling / 4});
  }
  return solved;
}

Solved two_networks(Random& random) {
  Solved both = uniform_rbm(random);
  const Solved other = mean_field_spin_one(random);
  const auto first = static_cast<int>(both.fields.size());
  both.fields.insert(both.fields.end(), other.fields.begin(), other.fields.end());
  for (const auto& [a, b, weight] : other.couplings) both.couplings.push_back({first + a, first + b, weight});
  both.log_z += other.log_z;
  return both;
}

Network shuffled_and_flipped(const Solved& solved, Random& random) {
  std::vector<std::size_t> place(solved.fields.size());
  std::iota(place.begin(), place.end(), 0);
  std::vector<double> sign;
  std::string source = fmt::format("output s[{}]\n", place.size());
  for (std::size_t unit = 0; unit < place.size(); ++unit) {
    std::swap(place[unit], place[unit + random.below(place.size() - unit)]);
    sign.push_back(random.chance(0.5) ? 1 : -1);
    source += fmt::format("bias s[{}] = {} fixed\n", place[unit], sign[unit] * solved.fields[unit]);
  }
  for (const auto& [a, b, weight] : solved.couplings)
    source += fmt::format("s[{}] -- s[{}] = {} fixed\n", place[a], place[b], sign[a] * sign[b] * weight);
  return parse(source);
}

constexpr const char* kTwoPhaseRbm =
    "units binary; output v[100]; hidden h[50]; v -- h = 0.2 fixed; bias v = -2 fixed; bias h = -15.5 fixed";
constexpr const char* kHiddenValley =
    "output a[45], b[100]; a -- a = 1; a -- b = -1/45; bias a = 1.22; bias b = 1";

Document sampled(const std::string& source, std::vector<std::string> arguments) {
  write_file("net.bm", source);
  arguments.insert(arguments.begin() + 1, "net.bm");
  arguments.insert(arguments.end(), {"--samples", "2048"});
  return bmc_json(std::move(arguments));
}

void check_estimate(const Document& result, const std::string& pointer, double right, double most_error) {
  CAPTURE(pointer);
  const double error = result.number("/stderr" + pointer);
  CHECK((error > 0 && error < most_error));
  CHECK_THAT(result.number(pointer), WithinAbs(right, 4 * error));
}

}  // namespace

TEST_CASE("families of two-phase networks are right within their errors, and seldom refused",
          "[statistics]") {
  constexpr std::uint64_t kNetworks = 16;
  const auto make = GENERATE(&uniform_rbm, &mean_field_spin_one, &two_networks);
  std::uint64_t refused = 0;
  for (std::uint64_t seed = 0; seed < kNetworks; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const Solved solved = make(random);
    const Network network = shuffled_and_flipped(solved, random);
    try {
      const Inference result = infer(network, std::vector<double>(network.unit_count(), NAN),
                                     {.choice = EngineChoice::Gibbs, .seed = seed, .samples = 2048});
      CHECK_THAT(result.log_z, WithinAbs(solved.log_z, 4 * result.errors.value().log_z));
    } catch (const NoAnswer&) {
      ++refused;
    }
  }
  CHECK(refused <= 2);
}

TEST_CASE("independent parts are put together again") {
  const Scratch scratch;
  const Document result = sampled("output a[16], b[16], c; a -- a = 0.1; b -- b = -0.1; bias {a, c} = 0.05",
                                  {"infer", "--engine", "gibbs", "--moments"});
  const Document exact = bmc_json({"infer", "net.bm", "--moments"});
  for (const char* pointer : {"/log_z", "/means/a[3]", "/correlations/b[0]--b[1]", "/magnetization/variance"})
    check_estimate(result, pointer, exact.number(pointer), 0.1 * (1 + std::abs(exact.number(pointer))));
}

TEST_CASE("every command finds the heavier phase") {
  const Scratch scratch;
  check_estimate(sampled(kTwoPhaseRbm, {"infer"}), "/log_z", 25.5903, 0.02);

  std::string row = "1";
  for (int cell = 1; cell < 100; ++cell) row += ",1";
  write_file("data.csv", row + "\n");
  check_estimate(sampled(kTwoPhaseRbm, {"score", "data.csv"}), "/loss", 0.038, 0.02);

  const Document valley = sampled(kHiddenValley, {"infer", "--moments"});
  check_estimate(valley, "/log_z", 1136.915, 0.02);
  check_estimate(valley, "/means/a[0]", -1, 0.01);
  check_estimate(valley, "/magnetization/mean", (100 * std::tanh(2)) - 45, 0.2);
  CHECK(sampled(kHiddenValley, {"map"}).number("/state/a[0]") == -1);
  const Outcome drawn = bmc({"sample", "net.bm", "-n", "20", "--samples", "1024"});
  CHECK_THAT(drawn.out, contains("\n-1,") && !contains("\n1,"));
}

TEST_CASE("the ordered phase of a Blume-Capel torus is found") {
  const Scratch scratch;
  const Document result = sampled(
      "temperature 0.3; const L = 10; output s[L][L][2]; bias s = 0 fixed\n"
      "for i in 0..L { for j in 0..L { s[i][j][0] -- s[i][j][1] = -0.85 fixed\n"
      "s[i][j] -- {s[(i + 1) % L][j], s[i][(j + 1) % L]} = 0.25 fixed } }",
      {"infer"});
  // The two ground states, each with its 200 single flips, which cost 2.3.
  check_estimate(result, "/log_z", std::numbers::ln2 + (115 / 0.3) + (200 * std::exp(-2.3 / 0.3)), 0.05);
}

TEST_CASE("the loss of the C interface weighs the heavier phase") {
  const Network network = parse(kTwoPhaseRbm);
  const PhasedEngine engine(network, std::make_shared<gibbs::Sampler>(network));
  const Workspace workspace(engine);
  const std::vector<double> outputs(100, 1);
  bmc_call call = default_call(network, workspace);
  double loss = 0;
  double error = 0;
  call.outputs = outputs.data();
  call.samples = 1024;
  call.total = &loss;
  call.total_stderr = &error;
  REQUIRE(engine.try_evaluate(Quantity::Loss, call) == BMC_OK);
  CHECK_THAT(loss, WithinAbs(0.038, 4 * error));
  CHECK(error < 0.02);
}

TEST_CASE("a loss below 0 beyond its error is refused") {
  const Network network = parse("output s[4]; s -- s = 0.1");
  // This stands for a free phase that missed the row's own mode.
  const auto too_likely = [](const bmc_call& call) {
    call.values[0] = 10;
    return BMC_OK;
  };
  PhasedEngine engine(network, std::make_shared<gibbs::Sampler>(network, gibbs::Method{.decimate = false}));
  engine.assign({false, false, true, false}, std::make_shared<KernelSolver>(too_likely));
  const Workspace workspace(engine);
  const std::vector<double> outputs(4, 1);
  bmc_call call = default_call(network, workspace);
  call.outputs = outputs.data();
  CHECK(engine.try_evaluate(Quantity::Loss, call) == BMC_ERROR_DISAGREEMENT);
}

TEST_CASE("a frozen network's moments count its rare flips, and have errors") {
  const Scratch scratch;
  const Document result = sampled("output s[50]; s -- s = 0.14; bias s = 1", {"infer", "--moments"});
  const double cost = 2 * (1 + (49 * 0.14));
  const double flips = 50 * std::exp(-cost);
  CHECK_THAT(result.number("/energy/mean"), WithinAbs(-221.5 + (flips * cost), 1e-6));
  CHECK_THAT(result.number("/energy/variance"), WithinAbs(flips * cost * cost, 1e-5));
  for (const auto& [pointer, text] : result.leaves()) {
    CAPTURE(pointer);
    if (pointer.starts_with("/stderr")) CHECK(result.number(pointer) > 0);
  }
}

TEST_CASE("a cold ferromagnet's draws point up half the time, and tell their effective number") {
  const auto draw = [](const std::string& bias, double& effective, gibbs::Schedule schedule) {
    const Network network = parse("output s[60]; s -- s = 0.03; bias s = " + bias);
    double up = 0;
    effective = gibbs::Sampler(network, {.schedule = schedule})
                    .draw(std::vector<double>(60, NAN), 1000, {.samples = 4096},
                          [&](const std::vector<double>& state) {
                            up += std::reduce(state.begin(), state.end()) > 0 ? 1e-3 : 0;
                          });
    return up;
  };
  double effective = 0;
  CHECK_THAT(draw("0", effective, gibbs::Schedule::Paper), WithinAbs(0.5, 3 * 0.016));
  CHECK_THAT(draw("1e-9", effective, gibbs::Schedule::Adaptive), WithinAbs(0.5, 3 * 0.016));
  CHECK(effective == 1000);
  // The faintest field ends the symmetry, and then without cluster moves the runs' shares of each mode
  // scatter.
  const double up = draw("1e-9", effective, gibbs::Schedule::Paper);
  CHECK((effective > 50 && effective < 900));
  CHECK_THAT(up, WithinAbs(0.5, 3 * 0.5 / std::sqrt(effective)));

  const Outcome outcome = bmc({"sample", source_path("tests/cases/triangle.bm"), "--engine", "gibbs"});
  CHECK_THAT(outcome.err, contains("effective sample size"));
}

}  // namespace bmc::test
