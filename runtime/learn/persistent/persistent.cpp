// Stochastic maximum likelihood for dense networks. Each round of updates ends at the average of its last
// weights, whose moments are then measured afresh and compared with the data's.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "runtime/learn/folds.hpp"
#include "runtime/learn/monitor.hpp"
#include "runtime/learn/persistent/free_phase.hpp"

namespace bmc::learn {
namespace {

// In sampling errors of the data: training aims at the first, and is content with the second.
constexpr double kCloseMatch = 0.5;
constexpr double kMatch = 1;

constexpr std::size_t kShortestRound = 500;
constexpr double kSamplesForObservation = 12;
constexpr std::size_t kSegments = 8;  // of a measurement, whose scatter shows its noise

class Trainer {
 public:
  Trainer(Monitor& monitor, std::span<const double> point)
      : monitor_(monitor),
        options_(monitor.options),
        network_(monitor.task.teacher.network()),
        observations_(
            std::min(kMostObservationsMatched, Observations(monitor.task.teacher.data()).effective_count())),
        model_(network_, monitor.coordinates.columns()),
        descent_(model_, monitor.coordinates, monitor.coordinates.params_at(point)),
        rows_(model_, monitor.task.teacher, options_.batch_size, monitor.seed(0)),
        free_(model_, descent_, rows_, options_.samples, is_all_pairs(), monitor.seed(1)),
        minus_data_(model_.filled_with(0)),
        slopes_(minus_data_) {
    if (!rows_.are_fixed()) return;
    rows_.subtract_all(descent_, minus_data_);
    descent_.recentre(minus_data_);
  }

  // With hidden units the loss has no one least point to home in on, so one round takes all the updates.
  Fit run() {
    const std::size_t most = options_.iterations.value();
    std::size_t updates = model_.size(kHidden) > 0 ? most : std::max(kShortestRound, steps_to_measure());
    for (double step = options_.step.value();; step /= 2, updates *= 2) {
      const std::size_t left = most - monitor_.iterations();
      if (left < 2 * updates) updates = left;
      if (!run_round(updates, step)) return monitor_.finish(StopReason::Iterations);
      const Mismatch mismatch = measure(model_.size(kHidden) > 0 ? updates / 20 : updates);

      const bool going = report(1);
      const double distance = std::max(mismatch.typical, mismatch.overall);
      if (going && distance > kCloseMatch) continue;
      Fit fit = monitor_.finish(StopReason::Matched);
      if (fit.stop_reason == StopReason::Iterations && distance <= kMatch)
        fit.stop_reason = StopReason::Matched;
      if (fit.best.iteration == fit.iterations) fit.mismatch = mismatch;  // or earlier weights were better
      return fit;
    }
  }

 private:
  [[nodiscard]] bool is_all_pairs() const {
    const std::size_t units = network_.unit_count();
    return rows_.are_fixed() && monitor_.coordinates.size() == units * (units + 1) / 2 &&
           descent_.penalty().l1 == 0;
  }

  [[nodiscard]] std::size_t steps_to_measure() const {
    return static_cast<std::size_t>(kSamplesForObservation * observations_) / options_.samples;
  }

  bool report(std::size_t updates) {
    return monitor_.advance(monitor_.coordinates.point_of(model_.params_of(descent_.average())), std::nullopt,
                            updates);
  }

  void add_free_moments(float share) {
    monitor_.task.teacher.job().throw_if_cancelled();
    free_.add_moments(share, slopes_);
  }

  // Leaves its last update unreported. Returns whether it got that far.
  bool run_round(std::size_t updates, double step) {
    constexpr double kAveraged = 0.15;  // of the round
    constexpr std::size_t kAverageEvery = 4;
    const auto report_every = static_cast<std::size_t>(std::clamp(
        1e10 / (1.0 * network_.edges.size() * (options_.samples + options_.batch_size)), 1.0, 500.0));
    for (std::size_t done = 1, unreported = 1; done <= updates; ++done, ++unreported) {
      if (rows_.are_fixed()) {
        slopes_ = minus_data_;
      } else {
        slopes_.fill(0);
        rows_.subtract_batch(descent_, 1, slopes_);
        descent_.recentre(slopes_);
      }
      add_free_moments(1);
      free_.follow_tilt();

      const double left = 1 - (static_cast<double>(done - 1) / static_cast<double>(updates));
      // The first steps are short, while the chains and the scales of the slopes settle.
      descent_.step(slopes_,
                    static_cast<float>(step * left * left * std::min(1.0, static_cast<double>(done) / 50)));

      if ((updates - done) % kAverageEvery == 0)
        descent_.add_to_average(left < kAveraged ? SIZE_MAX : 1 + std::min<std::size_t>(updates / 100, 100));
      const bool is_due =
          unreported == report_every || done + 1 == updates || monitor_.wants_report(unreported);
      if (done < updates && is_due && !report(std::exchange(unreported, 0))) return false;
    }
    descent_.move_to_average();
    return true;
  }

