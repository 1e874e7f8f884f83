#include "runtime/learn/folds.hpp"

#include <algorithm>
#include <boost/random/mersenne_twister.hpp>
#include <boost/random/poisson_distribution.hpp>
#include <cmath>
#include <functional>
#include <numeric>

#include "runtime/support/random.hpp"

namespace bmc::learn {
namespace {

constexpr double kObservationsOfDistribution = 1e6;  // so many that chance plays next to no part

std::vector<std::vector<double>> deal_whole(std::span<const double> weights, std::size_t folds,
                                            std::uint64_t seed) {
  std::vector<std::vector<double>> dealt = deal_folds(std::vector<double>(weights.size(), 1), folds, seed);
  for (std::vector<double>& fold : dealt)
    std::ranges::transform(fold, weights, fold.begin(), std::multiplies{});
  return dealt;
}

}  // namespace

std::vector<std::vector<double>> deal_folds(std::span<const double> weights, std::size_t folds,
                                            std::uint64_t seed) {
  constexpr double kMostDealtSingly = 1e4;  // beyond this the binomial distribution is as good as normal
  RandomStream random(seed);
  std::vector<std::vector<double>> dealt(folds, std::vector<double>(weights.size()));
  for (std::size_t row = 0; row < weights.size(); ++row) {
    double left = weights[row];
    for (std::size_t fold = 0; weights[row] > kMostDealtSingly && fold < folds; ++fold) {
      const double chance = 1 / static_cast<double>(folds - fold);
      const double count =
          std::round((left * chance) + (random.normal() * std::sqrt(left * chance * (1 - chance))));
      left -= dealt[fold][row] = fold + 1 == folds ? left : std::clamp(count, 0.0, left);
    }
    while (left > 0) {
      dealt[random.below(folds)][row] += std::min(left, 1.0);
      left -= 1;
    }
  }
  return dealt;
}

Observations::Observations(const Dataset& data)
    : data_(&data), weights_(by_record() ? data.record_weights : data.weights) {}

std::vector<Observations> Observations::deal(std::size_t folds, std::uint64_t seed) const {
  std::vector<Observations> parts;
  for (std::vector<double>& weights : (by_record() ? deal_whole : deal_folds)(weights_, folds, seed))
    parts.emplace_back(*this).weights_ = std::move(weights);
  return parts;
}

Observations Observations::resampled(std::uint64_t seed) const {
  boost::random::mt19937_64 random(seed);
  Observations sample = *this;
  const auto draw = [&](double weight) {
    using Poisson = boost::random::poisson_distribution<std::int64_t>;
    if (weight == 0) return weight;
    return by_record() ? weight * static_cast<double>(Poisson(1)(random))
                       : static_cast<double>(Poisson(std::min(weight, 1e18))(random));
  };
  do {
    std::ranges::transform(weights_, sample.weights_.begin(), draw);
  } while (sample.total(sample.weights_) == 0);
  return sample;
}

Observations Observations::without(const Observations& part) const {
  Observations rest = *this;
  std::ranges::transform(weights_, part.weights_, rest.weights_.begin(),
                         [](double all, double held) { return std::max(0.0, all - held); });
  return rest;
}

std::vector<double> Observations::summed_by_row(const std::vector<double>& by_record) const {
  std::vector<double> sums(data_->size());
  for (std::size_t record = 0; record < by_record.size(); ++record) {
    if (by_record[record] > 0) sums[data_->row_of_record[record]] += by_record[record];
  }
  return sums;
}

double Observations::total(const std::vector<double>& numbers) const {
  return sum_over(*data_->holders, std::reduce(numbers.begin(), numbers.end()));
}

std::vector<double> Observations::row_weights() const {
  return by_record() ? summed_by_row(weights_) : weights_;
}

std::vector<double> Observations::squared_shares() const {
  std::vector<double> squares = weights_;
  const double all = total(weights_);
  for (double& weight : squares) weight = (weight / all) * (weight / all);
  return summed_by_row(squares);
}

double Observations::effective_count() const {
  if (data_->weight_kind == WeightKind::Distribution) return kObservationsOfDistribution;
  const double all = total(weights_);
  return by_record() && all > 0 ? 1 / total(squared_shares()) : all;
}

}  // namespace bmc::learn
