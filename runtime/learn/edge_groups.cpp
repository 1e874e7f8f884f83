#include "runtime/learn/edge_groups.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/learn/features.hpp"

namespace bmc::learn {

EdgeGroups::EdgeGroups(const Network& network, const std::vector<Column>& columns, bool standardised)
    : network_(network), columns_(columns), standardised_(standardised), groups_(penalty_groups(network)) {
  size_ = kept(std::vector<double>(groups_.size(), 1));
}

std::vector<bool> EdgeGroups::kept_groups(std::span<const double> params) const {
  std::vector<bool> found(network_.edges.size() + network_.terms.size());
  for (std::size_t index = 0; index < groups_.size(); ++index) {
    if (groups_[index] != kNone && params[index] != 0) found[groups_[index]] = true;
  }
  return found;
}

std::size_t EdgeGroups::kept(std::span<const double> params) const {
  return std::ranges::count(kept_groups(params), true);
}

std::vector<bool> EdgeGroups::dropped(std::span<const double> params) const {
  const std::vector<bool> kept = kept_groups(params);
  std::vector<bool> zero(params.size());
  for (std::size_t index = 0; index < params.size(); ++index)
    zero[index] = groups_[index] != kNone && !kept[groups_[index]];
  return zero;
}

std::vector<double> EdgeGroups::pulls(std::vector<double> gradient) const {
  std::call_once(has_axes_, [&] {
    axes_.emplace(network_, columns_, Coordinates::Kind::Raw, Penalty{1, 0, standardised_});
  });
  std::vector<double> squares(network_.edges.size() + network_.terms.size());
  for (std::size_t axis = 0; axis < axes_->lasso().size(); ++axis) {
    const std::size_t parameter = axes_->parameter(axis);
    squares[groups_[parameter]] += std::pow(gradient[parameter] / axes_->lasso().strength(axis), 2);
  }
  for (std::size_t index = 0; index < groups_.size(); ++index)
    gradient[index] = groups_[index] == kNone ? 0 : std::sqrt(squares[groups_[index]]);
  return gradient;
}

}  // namespace bmc::learn
