// Runs an engine over a dataset, in parallel. Chunks and their order of summation are fixed, so the results
// do not depend on the number of threads. Sums are collective, and come out whole on every rank. A row
// that no state allows is a ForbiddenError that names it.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "runtime/data/dataset.hpp"
#include "runtime/parallel/pool.hpp"
#include "runtime/solve/engine.hpp"
#include "runtime/solve/sample/runs.hpp"

namespace bmc {

// A weighted sum of log Z, and its gradient if that was asked for.
struct Sum {
  double total = 0;
  std::vector<double> gradient;

  // Standard errors, where the engine samples.
  double total_error = 0;
  std::vector<double> gradient_errors;

  void add(const Sum& other, double scale = 1);
};

// A choice of a dataset's rows, and of what to clamp in them.
struct RowSet {
  std::vector<std::uint32_t> rows;
  std::vector<double> weights;
  bool clamp_inputs = true;
  bool clamp_outputs = true;

  [[nodiscard]] Clamping clamping(const Dataset& data) const;
};

// Every row, with everything clamped and weights of 0.
RowSet all_rows(const Dataset& data);

// Throws the ForbiddenError of a row that no state allows.
[[noreturn]] void refuse_row(const Network& network, const Dataset& data, std::size_t row, bool with_outputs);

// What for_each_means finds for one row of a set.
struct RowMeans {
  std::size_t index = 0;
  std::span<const double> means;
  double largest_error = 0;           // of a chance
  std::span<const double> marginals;  // only if some unit is categorical
};

class RowEvaluator {
 public:
  RowEvaluator(const Engine& engine, const Network& network, Effort effort = {});

  [[nodiscard]] const Engine& engine() const { return engine_; }
  [[nodiscard]] const Ranks& ranks() const { return *engine_.job.ranks; }
  [[nodiscard]] const Network& network() const { return network_; }

  // Writes each row's log Z to `values`, unless that is empty.
  Sum sum(const Dataset& data, const RowSet& set, const double* params, bool with_gradient,
          std::span<double> values = {}) const;

  // The gradient of the sum; where it must be sampled, from one quick look with `samples` chains in all.
  [[nodiscard]] std::vector<double> quick_gradient(const Dataset& data, const RowSet& set,
                                                   const double* params, std::size_t samples,
                                                   std::uint64_t seed) const;

  // Visits from any thread.
  void for_each_means(const Dataset& data, const RowSet& set, const double* params,
                      const std::function<void(const RowMeans&)>& visit) const;

 private:
  struct Scratch {
    Workspace workspace;
    std::vector<double> inputs;
    std::vector<double> outputs;
  };

  Sum sum(const Dataset& data, const RowSet& set, const double* params, bool with_gradient,
          std::span<double> values, const Effort& effort) const;
  [[nodiscard]] std::size_t chunk_rows(bool exact) const;
  void run_chunk(const Dataset& data, const RowSet& set, std::size_t first, const Effort& effort,
                 bmc_call call) const;

  void naming_forbidden_rows(const Dataset& data, const RowSet& set, const double* params,
                             const std::function<void()>& work) const;

  const Engine& engine_;
  const Network& network_;
  Effort effort_;
  Pool<Scratch> scratch_;
};

}  // namespace bmc
