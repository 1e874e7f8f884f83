// One run of an optimiser, under one penalty.
#pragma once

#include "runtime/learn/options.hpp"

namespace bmc::learn {

struct Run {
  Task task;
  TrainOptions options;  // settled
  const std::vector<Column>& columns;
  std::size_t restart = 0;

  // Parameters marked in `dropped`, which may be empty, stay at 0.
  [[nodiscard]] Fit fit(Penalty penalty, const std::vector<bool>& dropped, std::vector<double> start) const;

  // The file's values and random ones, improved by a cheaper method if the options ask for that.
  [[nodiscard]] std::vector<double> start(Penalty penalty) const;
};

// The second's result, with the iterations of both.
Fit continued(const Fit& first, Fit second);

// An interruption may cancel an evaluation, and then what has been found must do. Returns whether it did.
bool is_cut_short(const TrainOptions& options, const std::function<void()>& work);

// Ranks hear of an interruption at different moments, but must all act on it at the same one.
bool all_must_stop(const Task& task, const TrainOptions& options);

}  // namespace bmc::learn
