// What row weights say about observations: how many there are, and how to hold some out.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runtime/data/dataset.hpp"

namespace bmc::learn {

// Deals counts out to folds at random. Each observation of a row goes its own way, and a fraction of one goes
// whole.
std::vector<std::vector<double>> deal_folds(std::span<const double> weights, std::size_t folds,
                                            std::uint64_t seed);

// Some of a dataset's observations.
class Observations {
 public:
  explicit Observations(const Dataset& data);  // all of them

  // At random. A record with a survey weight goes whole. An exact distribution cannot be dealt.
  [[nodiscard]] std::vector<Observations> deal(std::size_t folds, std::uint64_t seed) const;
  // Poisson's bootstrap: each observation comes a random number of times, once on average.
  [[nodiscard]] Observations resampled(std::uint64_t seed) const;
  [[nodiscard]] Observations without(const Observations& part) const;

  [[nodiscard]] std::vector<double> row_weights() const;
  // Each row's sum of squared survey weights, as shares of the total weight. Collective.
  [[nodiscard]] std::vector<double> squared_shares() const;

  // How many equal observations they are worth: for survey weights, Kish's effective sample size. Collective.
  [[nodiscard]] double effective_count() const;

 private:
  [[nodiscard]] bool by_record() const { return data_->weight_kind == WeightKind::Survey; }
  [[nodiscard]] std::vector<double> summed_by_row(const std::vector<double>& by_record) const;
  [[nodiscard]] double total(const std::vector<double>& numbers) const;

  const Dataset* data_;
  std::vector<double> weights_;  // by record or by row
};

}  // namespace bmc::learn
