// What a job asks of a network, and what it may spend. With the network, these decide the strategy.
#pragma once

#include <cstddef>
#include <cstdint>

namespace bmc {

enum class EngineChoice : std::uint8_t { Auto, Exact, Decimation, Table, Planar, Gibbs };

namespace plan {

struct Workload {
  // A kernel gives log Z and its derivatives. The others are about one row of the first phase, and the last
  // of them is for callers that need the interpreter itself.
  enum class Asks : std::uint8_t { Derivatives, States, GroundState, Moments, InterpretedStates };
  Asks asks = Asks::Derivatives;

  // What calls may hold. Leaving out what a job will not use shortens compilation.
  bool missing_outputs = false;
  bool means = false;
  bool per_row_params = false;
  bool single_row = false;
  bool only_first_phase = false;
  bool for_library = false;  // which needs only libc as long as tables solve it

  // Edges of weight 0 need add no width if the weights stay as they are.
  enum class ZeroEdges : std::uint8_t { MayChange, Ignored, Measured };
  ZeroEdges zero_edges = ZeroEdges::MayChange;
  std::size_t pairs = 0;  // so many of the last edges are only there to be measured

  // The distinct rows of data, and their distinct inputs.
  double rows = 1;
  double patterns = 1;
  double rows_with_free_outputs = 0;

  // Passes over those rows: if all phases are exact, and otherwise quick ones and ones with errors.
  double likely_exact_passes = 1;
  double most_exact_passes = 1;
  double quick_passes = 0;
  double careful_passes = 1;
  bool needs_exact = false;  // however long that takes
};

// For a kernel that a program may call in any way.
inline constexpr Workload kAnyCall{.missing_outputs = true, .means = true, .per_row_params = true};

struct Budget {
  EngineChoice choice = EngineChoice::Auto;
  double memory = 4e9;       // bytes to plan for, for the whole process
  double most_memory = 4e9;  // bytes that cannot be passed
  std::size_t samples = 0;   // 0 for the default
  std::size_t ranks = 1;
  double patience = 300;  // seconds that an exact job may take where sampling is quicker

  [[nodiscard]] bool may_sample() const {
    return choice == EngineChoice::Auto || choice == EngineChoice::Gibbs;
  }
};

}  // namespace plan
}  // namespace bmc
