// The model's side of the learning rule, from chains that clamp nothing.
#pragma once

#include "runtime/learn/persistent/activity.hpp"
#include "runtime/learn/persistent/chains.hpp"
#include "runtime/solve/solver.hpp"

namespace bmc::learn {

class FreePhase {
 public:
  // With `by_activity`, more chains are held at each number of active units, and all are weighted so that
  // this number has the data's mean and variance. The network must then join all pairs, and hold no weight.
  FreePhase(const DenseModel& model, Descent& descent, DataRows& rows, std::size_t chains, bool by_activity,
            std::uint64_t seed);

  // Takes a step, and adds its share of the moments.
  void add_moments(float share, DenseNumbers& moments);

  // Between steps of training: gives the weights some of the tilt that the last moments assumed.
  void follow_tilt();

  // A measurement at fixed weights comes in segments. At its end the weights get the tilt, and the
  // result is the error that is left in the sum of all pairs' centred products.
  void start_segment();
  std::optional<double> finish_measurement();

 private:
  void advance();
  void weigh_by_activity();
  Tilt apply(Tilt tilt, double share);
  [[nodiscard]] double wanted_mean_square() const;

  Descent& descent_;
  Chains chains_;
  std::uint64_t seed_;
  std::uint64_t steps_ = 0;

  Spread data_;  // of the number of active units
  std::optional<Activity> recent_;
  std::vector<Activity> segments_;
  Tilt tilt_;
  std::vector<float> weights_;  // of the chains
};

}  // namespace bmc::learn
