#include "runtime/learn/coordinates.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "runtime/learn/features.hpp"
#include "runtime/support/random.hpp"

namespace bmc::learn {
namespace {

// How large a parameter's features are, over all its uses.
struct Usage {
  double spread = 0;  // root sum of squares of their deviations
  double in_set = 0;  // root sum of squares of their factors to standardised weights, in one set of units
  double l1 = 0;      // the sum of that over the sets
  double l2 = 0;      // and its root sum of squares
  double largest = 0;
};

// What the data say of the literals of features.
class Literals {
 public:
  Literals(const Network& network, const std::vector<Column>& columns, const std::vector<bool>& by_bulk)
      : network_(network), columns_(columns), by_bulk_(by_bulk) {}

  [[nodiscard]] bool is_real(Literal literal) const {
    return network_.roles[literal.unit] == Role::RealInput;
  }

  // A rare state's small deviation would stretch its axis too far, since the model does not know it yet.
  [[nodiscard]] Column::Bulk seen_by(const Weight& weight, Literal literal) const {
    constexpr double kLeastSpread = 0.15;
    const Column& column = columns_[literal.unit];
    if (!literal.bare()) {
      const double share = share_of(literal, network_, columns_);
      return {share, std::sqrt(std::max(share * (1 - share), kLeastSpread * kLeastSpread))};
    }
    if (!is_real(literal))
      return {column.mean, std::max(column.deviation, kLeastSpread * (1 - network_.off_value()))};
    return column.bulk && !by_bulk_.empty() && by_bulk_[weight.parameter]
               ? *column.bulk
               : Column::Bulk{column.mean, column.deviation};
  }

  // The deviation of a joint feature of independent units, less its parts in only one, which biases take up.
  [[nodiscard]] double joint_spread(const Feature& feature) const {
    double in_none = 1;
    double in_one = 0;
    double in_more = 0;
    for (const Literal literal : feature.literals) {
      const auto [centre, spread] = seen_by(feature.weight, literal);
      in_more = std::hypot(in_more * std::hypot(centre, spread), in_one * spread);
      in_one = std::hypot(in_one * centre, in_none * spread);
      in_none *= centre;
    }
    return in_more;
  }

  // From the feature's parameter to its weight for standardised inputs.
  [[nodiscard]] double standardiser(const Feature& feature) const {
    double factor = 1;
    for (const Literal literal : feature.literals)
      factor *= is_real(literal) ? columns_[literal.unit].deviation : 1;
    return factor * std::abs(feature.weight.coefficient);
  }

  [[nodiscard]] double centre_without(const Feature& feature, Literal left_out) const {
    double centre = 1;
    for (const Literal literal : feature.literals)
      centre *= literal == left_out ? 1 : seen_by(feature.weight, literal).centre;
    return centre;
  }

