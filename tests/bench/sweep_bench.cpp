// Anneals 32 chains of a max-cut file from beta 0.1 to 3. Prints the seconds taken and the mean final energy.
#include <fmt/core.h>

#include <chrono>
#include <cmath>

#include "compiler/front/formats/formats.hpp"
#include "runtime/solve/sample/fringe.hpp"
#include "runtime/solve/sample/population.hpp"
#include "runtime/support/files.hpp"

int main(int argc, char** argv) try {
  using namespace bmc;
  if (argc != 3) return 2;
  const Network network = formats::read_model({argv[1], read_file(argv[1])}, formats::Format::MaxCut).network;
  const int sweeps = std::stoi(argv[2]);
  const std::vector<double> clamps(network.unit_count(), NAN);
  const auto start = std::chrono::steady_clock::now();
  const gibbs::Fringe fringe(network, clamps, false);
  const gibbs::SpinReduction reduction(network, fringe, clamps, network.values.data(), 1);
  gibbs::Population population(reduction.core(), gibbs::kChainsInWord, 1);
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    population.cool_to(0.1 * std::pow(30, sweep / (sweeps - 1.0)), false);
    population.sweep(1);
  }
  double energy = 0;
  for (std::size_t chain = 0; chain < population.chains(); ++chain)
    energy -= population.exponent(chain) / gibbs::kChainsInWord;
  fmt::print("{} {}\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(),
             energy);
  return 0;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
