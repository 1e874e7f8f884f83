// Calls of the C ABI from a program that holds a network in memory.
#pragma once

#include "compiler/query/engines.hpp"
#include "runtime/parallel/pool.hpp"

namespace bmc {

// Brings its own workspaces, and splits a long call among threads. Threads may share it.
class BatchKernel {
 public:
  // The network must outlive the kernel.
  BatchKernel(const Network& network, const EngineOptions& options, bool per_row_params = true);

  [[nodiscard]] bool exact() const { return built_.exact(); }

  // Whether the call takes long enough to be worth cancelling.
  [[nodiscard]] bool takes_long(Quantity quantity, const bmc_call& call) const;

  // How many rows are worth a task of their own. A multiple of any kernel's lanes.
  [[nodiscard]] std::size_t chunk_rows(Quantity quantity, const bmc_call& call) const;

  // The call must have its full size.
  void evaluate(Quantity quantity, const bmc_call& call, const Job& job = {}) const;

  // For a call that threw ForbiddenError, the first row that is to blame.
  [[nodiscard]] std::size_t first_forbidden_row(Quantity quantity, const bmc_call& call,
                                                const Job& job) const;

 private:
  struct Cost {
    double for_each_row;
    double once;
  };

  [[nodiscard]] Cost cost_of(Quantity quantity, const bmc_call& call) const;
  [[nodiscard]] bmc_call rows_of(bmc_call call, std::size_t first, std::size_t count) const;
  void evaluate_whole(Quantity quantity, bmc_call call, const Job& job) const;
  void evaluate_in_chunks(Quantity quantity, const bmc_call& call, std::size_t size, const Job& job) const;

  const Network& network_;
  std::size_t input_count_;
  std::size_t output_count_;
  BuiltEngine built_;
  Pool<Workspace> workspaces_;
};

}  // namespace bmc
