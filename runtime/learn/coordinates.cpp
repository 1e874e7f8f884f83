#include "runtime/learn/coordinates.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/support/random.hpp"

namespace bmc::learn {
namespace {

// How large a parameter's features are, over all its uses.
struct Usage {
  double spread = 0;  // root sum of squares of their deviations
  double l1 = 0;      // sum, and root sum of squares, of their factors to standardised weights
  double l2 = 0;
  double largest = 0;
};

Column::Bulk seen_by(const Weight& weight, const Column& column, const std::vector<bool>& by_bulk) {
  return column.bulk && !by_bulk.empty() && by_bulk[weight.parameter]
             ? *column.bulk
             : Column::Bulk{column.mean, column.deviation};
}

std::vector<Usage> usages_of(const Network& network, const std::vector<Column>& columns,
                             const std::vector<bool>& by_bulk = {}) {
  const auto is_real = [&](UnitId unit) { return network.roles[unit] == Role::RealInput; };
  const auto standardiser = [&](UnitId unit) { return is_real(unit) ? columns[unit].deviation : 1; };
  // A rare state's small deviation would stretch its axis too far, since the model does not know it yet.
  const double least = 0.15 * (1 - network.off_value());
  const auto deviation = [&](const Weight& weight, UnitId unit) {
    return weight.fixed()
               ? 0
               : std::max(seen_by(weight, columns[unit], by_bulk).spread, is_real(unit) ? 0 : least);
  };

  std::vector<Usage> usages(network.values.size());
  const auto add = [&](const Weight& weight, double spread, double factor, bool penalised) {
    if (weight.fixed()) return;
    Usage& usage = usages[weight.parameter];
    factor *= std::abs(weight.coefficient);
    usage.spread = std::hypot(usage.spread, weight.coefficient * spread);
    usage.largest = std::max(usage.largest, factor);
    usage.l1 += penalised ? factor : 0;
    usage.l2 = std::hypot(usage.l2, penalised ? factor : 0);
  };
  for (const Edge& edge : network.edges) {
    add(edge.weight, deviation(edge.weight, edge.a) * deviation(edge.weight, edge.b),
        standardiser(edge.a) * standardiser(edge.b), true);
  }
  for (UnitId unit = 0; unit < network.unit_count(); ++unit)
    add(network.biases[unit], deviation(network.biases[unit], unit), standardiser(unit), false);
  return usages;
}

// Visits (edge, the bias of one end, the other end) where that bias can take up the other end's mean.
void for_centrable_ends(const Network& network, const auto& visit) {
  for (const Edge& edge : network.edges) {
    for (const auto& [unit, other] : {std::pair{edge.a, edge.b}, {edge.b, edge.a}}) {
      const Weight& bias = network.biases[unit];
      if (!edge.weight.fixed() && !bias.fixed() && bias.parameter >= network.tied_names.size())
        visit(edge.weight, bias.parameter, other);
    }
  }
}

}  // namespace

std::vector<bool> edge_parameters(const Network& network) {
  std::vector<bool> of_edge(network.values.size());
  for (const Edge& edge : network.edges) {
    if (!edge.weight.fixed() && edge.weight.coefficient != 0) of_edge[edge.weight.parameter] = true;
  }
  return of_edge;
}

Coordinates::Coordinates(const Network& network, const std::vector<Column>& columns, Kind kind,
                         Penalty penalty, const std::vector<bool>& dropped, const std::vector<bool>& by_bulk)
    : parameter_count_(network.values.size()) {
  const std::vector<Usage> usages = usages_of(network, columns, by_bulk);
  for (std::size_t index = 0; index < usages.size(); ++index) {
    if (!dropped.empty() && dropped[index]) continue;
    const double curvature =
        std::hypot(usages[index].spread / network.temperature, std::sqrt(penalty.l2) * usages[index].l2);
    axes_.push_back({index, kind == Kind::Standard && curvature > 0 ? curvature : 1});
  }
  const auto is_edge = [&](const Axis& axis) { return usages[axis.parameter].l1 > 0; };
  edge_axes_ = std::stable_partition(axes_.begin(), axes_.end(), is_edge) - axes_.begin();
  const std::span edges = std::span(axes_).first(edge_axes_);

  if (kind == Kind::Standard && penalty.l1 > 0) {
    double typical = 0;
    for (const Axis& axis : edges)
      typical += axis.scale / usages[axis.parameter].l1 / static_cast<double>(edges.size());
    for (Axis& axis : edges) axis.scale = typical * usages[axis.parameter].l1;
  }
  for (Axis& axis : edges) {
    axis.l1 = penalty.l1 * usages[axis.parameter].l1 / axis.scale;
    axis.l2 = penalty.l2 * std::pow(usages[axis.parameter].l2 / axis.scale, 2);
  }
  if (kind == Kind::Raw) return;
  for_centrable_ends(network, [&](const Weight& edge, std::uint32_t bias, UnitId other) {
    const double centre = seen_by(edge, columns[other], by_bulk).centre;
    if (centre != 0) shifts_.push_back({bias, edge.parameter, edge.coefficient * centre});
  });
}

double Coordinates::l1_penalty(std::span<const double> point) const {
  double sum = 0;
  for (std::size_t axis = 0; axis < edge_axes_; ++axis) sum += l1(axis) * std::abs(point[axis]);
  return sum;
}

double Coordinates::l2_penalty(std::span<const double> point) const {
  double sum = 0;
  for (std::size_t axis = 0; axis < edge_axes_; ++axis) sum += l2(axis) * point[axis] * point[axis] / 2;
  return sum;
}

std::vector<double> Coordinates::params_at(std::span<const double> point) const {
  std::vector<double> params(parameter_count_);
  for (std::size_t axis = 0; axis < size(); ++axis) params[parameter(axis)] = point[axis] / scale(axis);
  for (const Shift& shift : shifts_) params[shift.bias] -= shift.amount * params[shift.edge];
  return params;
}

std::vector<double> Coordinates::point_of(std::span<const double> params) const {
  std::vector<double> centred(params.begin(), params.end());
  for (const Shift& shift : shifts_) centred[shift.bias] += shift.amount * params[shift.edge];
  std::vector<double> point(size());
  for (std::size_t axis = 0; axis < size(); ++axis) point[axis] = centred[parameter(axis)] * scale(axis);
  return point;
}

std::vector<double> Coordinates::slope(std::vector<double> gradient, std::span<const double> point) const {
  for (const Shift& shift : shifts_) gradient[shift.edge] -= shift.amount * gradient[shift.bias];
  std::vector<double> slope(size());
  for (std::size_t axis = 0; axis < size(); ++axis)
    slope[axis] = (gradient[parameter(axis)] / scale(axis)) + (l2(axis) * point[axis]);
  return slope;
}

std::vector<bool> past_their_outliers(const Likelihood& likelihood, const std::vector<Column>& columns,
                                      const std::vector<double>& params) {
  const Network& network = likelihood.evaluator().network();
  std::vector<bool> past(params.size());
  for (const Edge& edge : network.edges) {
    if (!edge.weight.fixed() && (columns[edge.a].bulk || columns[edge.b].bulk))
      past[edge.weight.parameter] = true;
  }
  if (std::ranges::count(past, true) == 0) return {};
  // Nudge each weight about the bulk's centre, by a step on the scale of the far values. If those are not
  // saturated, the curvature on that scale is near 1.
  constexpr double kNudge = 1e-3;
  const Coordinates standard(network, columns, Coordinates::Kind::Standard);
  const Coordinates axes(network, columns, Coordinates::Kind::Standard, {}, {}, past);
  const std::vector<double> point = axes.point_of(params);
  const auto slope_at = [&](const std::vector<double>& at) {
    return axes.slope(likelihood.loss(axes.params_at(at).data(), true).gradient, at);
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
  const std::vector<Usage> usages = usages_of(network, columns);
  const auto drawn = [&](std::size_t index) { return all || !network.parameters[index].given; };
  RandomStream random(seed);
  std::vector<double> values = network.values;
  for (std::size_t index = 0; index < values.size(); ++index) {
    if (drawn(index))
      values[index] = random.normal() * scale * network.temperature /
                      (usages[index].largest > 0 ? usages[index].largest : 1);
  }
  // An input far from 0 would otherwise start its neighbours saturated.
  for_centrable_ends(network, [&](const Weight& edge, std::uint32_t bias, UnitId other) {
    if (drawn(bias) && drawn(edge.parameter) && network.roles[other] == Role::RealInput)
      values[bias] -= edge.value(values.data()) * columns[other].mean;
  });
  return values;
}

}  // namespace bmc::learn
