// Runs an engine over a dataset, in parallel. Chunks and their order of summation are fixed, so the results
// do not depend on the number of threads.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "runtime/data/dataset.hpp"
#include "runtime/engine.hpp"

namespace bmc {

// A weighted sum of log Z, and its gradient if that was asked for.
struct Sum {
  double total = 0;
  std::vector<double> gradient;

  void add(const Sum& other, double scale = 1);
};

// A choice of a dataset's rows, and of what to clamp in them.
struct RowSet {
  std::vector<std::uint32_t> rows;
  std::vector<double> weights;
  bool clamp_inputs = true;
  bool clamp_outputs = true;
};

class Evaluator {
 public:
  Evaluator(const Engine& engine, const Network& network) : engine_(engine), network_(network) {}

  [[nodiscard]] const Network& network() const { return network_; }

  // Writes each row's log Z to `values`, unless that is empty.
  Sum sum(const Dataset& data, const RowSet& set, const double* params, bool with_gradient,
          std::span<double> values = {}) const;

  // Visits each row's index in the set, its log Z and its means, from any thread.
  void for_each_means(const Dataset& data, const RowSet& set, const double* params,
                      const std::function<void(std::size_t, double, std::span<const double>)>& visit) const;

 private:
  struct Scratch {
    Workspace workspace;
    std::vector<double> inputs;
    std::vector<double> outputs;
  };

  [[nodiscard]] std::size_t chunk_rows() const;
  void run_chunk(const Dataset& data, const RowSet& set, std::size_t first, std::size_t count,
                 bmc_call call) const;

  const Engine& engine_;
  const Network& network_;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<Scratch>> idle_;
};

}  // namespace bmc
