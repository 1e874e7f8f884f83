// The edges that an L1 penalty keeps or drops, each of which is a group of parameters.
#pragma once

#include <mutex>

#include "runtime/learn/coordinates.hpp"

namespace bmc::learn {

class EdgeGroups {
 public:
  EdgeGroups(const Network& network, const std::vector<Column>& columns, bool standardised);

  [[nodiscard]] std::span<const std::uint32_t> of_parameters() const { return groups_; }  // or kNone
  [[nodiscard]] std::size_t size() const { return size_; }

  // How many are not all 0.
  [[nodiscard]] std::size_t kept(std::span<const double> params) const;
  // The parameters whose whole group is 0.
  [[nodiscard]] std::vector<bool> dropped(std::span<const double> params) const;

  // For each parameter, the least L1 strength that holds its group at 0 against this gradient.
  [[nodiscard]] std::vector<double> pulls(std::vector<double> gradient) const;

 private:
  [[nodiscard]] std::vector<bool> kept_groups(std::span<const double> params) const;

  const Network& network_;
  const std::vector<Column>& columns_;
  bool standardised_;
  std::vector<std::uint32_t> groups_;
  std::size_t size_ = 0;
  mutable std::once_flag has_axes_;
  mutable std::optional<Coordinates> axes_;  // under a strength of 1
};

}  // namespace bmc::learn
