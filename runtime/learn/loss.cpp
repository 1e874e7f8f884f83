#include "runtime/learn/loss.hpp"

#include "runtime/support/compensated.hpp"

namespace bmc {

Loss::Loss(const Network& network, const Dataset& data, std::span<const double> weights, const Job& job)
    : network_(network), data_(data), job_(job) {
  const Ranks& holders = *data.holders;
  Compensated total;
  for (const double weight : weights) total += weight;
  total_weight_ = sum_over(holders, total.value());
  rows_ = shares_of(weights);
  distinct_rows_ = static_cast<std::size_t>(sum_over(holders, static_cast<double>(rows_.rows.size())));
  has_missing_cells_ = sum_over(holders, rows_.clamping(data) == Clamping::Any ? 1 : 0) > 0;
}

RowSet Loss::shares_of(std::span<const double> weights) const {
  RowSet set;
  for (std::size_t index = 0; index < weights.size(); ++index) {
    if (weights[index] / total_weight_ == 0) continue;
    set.rows.push_back(index);
    set.weights.push_back(weights[index] / total_weight_);
  }
  return set;
}

std::vector<double> Loss::row_weights() const {
  std::vector<double> weights(data_.size());
  for (std::size_t index = 0; index < rows_.rows.size(); ++index)
    weights[rows_.rows[index]] = rows_.weights[index] * total_weight_;
  return weights;
}

Sum UnknownLoss::loss(const double* /*params*/, bool /*with_gradient*/) const {
  throw std::logic_error("a loss was asked of a run that has none");
}

std::shared_ptr<const Loss> UnknownLoss::reweighted(std::span<const double> weights) const {
  return std::make_shared<const UnknownLoss>(network(), data(), weights, job());
}

}  // namespace bmc
