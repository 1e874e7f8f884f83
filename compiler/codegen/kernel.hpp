// Everything that code generation needs to know about a network: its programs, and where their data lives.
#pragma once

#include <array>
#include <vector>

#include "compiler/codegen/variant.hpp"
#include "compiler/lower/terms.hpp"
#include "compiler/plan/phases.hpp"

namespace bmc::codegen {

// Leaving out what a caller will not use shortens compilation. Calls that need it get BMC_ERROR_CALL.
struct KernelOptions {
  std::vector<Variant> variants = all_variants();
  bool per_row_params = true;
  bool missing_outputs = true;
  bool means = true;
  bool names = true;  // the functions that describe the network
};

// Which units the rows of a block clamp. The first three match plan::Clamping.
enum Situation : std::uint8_t { kNothingClamped, kInputsClamped, kVisibleClamped, kAnyClamped };

// Byte offsets into the workspace, for one number of lanes.
struct Layout {
  unsigned lanes = 1;
  std::size_t seeded_program = 0;  // which program the shared seeds are for
  std::size_t shared_terms = 0;    // one number each, divided by T
  std::size_t shared_seeds = 0;    // one number for each slot
  std::size_t slots = 0;
  std::size_t slot_errors = 0;  // the rounding errors of the slots, in the log domain
  std::size_t tallies = 0;      // the gradient by term, not yet summed over lanes
  std::size_t row_terms = 0;
  std::size_t size = 0;
};

inline constexpr std::size_t kWorkspaceAlignment = 64;

struct Kernel {
  // Every phase must have a plan.
  Kernel(const Network& machine, const std::vector<plan::Phase>& phases, KernelOptions wanted);

  [[nodiscard]] Layout layout(unsigned lanes) const;
  [[nodiscard]] std::size_t workspace_size() const;

  const Network& network;
  KernelOptions options;
  Adjacency adjacency;
  lower::Terms terms;
  std::vector<UnitId> inputs;
  std::size_t output_count;
  std::vector<lower::Program> programs;
  std::array<std::uint32_t, 4> program_for{kNone, kNone, kNone, kNone};  // by Situation
  bool straight_line = false;  // small enough to need no step tables
};

}  // namespace bmc::codegen