  // The slope of the objective along an edge's centred feature.
  [[nodiscard]] double residual(const DenseNumbers& slopes, const Edge& edge) const {
    const double weight = model_.at(descent_.weights(), edge);
    const double l1 = descent_.penalty().l1;
    const double slope = model_.at(slopes, edge) - (descent_.centre(edge.a) * model_.at(slopes, edge.b)) -
                         (descent_.centre(edge.b) * model_.at(slopes, edge.a)) +
                         (descent_.penalty().l2 * weight);
    return slope + (weight == 0 ? std::clamp(-slope, -l1, l1) : std::copysign(l1, weight));
  }

  // Of that feature, under the mean of the data and the model.
  [[nodiscard]] double variance(const DenseNumbers& slopes, const Edge& edge) const {
    const auto chance = [&](const auto& of) {
      return (model_.at(slopes, of) / 2.0) - model_.at(minus_data_, of);
    };
    const auto mean_of = [&](double a_off, double a_on, double b_off, double b_on) {
      return (a_off * b_off) + ((a_on - a_off) * b_off * chance(edge.a)) +
             (a_off * (b_on - b_off) * chance(edge.b)) + ((a_on - a_off) * (b_on - b_off) * chance(edge));
    };
    const double a = descent_.centre(edge.a);
    const double b = descent_.centre(edge.b);
    return mean_of(a * a, (1 - a) * (1 - a), b * b, (1 - b) * (1 - b)) -
           std::pow(mean_of(-a, 1 - a, -b, 1 - b), 2);
  }

  // Anything may be off by one observation.
  [[nodiscard]] double in_errors(double difference, double variance) const {
    return std::abs(difference) / std::sqrt((std::max(0.0, variance) + (1 / observations_)) / observations_);
  }

  Mismatch measure(std::size_t steps) {
    steps = (steps / kSegments) + 1;
    const float share = 1 / static_cast<float>(steps);
    if (!rows_.are_fixed() && !rows_.are_sampled()) {
      minus_data_.fill(0);
      rows_.subtract_all(descent_, minus_data_);
    }
    DenseNumbers slopes = model_.filled_with(0);
    std::array<double, kSegments> pair_sums{};
    for (std::size_t segment = 0; segment < kSegments; ++segment) {
      if (rows_.are_sampled()) {
        minus_data_.fill(0);
        for (std::size_t step = 0; step < steps; ++step) rows_.subtract_batch(descent_, share, minus_data_);
      }
      slopes_ = minus_data_;
      free_.start_segment();
      for (std::size_t step = 0; step < steps; ++step) add_free_moments(share);
      slopes.blend_in(slopes_, 1 / static_cast<float>(segment + 1));
      if (model_.size(kHidden) > 0) continue;
      for (const Edge& edge : network_.edges)
        pair_sums[segment] += descent_.moves(edge) ? residual(slopes_, edge) : 0;
    }
    Mismatch mismatch = compare(slopes);
    if (model_.size(kHidden) > 0) return mismatch;
    // Errors that are small in each pair can add up, as they do in the variance of the units' sum.
    const double mean = std::reduce(pair_sums.begin(), pair_sums.end()) / kSegments;
    double noise = 0;
    for (const double sum : pair_sums) noise += (sum - mean) * (sum - mean) / (kSegments * (kSegments - 1));
    mismatch.overall = in_errors(free_.finish_measurement().value_or(std::hypot(mean, std::sqrt(noise))),
                                 rows_.variance_of_pair_sum(descent_));
    return mismatch;
  }

  [[nodiscard]] Mismatch compare(const DenseNumbers& slopes) const {
    Mismatch mismatch;
    const auto count = static_cast<double>(monitor_.coordinates.size());
    const auto add = [&](const Weight& weight, double errors) {
      mismatch.typical += errors * errors / count;
      if (errors > mismatch.worst)
        std::tie(mismatch.worst, mismatch.worst_parameter) = std::pair(errors, weight.parameter);
    };
    for (const Edge& edge : network_.edges) {
      if (descent_.moves(edge)) add(edge.weight, in_errors(residual(slopes, edge), variance(slopes, edge)));
    }
    for (UnitId unit = 0; unit < network_.unit_count(); ++unit) {
      const double chance = (model_.at(slopes, unit) / 2.0) - model_.at(minus_data_, unit);
      if (descent_.moves(unit))
        add(network_.biases[unit], in_errors(model_.at(slopes, unit), chance * (1 - chance)));
    }
    mismatch.typical = std::sqrt(mismatch.typical);
    return mismatch;
  }

  Monitor& monitor_;
  const TrainOptions& options_;
  const Network& network_;
  double observations_;
  DenseModel model_;
  Descent descent_;
  DataRows rows_;
  FreePhase free_;
  DenseNumbers minus_data_;
  DenseNumbers slopes_;
};

}  // namespace

Fit minimise_by_persistent_chains(Monitor& monitor, std::vector<double> point) {
  return monitor.advance(point) ? Trainer(monitor, point).run() : monitor.finish(StopReason::Iterations);
}

}  // namespace bmc::learn