 private:
  const Network& network_;
  const std::vector<Column>& columns_;
  const std::vector<bool>& by_bulk_;
};

std::vector<Usage> usages_of(const Network& network, const Literals& literals,
                             const std::vector<bool>& dropped = {}, bool standardised = false) {
  std::vector<Usage> usages(network.values.size());
  const auto add = [&](const Feature& feature, double spread) -> Usage& {
    Usage& usage = usages[feature.weight.parameter];
    usage.spread = std::hypot(usage.spread, feature.weight.coefficient * spread);
    usage.largest = std::max(usage.largest, literals.standardiser(feature));
    return usage;
  };
  for_joined_sets(network, [&](std::span<const Feature> set) {
    for (const Feature& feature : set) {
      if (feature.weight.fixed() || (!dropped.empty() && dropped[feature.weight.parameter])) continue;
      const double spread = literals.joint_spread(feature);
      Usage& usage = add(feature, spread);
      usage.l2 = std::hypot(usage.l2, literals.standardiser(feature));
      usage.in_set = std::hypot(
          usage.in_set, standardised ? feature.weight.coefficient * spread : literals.standardiser(feature));
    }
    for (const auto& [weight, product] : set) {
      if (!weight.fixed()) usages[weight.parameter].l1 += std::exchange(usages[weight.parameter].in_set, 0);
    }
  });
  for_biases(network, [&](const Feature& bias) {
    if (!bias.weight.fixed()) add(bias, literals.seen_by(bias.weight, bias.literals[0]).spread);
  });
  return usages;
}

// Visits (a joint feature, one of its literals, a bias with a parameter of its own, a factor), where such
// biases times their factors add up to the literal, but for a constant. They can take up the other literals'
// means.
void for_centring_biases(const Network& network, const auto& visit) {
  const auto own = [&](const Weight& bias) { return network.is_own(bias) ? bias.parameter : kNone; };
  const std::vector<std::size_t> starts = network.state_starts();
  std::vector<std::uint32_t> of_state(network.terms.empty() ? 0 : starts.back(), kNone);
  for (const auto& [literals, weight] : std::span(network.terms).subspan(network.joint_term_count()))
    of_state[starts[literals[0].unit] + literals[0].state] = own(weight);

  for_joint_features(network, [&](const Feature& feature) {
    if (feature.weight.fixed()) return;
    for (const Literal literal : feature.literals) {
      const auto offer = [&](std::uint32_t bias, double factor) {
        if (bias != kNone) visit(feature, literal, bias, factor);
      };
      const std::size_t first = starts[literal.unit];
      if (literal.bare()) {
        offer(own(network.biases[literal.unit]), 1);
      } else if (of_state[first + literal.state] != kNone) {
        offer(of_state[first + literal.state], 1);
      } else if (!network.is_categorical(literal.unit)) {
        offer(own(network.biases[literal.unit]), (literal.state == 1 ? 1 : -1) / (1 - network.off_value()));
      } else if (const auto all = std::span(of_state).subspan(first, network.state_counts[literal.unit]);
                 std::ranges::count(all, kNone) == 1) {
        for (const std::uint32_t bias : all) offer(bias, -1);
      }
    }
  });
}

}  // namespace

Coordinates::Coordinates(const Network& network, const std::vector<Column>& columns, Kind kind,
                         Penalty penalty, const std::vector<bool>& dropped, const std::vector<bool>& by_bulk)
    : columns_(columns), penalty_(penalty), parameter_count_(network.values.size()) {
  const Literals literals(network, columns, by_bulk);
  const std::vector<Usage> usages = usages_of(network, literals, dropped, penalty.standardised);
  for (std::size_t index = 0; index < usages.size(); ++index) {
    if (!dropped.empty() && dropped[index]) continue;
    const double curvature =
        std::hypot(usages[index].spread / network.temperature, std::sqrt(penalty.l2) * usages[index].l2);
    axes_.push_back({index, kind == Kind::Standard && curvature > 0 ? curvature : 1});
  }
  const auto is_edge = [&](const Axis& axis) { return usages[axis.parameter].l1 > 0; };
  edge_axes_ = std::stable_partition(axes_.begin(), axes_.end(), is_edge) - axes_.begin();
  const std::span edges = std::span(axes_).first(edge_axes_);

  if (penalty.l1 > 0) {
    const std::vector<std::uint32_t> groups = penalty_groups(network);
    const auto group_of = [&](const Axis& axis) { return groups[axis.parameter]; };
    std::vector<Axis> by_group(edges.begin(), edges.end());
    std::ranges::stable_sort(by_group, {}, group_of);
    if (std::ranges::adjacent_find(by_group, {}, group_of) != by_group.end()) {
      std::ranges::copy(by_group, edges.begin());
    } else if (kind == Kind::Standard) {
      double typical = 0;
      for (const Axis& axis : edges)
        typical += axis.scale / usages[axis.parameter].l1 / static_cast<double>(edges.size());
      for (Axis& axis : edges) axis.scale = typical * usages[axis.parameter].l1;
    }
    for (std::uint32_t last = kNone; const Axis& axis : edges)
      lasso_.add_axis(penalty.l1 * usages[axis.parameter].l1 / axis.scale,
                      std::exchange(last, group_of(axis)) != group_of(axis));
  }
  for (Axis& axis : edges) axis.l2 = penalty.l2 * std::pow(usages[axis.parameter].l2 / axis.scale, 2);
  if (kind == Kind::Raw) return;
  for_centring_biases(
      network, [&](const Feature& feature, Literal literal, std::uint32_t bias, double factor) {
        if (!dropped.empty() && dropped[feature.weight.parameter]) return;
        const double centre = factor * literals.centre_without(feature, literal);
        if (centre != 0)
          shifts_.push_back({bias, feature.weight.parameter, feature.weight.coefficient * centre});
      });
  if (penalty.l1 > 0 || network.terms.empty()) return;  // the lasso needs each weight on an axis of its own

  std::vector<std::size_t> axis_of(parameter_count_, SIZE_MAX);
  for (std::size_t axis = 0; axis < size(); ++axis) axis_of[parameter(axis)] = axis;
  for (auto& [unit, product, parameters] : families_of(network)) {
    if (std::ranges::count(parameters, kNone) != 1 || parameters.size() < 3) continue;
    const auto lacking = std::ranges::find(parameters, kNone);
    product.push_back({unit, static_cast<std::uint32_t>(lacking - parameters.begin())});
    parameters.erase(lacking);
    if (axis_of[parameters[0]] == SIZE_MAX) continue;
    const Feature feature{{parameters[0], 1}, product};
    const double spread = product.size() > 1 ? literals.joint_spread(feature)
                                             : literals.seen_by(feature.weight, product[0]).spread;
    double curvature = spread / network.temperature;
    double length = 0;
    for (const std::uint32_t index : parameters) {
      length = std::hypot(length, scale(axis_of[index]));
      curvature = std::hypot(curvature, std::sqrt(penalty.l2) * usages[index].l2);
    }
    Stretch& stretch = stretches_.emplace_back(Stretch{{}, length / curvature});
    for (const std::uint32_t index : parameters)
      stretch.direction.emplace_back(axis_of[index], scale(axis_of[index]) / length);
  }
}

void Coordinates::Stretch::apply(std::span<double> vector, double by) const {
  double along = 0;
  for (const auto& [axis, share] : direction) along += share * vector[axis];
  for (const auto& [axis, share] : direction) vector[axis] += (by - 1) * along * share;
}

std::vector<double> Coordinates::stretched(std::span<const double> point) const {
  std::vector<double> result(point.begin(), point.end());
  for (const Stretch& stretch : stretches_) stretch.apply(result, stretch.factor);
  return result;
}

double Coordinates::l2_penalty(std::span<const double> point) const {
  const std::vector<double> at = stretched(point);
  double sum = 0;
  for (std::size_t axis = 0; axis < edge_axes_; ++axis) sum += axes_[axis].l2 * at[axis] * at[axis] / 2;
  return sum;
}

std::vector<double> Coordinates::params_at(std::span<const double> point) const {
  const std::vector<double> at = stretched(point);
  std::vector<double> params(parameter_count_);
  for (std::size_t axis = 0; axis < size(); ++axis) params[parameter(axis)] = at[axis] / scale(axis);
  for (const Shift& shift : shifts_) params[shift.bias] -= shift.amount * params[shift.edge];
  return params;
}

std::vector<double> Coordinates::point_of(std::span<const double> params) const {
  std::vector<double> centred(params.begin(), params.end());
  for (const Shift& shift : shifts_) centred[shift.bias] += shift.amount * params[shift.edge];
  std::vector<double> point(size());
  for (std::size_t axis = 0; axis < size(); ++axis) point[axis] = centred[parameter(axis)] * scale(axis);
  for (const Stretch& stretch : std::views::reverse(stretches_)) stretch.apply(point, 1 / stretch.factor);
  return point;
}

std::vector<double> Coordinates::slope(std::vector<double> gradient, std::span<const double> point) const {
  for (const Shift& shift : shifts_) gradient[shift.edge] -= shift.amount * gradient[shift.bias];
  std::vector<double> slope = stretched(point);
  for (std::size_t axis = 0; axis < size(); ++axis)
    slope[axis] = (gradient[parameter(axis)] / scale(axis)) + (axes_[axis].l2 * slope[axis]);
  for (const Stretch& stretch : std::views::reverse(stretches_)) stretch.apply(slope, stretch.factor);
  return slope;
}

std::vector<bool> past_their_outliers(const Loss& loss, const std::vector<Column>& columns,
                                      const std::vector<double>& params) {
  const Network& network = loss.network();
  std::vector<bool> past(params.size());
  const auto has_outliers = [&](Literal literal) { return columns[literal.unit].bulk.has_value(); };
  for_joint_features(network, [&](const Feature& feature) {
    if (!feature.weight.fixed() && std::ranges::any_of(feature.literals, has_outliers))
      past[feature.weight.parameter] = true;
  });
  if (std::ranges::count(past, true) == 0) return {};
  // Nudge each weight about the bulk's centre, by a step on the scale of the far values. If those are not
  // saturated, the curvature on that scale is near 1.
  constexpr double kNudge = 1e-3;
  const Coordinates standard(network, columns, Coordinates::Kind::Standard);
  const Coordinates axes(network, columns, Coordinates::Kind::Standard, {}, {}, past);
  const std::vector<double> point = axes.point_of(params);
  const auto slope_at = [&](const std::vector<double>& at) {
    return axes.slope(loss.loss(axes.params_at(at).data(), true).gradient, at);
  };
  const std::vector<double> slope = slope_at(point);
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (!past[axes.parameter(axis)]) continue;
    std::vector<double> nudged = point;
    const double ratio = axes.scale(axis) / standard.scale(axis);
    nudged[axis] += kNudge * ratio;
    past[axes.parameter(axis)] = (slope_at(nudged)[axis] - slope[axis]) * ratio < 1e-3 * kNudge;
  }
  return std::ranges::count(past, true) == 0 ? std::vector<bool>{} : past;
}

