// Exact answers for one connected set of ±1 spins with no field, where P(s) is proportional to
// exp(sum of J s s' / T).
#pragma once

#include "runtime/parallel/job.hpp"
#include "runtime/solve/planar/dissection.hpp"

namespace bmc::planar {

using Signs = std::vector<std::int8_t>;
using VertexPair = std::pair<Vertex, Vertex>;

// The functions below throw NoAnswer if no precision that fits gives the stated accuracy.
struct Spins {
  const Surface& surface;
  const Dissection& dissection;
  std::vector<double> couplings;  // J of each edge, and 0 for each chord
  double temperature = 1;
  double memory = 4e9;  // bytes
  Job job;
};

struct Sums {
  double log_z = 0;
  std::vector<double> correlations;  // of the edges if they were asked for, and then of the pairs
  int bits = 0;                      // of the numbers that passed the check
};

// Pairs that follow each other with the same first vertex share much of their work.
Sums sum_states(const Spins& spins, bool of_edges, std::span<const VertexPair> pairs = {});

// J, and the first two derivatives of J / T by 1 / T. Those are J and 0, unless decimation made it.
struct Coupling {
  double value = 0;
  double slope = 0;
  double curvature = 0;
};

// The first two derivatives of log Z by 1 / T: minus the mean of the energy, and its variance.
std::array<double, 2> thermal_derivatives(const Spins& spins, std::span<const Coupling> couplings);

// One independent state for each seed.
std::vector<Signs> draw_states(const Spins& spins, std::span<const std::uint64_t> seeds);

// For each edge, s s' in a ground state. On the torus, these may be of one with antiperiodic boundaries.
Signs best_bonds(const Surface& surface, std::span<const double> couplings, const Job& job);

// The spins, with the first one up, that have these products along a spanning tree.
Signs spins_of(const DartGraph& graph, const Signs& bonds);

}  // namespace bmc::planar
