// Everything that code generation needs to know about a network: its programs, and where their data lives.
#pragma once

#include <array>
#include <vector>

#include "compiler/codegen/ir/variant.hpp"
#include "compiler/lower/terms.hpp"
#include "compiler/plan/strategy.hpp"
#include "runtime/solve/sample/sampler.hpp"

namespace bmc::codegen {

struct KernelOptions {
  std::vector<Variant> variants = all_variants();
  std::size_t rank = 0;                   // among those of the strategy
  std::optional<gibbs::Method> sampling;  // for a library: how libbmc_gibbs samples the phases left out
  // A library has the network's names and default values. Without them, one object serves it at any values,
  // and every call must have its full size.
  bool library = true;
};

// Byte offsets into the workspace, for one number of lanes.
struct Layout {
  unsigned lanes = 1;
  std::size_t fetch_cursors = 0;  // see fetch_ahead.hpp
  std::size_t shared_terms = 0;   // one number each, divided by T
  std::size_t row_terms = 0;
  std::size_t slots = 0;
  std::size_t exponents = 0;  // of the slots, in the extended domain

  // What rows with shared parameters start from: one number for each slot, and the reserved slots of each
  // program in each domain.
  std::size_t plain_seeds = 0;
  std::size_t seed_mantissas = 0;
  std::size_t seed_exponents = 0;
  std::size_t seed_totals = 0;

  // For the input layers: the drives of a panel of rows, and room for a matrix of weights.
  std::size_t panel_rows = 0;
  std::size_t drives = 0;
  std::size_t matrix = 0;

  std::size_t arena = 0;  // for wide tables
  std::size_t size = 0;
};

inline constexpr std::size_t kWorkspaceAlignment = 64;

struct Kernel {
  // Calls that need what the strategy has no plan for get BMC_ERROR_CALL.
  Kernel(const Network& machine, const plan::Strategy& strategy, KernelOptions wanted);

  [[nodiscard]] unsigned block_rows(const Variant& variant) const;
  [[nodiscard]] Layout layout(unsigned lanes) const;
  [[nodiscard]] std::size_t workspace_size() const;
  [[nodiscard]] std::uint32_t program_for(Clamping clamping) const {
    return program_indices.at(static_cast<std::size_t>(clamping));
  }
  [[nodiscard]] std::string prefix() const { return options.library ? network.name : "kernel"; }
  [[nodiscard]] bool has_wide_tables() const;
  // Whether one pass can take both phases of a loss, block by block, with the free one as the first program.
  [[nodiscard]] bool pairs_phases() const;
  [[nodiscard]] bool shares_slices() const { return programs[0].wide && programs[0].wide->across_ranks; }
  [[nodiscard]] std::array<bool, 4> coverage() const;  // by Clamping, whether there is a program

  const Network& network;
  KernelOptions options;
  bool per_row_params;
  std::size_t ranks;
  lower::Terms terms;
  std::vector<UnitId> inputs;
  std::size_t output_count;
  std::vector<lower::Program> programs;
  std::array<std::uint32_t, 4> program_indices{kNone, kNone, kNone, kNone};  // by Clamping
  std::array<bool, 4> planar;  // likewise: what a library leaves to the planar solver of libbmc_gibbs

  // The passes that the kernel has: with a row in each vector lane, and with one row at a time.
  bool across_rows = true;
  bool row_by_row = false;
};

}  // namespace bmc::codegen
