#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>

#include "compiler/query/conditioned.hpp"
#include "compiler/query/infer.hpp"
#include "runtime/solve/planar/layout.hpp"
#include "runtime/solve/planar/precision.hpp"
#include "runtime/support/error.hpp"
#include "support/catch.hpp"
#include "support/enumerate.hpp"
#include "support/kaufman.hpp"
#include "support/kernel_check.hpp"

namespace bmc::test {
namespace {

using Asks = plan::Workload::Asks;
using Pairs = std::vector<std::array<std::size_t, 2>>;

const EngineOptions kPlanar{.choice = EngineChoice::Planar};
const EngineOptions kTables{.choice = EngineChoice::Table};

// Part of a random triangulation. Each vertex goes into a face, and then edges are flipped.
Pairs planar_graph(Random& random, std::size_t size, double kept) {
  std::map<std::array<std::size_t, 2>, std::size_t> third;  // the corner to the left of each dart
  const auto add_face = [&](std::size_t a, std::size_t b, std::size_t c) {
    third[{a, b}] = c;
    third[{b, c}] = a;
    third[{c, a}] = b;
  };
  const auto any_dart = [&] {
    return *std::next(third.begin(), static_cast<int>(random.below(third.size())));
  };
  add_face(0, 1, 2);
  add_face(0, 2, 1);
  for (std::size_t vertex = 3; vertex < size; ++vertex) {
    const auto [dart, c] = any_dart();
    for (const auto& [a, b] : Pairs{dart, {dart[1], c}, {c, dart[0]}}) add_face(a, b, vertex);
  }
  for (std::size_t flips = random.below(3) * size; flips > 0; --flips) {
    const auto [dart, c] = any_dart();
    const auto [a, b] = dart;
    const std::size_t d = third[{b, a}];
    if (c == d || third.contains({c, d})) continue;
    third.erase({a, b});
    third.erase({b, a});
    add_face(a, d, c);
    add_face(b, c, d);
  }
  Pairs edges;
  for (const auto& [dart, corner] : third) {
    if (dart[0] < dart[1] && random.chance(kept)) edges.push_back(dart);
  }
  return edges;
}

// Square with 4 neighbours, triangular with 6, and honeycomb with 3.
Pairs lattice(std::size_t rows, std::size_t columns, bool periodic, int neighbours = 4) {
  Pairs edges;
  for (std::size_t i = 0; i < rows; ++i) {
    for (std::size_t j = 0; j < columns; ++j) {
      const auto join = [&](std::size_t k, std::size_t l) {
        if (periodic || (k < rows && l < columns))
          edges.push_back({(i * columns) + j, (k % rows * columns) + (l % columns)});
      };
      join(i, j + 1);
      if (neighbours > 3 || (i + j) % 2 == 0) join(i + 1, j);
      if (neighbours == 6) join(i + 1, j + 1);
    }
  }
  return edges;
}

// The units are numbered at random. A vertex beyond them is the bias.
Network glass(Random& random, std::size_t units, const Pairs& edges, double temperature, bool gaussian,
              double zeros = 0) {
  std::vector<std::size_t> names(units);
  std::iota(names.begin(), names.end(), 0);
  for (std::size_t at = 1; at < units; ++at) std::swap(names[at], names[random.below(at + 1)]);
  std::string text = fmt::format("temperature {}; output s[{}]\n", temperature, units);
  for (const auto& [a, b] : edges) {
    const double normal =
        std::sqrt(-2 * std::log(1 - random.uniform())) * std::cos(random.uniform(0, 2 * std::numbers::pi));
    const double weight = random.chance(zeros) ? 0 : gaussian ? normal : std::copysign(1, normal);
    text += b == units ? fmt::format("bias s[{}] = {}\n", names[a], weight)
                       : fmt::format("s[{}] -- s[{}] = {}\n", names[a], names[b], weight);
  }
  return parse(text);
}

void check_against_enumeration(const Network& network, bool in_plane,
                               const std::vector<UnitPair>& pairs = {{0, 2}, {0, 3}, {1, 3}}) {
  const std::vector<double> clamps(network.unit_count(), NAN);
  const Enumeration truth = enumerate(network);

  const Inference found = infer(network, clamps, kPlanar, pairs, true);
  REQUIRE(found.engine == EngineKind::Planar);
  const auto mean_of = [&](const auto& quantity) {
    long double sum = 0;
    for (std::size_t at = 0; at < truth.states.size(); ++at)
      sum += truth.chances[at] * quantity(truth.states[at], truth.energies[at]);
    return static_cast<double>(sum);
  };
  std::vector<double> correlations = truth.correlations;
  for (const UnitPair& pair : found.other_pairs)
    correlations.push_back(
        mean_of([&](const auto& state, double) { return state[pair.first] * state[pair.second]; }));
  CHECK(std::abs(found.log_z - truth.log_z) <= truth.log_z_tolerance());
  CHECK(largest_difference(found.means, truth.means) <= truth.moment_tolerance());
  CHECK(largest_difference(found.correlations, correlations) <= truth.moment_tolerance());
  CHECK(largest_difference(found.gradient, truth.gradient) <= truth.moment_tolerance() / network.temperature);

  const Moments moments = found.moments.value().value;
  const double energy = mean_of([](const auto&, double each) { return each; });
  const double variance =
      mean_of([&](const auto&, double each) { return (each - energy) * (each - energy); });
  CHECK(std::abs(moments.energy.mean - energy) <= 1e-9);
  CHECK(std::abs(moments.energy.variance - variance) <= (1e-8 * variance) + 1e-11);
  CHECK(std::abs(moments.magnetization.mean - std::reduce(truth.means.begin(), truth.means.end())) <= 1e-8);
  CHECK(std::isnan(moments.magnetization.variance));
  if (!in_plane) return;
  const double least = StateQueries(network, clamps, kPlanar, Asks::GroundState).least_energy(clamps).energy;
  CHECK(std::abs(least - std::ranges::min(truth.energies)) <= 1e-12);
}

void check_against_tables(const Network& network) {
  const std::vector<double> clamps(network.unit_count(), NAN);
  const Inference found = infer(network, clamps, kPlanar);
  const Inference truth = infer(network, clamps, kTables);
  CHECK(std::abs(found.log_z - truth.log_z) <= 1e-12 * truth.log_z);
  CHECK(largest_difference(found.correlations, truth.correlations) <= 1e-9);
  CHECK(largest_difference(found.means, truth.means) <= 1e-9);
}

// The spins of a connected network with no field.
struct Connected {
  explicit Connected(const Network& network)
      : layout(planar::lay_out(network, {std::vector<bool>(network.unit_count(), true),
                                         std::vector<bool>(network.edges.size() + network.unit_count())})
                   .value()),
        spins{layout.pieces[0].surface, layout.pieces[0].dissection(), {}, network.temperature} {
    for (const std::uint32_t edge : layout.pieces[0].links)
      spins.couplings.push_back(network.edges[edge].weight.value(network.values.data()));
    spins.couplings.resize(spins.surface.edge_count());
  }