std::vector<double> starting_values(const Network& network, const std::vector<Column>& columns, bool all,
                                    double scale, std::uint64_t seed) {
  const std::vector<bool> by_bulk;
  const Literals literals(network, columns, by_bulk);
  const std::vector<Usage> usages = usages_of(network, literals);
  const auto drawn = [&](std::size_t index) { return all || !network.parameters[index].given; };
  RandomStream random(seed);
  std::vector<double> values = network.values;
  for (std::size_t index = 0; index < values.size(); ++index) {
    if (drawn(index))
      values[index] = random.normal() * scale * network.temperature /
                      (usages[index].largest > 0 ? usages[index].largest : 1);
  }
  if (!network.has(Role::RealInput)) return values;
  // An input far from 0 would otherwise start its neighbours saturated.
  for_centring_biases(network, [&](const Feature& feature, Literal literal, std::uint32_t bias,
                                   double factor) {
    const auto is_other_input = [&](Literal other) { return other != literal && literals.is_real(other); };
    if (drawn(bias) && drawn(feature.weight.parameter) &&
        std::ranges::any_of(feature.literals, is_other_input))
      values[bias] -=
          feature.weight.value(values.data()) * factor * literals.centre_without(feature, literal);
  });
  return values;
}

}  // namespace bmc::learn
