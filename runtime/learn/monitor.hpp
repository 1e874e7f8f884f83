// Watches one run: keeps its best weights and its trace, and says when to stop.
#pragma once

#include <cmath>

#include "runtime/learn/options.hpp"

namespace bmc::learn {

class Monitor {
 public:
  Monitor(const Task& watched, const Coordinates& axes, const TrainOptions& chosen, std::size_t restart);

  const Task& task;
  const Coordinates& coordinates;
  const TrainOptions& options;

  // A seed that no other run or iteration has.
  [[nodiscard]] std::uint64_t seed(std::uint64_t part) const;

  // The loss's gradient from the teacher, with any noise on the clamped rows.
  [[nodiscard]] std::vector<double> teacher_gradient(const std::vector<double>& params) const;

  // Reports the point after some iterations, starting with the 0th, and its loss if that is known.
  // Returns whether to go on.
  bool advance(std::span<const double> point, std::optional<double> loss = std::nullopt,
               std::size_t iterations = 1);
  // Whether a check or a checkpoint is due after so many more.
  [[nodiscard]] bool wants_report(std::size_t iterations) const;
  [[nodiscard]] std::size_t iterations() const { return fit_.iterations; }

  // For an optimiser that ends by the slope.
  Fit finish_at(double steepness);

  // The 0th point as it was given, before rounding in and out of the coordinates.
  void start_from(std::vector<double> params) { start_ = std::move(params); }

  // `reason` counts unless advance() has found its own.
  Fit finish(StopReason reason);

  // The best weights so far, after an interruption cut an evaluation short. There may be none.
  Fit abandon();

 private:
  [[nodiscard]] std::vector<double> present_params() const;
  void check();
  void keep_unjudged();
  [[nodiscard]] bool is_as_good_as_any(Estimate merit);
  [[nodiscard]] bool passes_annealing(const std::vector<double>& params) const;

  std::size_t restart_;
  std::vector<double> start_;
  std::vector<double> point_;
  std::optional<double> loss_;
  bool started_ = false;
  bool checked_ = false;
  double merit_to_beat_ = INFINITY;
  std::optional<StopReason> stop_;
  Fit fit_;
};

// The optimisers. Each starts at a point that it has not yet reported.
Fit minimise_by_lbfgs(Monitor& monitor, std::vector<double> point);
Fit minimise_by_proximal_lbfgs(Monitor& monitor, std::vector<double> point);
Fit minimise_by_conjugate_gradient(Monitor& monitor, std::vector<double> point);
Fit minimise_by_small_steps(Monitor& monitor, std::vector<double> point);
Fit minimise_by_persistent_chains(Monitor& monitor, std::vector<double> point);

// Rounding ends a line search before kFlatSlope. This much still leaves the loss within about 1e-10 of its
// least.
inline constexpr double kNearlyFlatSlope = 1e-5;

// Where units are saturated the loss is a plane, on which no line search can judge its steps. This shrinks
// such a point towards 0 for as long as that helps, and returns whether it did.
bool retreat(std::vector<double>& point, const std::function<double(const std::vector<double>&)>& value_of);

double steepest(std::span<const double> slope);

}  // namespace bmc::learn
