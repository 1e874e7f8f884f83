// Counts, survey weights and distributions.
#include <fmt/format.h>

#include <array>
#include <cmath>

#include "runtime/support/files.hpp"
#include "support/catch.hpp"
#include "support/command.hpp"
#include "support/networks.hpp"

namespace bmc::test {
namespace {

using Arguments = std::vector<std::string>;

Arguments with_weights(Arguments arguments) {
  arguments.insert(arguments.end(), {"d.csv", "-o", "out.bm", "--weight-column", "w"});
  return arguments;
}

// Ten independent coins.
void write_coins(std::uint64_t seed, double scale) {
  Random random(seed);
  std::string text = "a,b,c,d,e,f,g,h,i,j,w\n";
  for (int row = 0; row < 300; ++row) {
    for (int coin = 0; coin < 10; ++coin) text += random.chance(0.5) ? "1," : "0,";
    text += fmt::format("{}\n", scale * std::exp(random.uniform(-1.5, 1.5)));
  }
  write_file("d.csv", text);
}

}  // namespace

TEST_CASE("survey weights of any scale make no edges among independent coins") {
  const Scratch scratch;
  const std::uint64_t seed = GENERATE(1, 2, 3);
  write_file("net.bm", "output v = {a, b, c, d, e, f, g, h, i, j}; v -- v");
  std::vector<double> losses;
  for (const double scale : {1 / 512., 1024.}) {
    write_coins(seed, scale);
    const Document found = bmc_json(with_weights({"search", "--effort", "0.05"}));
    CHECK(found.number("/edges") <= 1);
    CHECK_THAT(found.number("/validation_loss"), WithinAbs(10 * std::log(2), 0.15));
    losses.push_back(found.number("/validation_loss"));
  }
  CHECK_THAT(losses[0], WithinAbs(losses[1], 1e-9));
  CHECK(bmc_json(with_weights({"search", "--effort", "0.05", "--max-width", "2", "--weight-kind", "counts"}))
            .number("/edges") > 5);
  if (seed > 1) return;
  for (const char* selection : {"cv", "ebic"})
    CHECK(bmc_json(with_weights({"train", "net.bm", "--l1", "0.5,0.01", "--select", selection}))
              .number("/edges") == 0);
}

TEST_CASE("survey weights give sandwich errors, and a BIC by their effective size") {
  const Scratch scratch;
  Random random(4);
  std::string text = "a,b,w\n";
  std::array<double, 4> sums{};
  std::array<double, 4> squares{};
  for (int row = 0; row < 200; ++row) {
    const std::size_t state = random.below(4);
    const auto weight = static_cast<double>((1 + random.below(5)) * (1 + state));
    sums.at(state) += weight;
    squares.at(state) += weight * weight;
    text += fmt::format("{},{},{}\n", state % 2, state / 2, weight);
  }
  write_file("d.csv", text);
  write_file("net.bm", "units binary; output a, b; a -- b");
  // The weight is a log odds ratio, whose variance is a sum over the four cells.
  double survey = 0;
  double counts = 0;
  for (std::size_t state = 0; state < 4; ++state) {
    survey += squares.at(state) / std::pow(sums.at(state), 2);
    counts += 1 / sums.at(state);
  }
  const auto error = [](const char* kind) {
    return bmc_json(with_weights({"train", "net.bm", "--standard-errors", "--weight-kind", kind}))
        .number("/standard_errors/a--b");
  };
  CHECK_THAT(error("survey"), WithinAbs(std::sqrt(survey), 1e-7));
  CHECK_THAT(error("counts"), WithinAbs(std::sqrt(counts), 1e-7));

  const double size = std::pow(sums[0] + sums[1] + sums[2] + sums[3], 2) /
                      (squares[0] + squares[1] + squares[2] + squares[3]);
  const Document chosen =
      bmc_json(with_weights({"train", "net.bm", "--l1", "9", "--select", "bic", "--weight-kind", "survey"}));
  CHECK_THAT(chosen.number("/candidates/0/criterion"),
             WithinAbs((2 * size * chosen.number("/loss")) + (2 * std::log(size)), 1e-8));
  CHECK(bmc_json(with_weights({"train", "net.bm"})).text("/weight_kind") == "counts");
  for (const Arguments& command : {Arguments{"train", "net.bm"}, Arguments{"search", "--effort", "0.05"}}) {
    CHECK_THAT(bmc(with_weights(command)).out,
               contains(fmt::format("counts, worth {} observations", sums[0] + sums[1] + sums[2] + sums[3])));
  }
}

}  // namespace bmc::test
