// The coordinates that optimisers move in. Each feature is centred and scaled, so that the loss curves about
// alike in every direction whatever the data's units; parameters always stay in the data's own scale.
#pragma once

#include <span>
#include <vector>

#include "runtime/learn/columns.hpp"
#include "runtime/learn/lasso.hpp"

namespace bmc::learn {

// l1 * sum |w| + l2 / 2 * sum |w|^2, where w holds the weights that join one set of units, with real inputs
// standardised.
struct Penalty {
  double l1 = 0;
  double l2 = 0;
  bool standardised = false;  // if L1 standardises all units, so that edges of rare ones have an equal chance

  [[nodiscard]] bool any() const { return l1 > 0 || l2 > 0; }
};

// Of the weak prior that keeps the weights of a search finite, which are log odds ratios.
inline constexpr double kPriorDeviation = 2.5;

class Coordinates {
 public:
  enum class Kind : std::uint8_t { Raw, Standard };

  // Parameters marked in `dropped` stay at 0, and those in `by_bulk` are scaled to the bulk of their inputs.
  // Either may be empty. The columns must outlive the coordinates.
  Coordinates(const Network& network, const std::vector<Column>& columns, Kind kind, Penalty penalty = {},
              const std::vector<bool>& dropped = {}, const std::vector<bool>& by_bulk = {});

  [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }
  [[nodiscard]] Penalty penalty() const { return penalty_; }

  [[nodiscard]] std::size_t size() const { return axes_.size(); }
  [[nodiscard]] std::size_t parameter(std::size_t axis) const { return axes_[axis].parameter; }
  [[nodiscard]] double scale(std::size_t axis) const { return axes_[axis].scale; }

  // Empty without an L1 penalty. In standard coordinates its strengths are all the same, unless it has
  // groups.
  [[nodiscard]] const Lasso& lasso() const { return lasso_; }
  [[nodiscard]] double l2_penalty(std::span<const double> point) const;

  // Both are linear.
  [[nodiscard]] std::vector<double> params_at(std::span<const double> point) const;
  [[nodiscard]] std::vector<double> point_of(std::span<const double> params) const;

  // From the loss's gradient by parameter to the gradient by axis, with the L2 penalty's added.
  [[nodiscard]] std::vector<double> slope(std::vector<double> gradient, std::span<const double> point) const;

 private:
  struct Axis {
    std::size_t parameter;
    double scale;  // the coordinate of a parameter of 1
    double l2;
  };

  // Centring a joint feature moves this much of its parameter into a bias.
  struct Shift {
    std::uint32_t bias;
    std::uint32_t edge;
    double amount;
  };

  // Moving the weights of all of a unit's states but one is like moving the weight of that one. If that state
  // is rare, the loss hardly curves that way, so a step along it is made longer.
  struct Stretch {
    std::vector<std::pair<std::size_t, double>> direction;  // by axis, of length 1
    double factor;

    void apply(std::span<double> vector, double by) const;
  };

  [[nodiscard]] std::vector<double> stretched(std::span<const double> point) const;

  const std::vector<Column>& columns_;
  Penalty penalty_;
  std::size_t parameter_count_;
  std::vector<Axis> axes_;
  std::size_t edge_axes_ = 0;  // those that join units come first
  Lasso lasso_;
  std::vector<Shift> shifts_;
  std::vector<Stretch> stretches_;
};

// The parameters at which an input's far values are saturated. Those values then say nothing, and scaling by
// them would make the loss look flat where it is not.
std::vector<bool> past_their_outliers(const Loss& loss, const std::vector<Column>& columns,
                                      const std::vector<double>& params);

// Draws the values that the file leaves out, or with `all` every one. `scale` is the deviation of w / T for
// standardised inputs.
std::vector<double> starting_values(const Network& network, const std::vector<Column>& columns, bool all,
                                    double scale, std::uint64_t seed);

}  // namespace bmc::learn
