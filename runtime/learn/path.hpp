// Fits one set of weighted rows, under one penalty after another.
#pragma once

#include <cmath>

#include "runtime/learn/edge_groups.hpp"
#include "runtime/learn/pseudo/pseudolikelihood.hpp"
#include "runtime/learn/run.hpp"

namespace bmc::learn {

using Fits = std::vector<Fit>;

// A run that has passed the test by annealing beats any that has not.
std::size_t best_of(const Fits& fits);

class Path {
 public:
  Path(const Task& task, const TrainOptions& given);

  [[nodiscard]] const Task& task() const { return task_; }
  [[nodiscard]] const TrainOptions& options() const { return options_; }
  [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }
  [[nodiscard]] const EdgeGroups& groups() const { return groups_; }
  [[nodiscard]] bool is_pseudo() const { return pseudo_ != nullptr; }

  // About the least L1 strength that leaves no edge.
  [[nodiscard]] double strongest_l1();

  // Each restart, refitted if the options say so. By pseudolikelihood, such a refit is only good enough to
  // compare with others.
  Fits fit(Penalty penalty);
  [[nodiscard]] std::size_t edges_before_refit() const { return edges_before_refit_; }  // of the last fit

  // To full precision, by the task's own loss or by one that is given.
  [[nodiscard]] Fit refit(const Fit& sparse, std::size_t restart, const Loss* exact = nullptr,
                          Penalty penalty = {}) const;

  // A weight that has run away would give a pattern that the table happens to lack no chance at all. Returns
  // the penalty that it took to bound such weights of a refit.
  Penalty bound_runaway_weights(Fit& fit) const;

  // What the selection's criterion adds for the parameters that are kept.
  [[nodiscard]] double price_of(std::span<const double> params, bool by_pseudolikelihood) const;
  [[nodiscard]] double observations() const { return observations_; }

 private:
  [[nodiscard]] Penalty prior(bool for_pseudolikelihood) const;
  [[nodiscard]] Run run_of(std::size_t restart, const Loss* validation) const;
  [[nodiscard]] Fit fit_screened(const Run& run, Penalty penalty, std::vector<double> start) const;
  [[nodiscard]] Fit refit_roughly(const Fit& sparse, std::size_t restart) const;
  [[nodiscard]] std::vector<double> prices(bool by_pseudolikelihood, double for_edge) const;
  [[nodiscard]] double price_of_choice(std::size_t edges) const;
  bool prune(std::vector<double>& params) const;
  void validate(Fit& fit) const;

  const Task& task_;
  TrainOptions given_;
  TrainOptions options_;
  const Network& network_;
  const Pseudolikelihood* pseudo_;
  double observations_;
  std::vector<Column> columns_;
  EdgeGroups groups_;
  std::vector<double> multiplicities_;
  std::vector<double> warm_start_;
  std::size_t edges_before_refit_ = 0;
  std::mutex checkpoint_mutex_;
  double checkpoint_merit_ = INFINITY;
};

}  // namespace bmc::learn