  planar::Layout layout;
  planar::Spins spins;
};

}  // namespace

TEST_CASE(
    "random planar graphs agree with enumeration, with fields, zeros, bridges, hubs and several parts") {
  for (std::uint64_t seed = 0; seed < 120; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const std::size_t units = 4 + random.below(8);
    const Pairs edges = planar_graph(random, units + random.below(2), random.uniform(0.3, 1.3));
    const double temperature = std::array{5.0, 1.0, 0.2, 0.05, 0.02}.at(seed % 5);
    check_against_enumeration(
        glass(random, units, edges, temperature, seed % 2 == 0, seed % 3 == 0 ? 0.2 : 0), true);
  }
}

TEST_CASE("square, triangular and honeycomb tori agree with enumeration, however they are numbered") {
  Random random(1);
  for (const auto& [rows, columns, neighbours] :
       std::vector<std::array<int, 3>>{{3, 3, 4}, {3, 4, 4}, {3, 3, 6}, {4, 3, 6}, {2, 6, 3}}) {
    for (const double temperature : {3.0, 0.5, 0.02}) {
      CAPTURE(rows, columns, neighbours, temperature);
      const Pairs edges = lattice(rows, columns, true, neighbours);
      for (const bool gaussian : {false, true})
        check_against_enumeration(glass(random, rows * columns, edges, temperature, gaussian, 0.1), false);
    }
  }
}

TEST_CASE("decimation takes away the units that keep a graph from being planar") {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    // An octahedron, with three more units on one face and a tail. Odd seeds add a part that has fields.
    Pairs edges{{0, 1}, {0, 2}, {0, 3}, {0, 4}, {5, 1}, {5, 2}, {5, 3}, {5, 4},
                {1, 2}, {2, 3}, {3, 4}, {4, 1}, {8, 9}, {9, 0}, {9, 10}};
    for (const std::size_t star : {6, 7, 8}) edges.insert(edges.end(), {{star, 0}, {star, 1}, {star, 2}});
    std::erase(edges, std::array<std::size_t, 2>{8, 0});
    if (seed % 2 != 0) edges.insert(edges.end(), {{11, 12}, {11, 13}, {12, 13}});
    const Network network =
        glass(random, 11 + (2 * (seed % 2)), edges, std::array{2.0, 0.4, 0.02}.at(seed % 3), seed % 4 < 2);
    check_against_enumeration(network, true, {});
  }
}

