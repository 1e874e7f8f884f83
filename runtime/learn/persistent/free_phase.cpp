#include "runtime/learn/persistent/free_phase.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace bmc::learn {
namespace {

constexpr std::size_t kHeldAtEachLevel = 2;
constexpr int kStepsToSettle = 200;
constexpr double kMemory = 0.8;  // of the activity, from one step to the next
constexpr double kFollowed = 0.3;
// In any unit's log odds. A ratio of chances that is far from 1 is too rough to be followed all the way.
constexpr double kMostFollowed = 0.1;

}  // namespace

FreePhase::FreePhase(const DenseModel& model, Descent& descent, DataRows& rows, std::size_t chains,
                     bool by_activity, std::uint64_t seed)
    : descent_(descent),
      chains_(model, chains + (by_activity ? kHeldAtEachLevel * model.size(kVisible) : 0)),
      seed_(seed) {
  rows.start(chains_);
  if (!by_activity) return;
  const std::vector<double> shares = rows.shares_by_activity();
  std::vector<Window>& windows = chains_.layers[kVisible].windows;
  Window seen{UINT32_MAX, 0};
  for (std::uint32_t count = 0; count < shares.size(); ++count) {
    data_.mean += shares[count] * count;
    data_.variance += shares[count] * count * count;
    if (shares[count] > 0) seen = {std::min(seen.least, std::max(count, 1U) - 1), count + 1};
  }
  data_.variance -= data_.mean * data_.mean;
  // The other chains stay where the data are, or a mode that is heavy for a moment could swallow them.
  windows.assign(chains, seen);
  for (std::uint32_t count = 0; count < model.size(kVisible); ++count)
    windows.insert(windows.end(), kHeldAtEachLevel, {count, count + 1});

  recent_.emplace(model.size(kVisible), data_.mean);
  weights_.resize(chains_.size());
  for (int step = 0; step < kStepsToSettle; ++step) {
    advance();
    follow_tilt();
  }
}

// An L2 penalty lowers the sum of the pairs' moments at the optimum.
double FreePhase::wanted_mean_square() const {
  const double l2 = descent_.penalty().l2;
  const std::span<const float> weights = descent_.weights(kVisible, kVisible).cells();
  return data_.variance - (l2 > 0 ? l2 * std::reduce(weights.begin(), weights.end(), 0.0) : 0);
}

void FreePhase::weigh_by_activity() {
  const Grid& chances = chains_.layers[kVisible].chances;
  recent_->fade(kMemory);
  for (std::size_t chain = 0; chain < chains_.size(); ++chain) {
    const std::span<const std::uint32_t> active = chains_.active(chain);
    float staying = 0;
    for (const std::uint32_t unit : active) staying += chances[chain][unit];
    const double rising = sum_of_row(chances, chain) - staying;
    const double falling = static_cast<double>(active.size()) - staying;
    recent_->add(active.size(), rising, falling);
    if (!segments_.empty()) segments_.back().add(active.size(), rising, falling);
  }
  tilt_ = recent_->tilt_to(wanted_mean_square());
  const std::vector<double> by_count = recent_->chances(tilt_);
  double sum = 0;
  for (std::size_t chain = 0; chain < chains_.size(); ++chain) {
    const std::size_t count = chains_.active(chain).size();
    sum += weights_[chain] = static_cast<float>(by_count[count] / recent_->chains_at(count));
  }
  for (float& weight : weights_) weight = sum > 0 ? static_cast<float>(weight / sum) : 0;
}

void FreePhase::advance() {
  chains_.advance(descent_, derive_seed(seed_, steps_++));
  if (recent_) weigh_by_activity();
}

void FreePhase::add_moments(float share, DenseNumbers& moments) {
  advance();
  chains_.add_moments(recent_ ? share : share / static_cast<float>(chains_.size()), moments, weights_);
}

Tilt FreePhase::apply(Tilt tilt, double share) {
  const auto units = static_cast<double>(descent_.weights(kVisible, kVisible).rows());
  const double largest =
      std::abs(tilt.field) + (std::abs(tilt.coupling) * std::max(data_.mean, units - data_.mean));
  if (share * largest > kMostFollowed) share = kMostFollowed / largest;
  tilt = {share * tilt.field, share * tilt.coupling};
  descent_.add_to_all(tilt.coupling, tilt.field + (tilt.coupling * (0.5 - data_.mean)));
  recent_->apply(tilt);
  return tilt;
}

void FreePhase::follow_tilt() {
  if (recent_) apply(tilt_, kFollowed);
}

void FreePhase::start_segment() {
  if (recent_) segments_.emplace_back(descent_.weights(kVisible, kVisible).rows(), data_.mean);
}

std::optional<double> FreePhase::finish_measurement() {
  if (!recent_) return std::nullopt;
  Activity all = segments_[0];
  for (const Activity& segment : std::span(segments_).subspan(1)) all.add(segment, 1);
  const double wanted = wanted_mean_square();
  const Tilt tilt = all.tilt_to(wanted);
  // The jackknife.
  const auto count = static_cast<double>(segments_.size());
  double squares = 0;
  for (const Activity& segment : segments_) {
    Activity rest = all;
    rest.add(segment, -1);
    squares += std::pow((rest.mean_square(tilt) - wanted) / 2, 2) * (count - 1) / count;
  }
  segments_.clear();
  const Tilt applied = apply(tilt, 1);
  return std::hypot(std::sqrt(squares), (all.mean_square(applied) - wanted) / 2);
}

}  // namespace bmc::learn
