// How many chains the sampler takes, and what they need. The planner and training ask this too.
#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/model/network.hpp"

namespace bmc::gibbs {

enum class Schedule : std::uint8_t {
  Adaptive,  // as many steps as the network needs
  Paper,     // Rüger, Weinberger and Wittchen's 22 geometric steps from 10 T to T
};

inline constexpr std::size_t kDefaultRuns = 32;  // two standard errors from this many cover 94.6%
inline constexpr std::size_t kDefaultSamples = 16384;
inline constexpr std::size_t kLeastSamples = 1024;  // that are taken by default, and that are worth a check

// For each row of a call. Many spins get fewer chains, and above all if the chains mix by themselves.
std::size_t default_samples(std::size_t rows, std::size_t spins = 0, bool mixes = false);

std::size_t sweeps_in_step(std::size_t samples, bool mixes = false);

// How many states are worth climbing from, beside the anneal of this many chains. With 0, nothing checks it.
std::size_t starts_worth_trying(std::size_t samples, std::size_t runs);

// Whether its chains mix by themselves, as those of a ferromagnet do, unless clamps pull them apart.
bool mixes(const Network& network);

// In bytes, for the chains, the search for modes, and what the runs report. With 0 samples, for the default.
double memory_needed(const Network& network, std::size_t samples, bool only_states = false);

}  // namespace bmc::gibbs