TEST_CASE("the faces of tori of any shape are found") {
  Random random(2);
  for (const int neighbours : {3, 4, 6}) {
    for (const std::size_t rows : {3, 4, 5, 6, 8}) {
      for (const std::size_t columns : {4, 6, 7, 8, 40}) {
        if (neighbours == 3 && (rows % 2 != 0 || columns % 2 != 0)) continue;
        CAPTURE(neighbours, rows, columns);
        CHECK(Connected(glass(random, rows * columns, lattice(rows, columns, true, neighbours), 1, true))
                  .spins.surface.is_torus());
      }
    }
  }
}

TEST_CASE("larger planar graphs and tori agree with tables") {
  Random random(3);
  for (const double temperature : {1.0, 0.1, 0.02}) {
    for (const bool gaussian : {false, true}) {
      CAPTURE(temperature, gaussian);
      check_against_tables(glass(random, 150, planar_graph(random, 151, 0.9), temperature, gaussian, 0.05));
    }
  }
  check_against_tables(glass(random, 196, lattice(14, 14, false), 0.02, true));
  check_against_tables(glass(random, 96, lattice(8, 12, true, 3), 0.05, true));
  check_against_tables(glass(random, 42, lattice(7, 6, true, 6), 0.02, false));
}

TEST_CASE("matching finds the ground states that tables do") {
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const Pairs edges =
        seed % 3 == 0 ? planar_graph(random, 181, 0.9) : lattice(6, 30, false, seed % 3 == 1 ? 4 : 6);
    const Network network = glass(random, 180, edges, 1, seed % 2 == 0, seed % 5 == 0 ? 0.2 : 0);
    const std::vector<double> clamps(180, NAN);
    const auto least = [&](const EngineOptions& options) {
      return StateQueries(network, clamps, options, Asks::GroundState).least_energy(clamps).energy;
    };
    CHECK(std::abs(least(kPlanar) - least(kTables)) <= 1e-11);
  }
}

TEST_CASE("a ferromagnetic torus agrees with Kaufman's closed form") {
  for (const double temperature : {0.5, 2.269185314213022, 10.0}) {
    const Network network =
        parse(fmt::format("temperature {}; output s[48][48]; for i in 0..48 {{ for j in 0..48 {{ s[i][j] -- "
                          "{{s[(i + 1) % 48][j], s[i][(j + 1) % 48]}} = 1 }} }}",
                          temperature));
    const Inference found = infer(network, std::vector<double>(network.unit_count(), NAN), {});
    CHECK(found.engine == EngineKind::Planar);
    CHECK(std::abs(found.log_z - kaufman_log_z(48, temperature)) <= 1e-12 * found.log_z);
  }
}

TEST_CASE("the precision rises where doubles give a wrong number, and only there") {
  Random random(4);
  Connected lattice_glass(glass(random, 400, lattice(20, 20, false), 1, true));
  planar::Spins& spins = lattice_glass.spins;
  CHECK(sum_states(spins, true).bits == planar::kDoubleBits);
  spins.temperature = 0.005;
  CHECK(sum_states(spins, false).bits > planar::kDoubleDoubleBits);

  // Whatever passes the check is what far longer numbers give.
  for (const double temperature : {0.3, 0.15, 0.08, 0.05, 0.03}) {
    spins.temperature = temperature;
    const planar::Walls walls{spins, best_bonds(spins.surface, spins.couplings, {})};
    planar::Run run{{1023, false}};
    planar::BigFloat::set_precision(1023);
    double log_z = std::numbers::ln2 + to_double(planar::Factorisation<planar::BigFloat>(
                                                     walls, planar::root_weights<planar::BigFloat>(walls),
                                                     planar::Keep::Nothing, run)
                                                     .log_sum);
    for (std::size_t edge = 0; edge < spins.couplings.size(); ++edge) log_z += walls.bond(edge) / temperature;
    CHECK(std::abs(sum_states(spins, false).log_z - log_z) <= 1e-12 * log_z);
  }
  spins.temperature = 1e-9;
  CHECK_THROWS_AS(sum_states(spins, false), NoAnswer);
  spins.temperature = 1;
  spins.memory = 1000;
  CHECK_THROWS_AS(sum_states(spins, true), NoAnswer);
}

TEST_CASE("every result of the C ABI is right with inputs, 0/1 units and missing cells") {
  for (const char* settings : {"", "units binary;", "objective joint;"}) {
    CAPTURE(settings);
    // Even with a field on every unit, this is planar.
    const Network network = parse(fmt::format(
        "{} param J = 0.4; input x; output s[4]; hidden h[2]; x -- s[0] = 0.3; x -- h[0] = -1; h[0] -- h[1] "
        "= J; s[0] -- h[1] = 0.7 fixed;"
        "for i in 0..3 {{ s[i] -- s[i + 1] = -2 * J }}; s[0] -- s[2] = 1.1; s[0] -- s[3] = 0.2; bias s = 0.3",
        settings));
    const BuiltEngine built = build_engine(network, plan::kAnyCall, kPlanar);
    REQUIRE(built.kind == EngineKind::Planar);
    Random random(5);
    for (int call = 0; call < 12; ++call)
      check_random_call(*built.engine, network, random, call % 2 == 0 ? 1 : 30, 4);
  }
}

TEST_CASE("planar draws have the exact distribution", "[statistics]") {
  constexpr std::size_t kDraws = 4000;
  Random random(6);
  Pairs decorated = lattice(3, 3, true);
  decorated.insert(decorated.end(), {{0, 9}, {9, 10}, {1, 11}, {2, 11}});
  for (const Network& network :
       {glass(random, 12, lattice(3, 4, false, 6), 1.5, true),
        glass(random, 12, planar_graph(random, 13, 0.8), 1.5, true),
        glass(random, 12, planar_graph(random, 12, 1), 0.05, false),
        glass(random, 12, lattice(3, 4, true), 2, true, 0.3), glass(random, 12, decorated, 0.4, false)}) {
    const Enumeration truth = enumerate(network);
    const std::vector<double> clamps(12, NAN);
    std::map<std::vector<double>, double> counts;
    StateQueries(network, clamps, kPlanar).sample(clamps, kDraws, [&](const std::vector<double>& state) {
      ++counts[state];
    });
    // Pearson's test, with consecutive states pooled until ten draws are expected.
    double chi_square = 0;
    double cells = 0;
    double expected = 0;
    double seen = 0;
    for (std::size_t at = 0; at < truth.states.size(); ++at) {
      expected += kDraws * truth.chances[at];
      seen += counts[truth.states[at]];
      if (expected < 10) continue;
      chi_square += (seen - expected) * (seen - expected) / expected;
      ++cells;
      expected = seen = 0;
    }
    CHECK(chi_square < cells + (5 * std::sqrt(2 * cells)));
  }
}

}  // namespace bmc::test
