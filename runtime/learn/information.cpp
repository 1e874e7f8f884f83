#include "runtime/learn/information.hpp"

#include <Eigen/Eigenvalues>

#include "runtime/learn/folds.hpp"
#include "runtime/learn/monitor.hpp"

namespace bmc::learn {
namespace {

using Eigen::Index;

// Central differences over this step are good to about 1e-10 in standard coordinates.
constexpr double kStep = 1e-5;

// A curvature this small is rounding, or what is left of a weight on its way to infinity. One observation
// among very many gives little more, so for them the threshold is as low as training's precision allows.
double flat_curvature(double observations) {
  return std::clamp(0.02 / observations, 2e-8, 1e-6);
}

std::span<const double> span_of(const Eigen::VectorXd& vector) {
  return {vector.data(), static_cast<std::size_t>(vector.size())};
}

Eigen::VectorXd vector_of(const std::vector<double>& numbers) {
  return Eigen::Map<const Eigen::VectorXd>(numbers.data(), std::ssize(numbers));
}

// The variance of the weighted mean of the rows' gradients: the sum of share^2 g g'. Each of its columns is a
// sum of gradients under other weights, so that no row's gradient need be kept.
Eigen::MatrixXd variance_of_slope(const Likelihood& likelihood, const Coordinates& axes,
                                  const Eigen::VectorXd& point) {
  const Dataset& data = likelihood.data();
  const RowEvaluator& evaluator = likelihood.evaluator();
  const std::vector<double> squares = Observations(data).squared_shares();
  const std::vector<double> params = axes.params_at(span_of(point));
  const auto log_p_at = [&](const Eigen::VectorXd& at) {
    return vector_of(log_probabilities(evaluator, data, axes.params_at(span_of(at)).data()));
  };
  // Row weights cannot be negative, so those of each sign are summed apart.
  const auto slope_of_positive = [&](const Eigen::VectorXd& signed_weights) -> Eigen::VectorXd {
    const Eigen::VectorXd weights = signed_weights.cwiseMax(0);
    if (sum_over(*data.holders, weights.sum()) == 0) return Eigen::VectorXd::Zero(point.size());
    const Likelihood part(evaluator, data, span_of(weights));
    return part.total_weight() *
           vector_of(axes.slope(part.loss(params.data(), true).gradient, span_of(point)));
  };
  Eigen::MatrixXd variance(point.size(), point.size());
  in_step(evaluator.ranks(), axes.size(), [&](std::size_t index) {
    const auto axis = static_cast<Index>(index);
    const Eigen::VectorXd step = kStep * Eigen::VectorXd::Unit(point.size(), axis);
    const Eigen::VectorXd weights =
        (log_p_at(point - step) - log_p_at(point + step)).cwiseProduct(vector_of(squares)) / (2 * kStep);
    variance.col(axis) = slope_of_positive(weights) - slope_of_positive(-weights);
  });
  return (variance + variance.transpose()) / 2;
}

}  // namespace

std::optional<Information> observed_information(const Likelihood& likelihood, const Coordinates& axes,
                                                std::span<const double> params, bool with_errors) {
  const auto size = static_cast<Index>(axes.size());
  const Eigen::VectorXd point = vector_of(axes.point_of(params));
  const auto loss_at = [&](const Eigen::VectorXd& at, bool with_gradient) {
    return likelihood.loss(axes.params_at(span_of(at)).data(), with_gradient);
  };
  const auto slope_at = [&](const Eigen::VectorXd& at) {
    return vector_of(axes.slope(loss_at(at, true).gradient, span_of(at)));
  };
  Information result{std::vector<std::optional<double>>(params.size()), std::vector<bool>(params.size()),
                     std::vector<bool>(params.size())};
  if (size == 0) return result;
  if (steepest(span_of(slope_at(point))) > kNearlyFlatSlope) return std::nullopt;

  Eigen::MatrixXd hessian(size, size);
  in_step(likelihood.ranks(), axes.size(), [&](std::size_t index) {
    const auto axis = static_cast<Index>(index);
    const Eigen::VectorXd step = kStep * Eigen::VectorXd::Unit(size, axis);
    hessian.col(axis) = (slope_at(point + step) - slope_at(point - step)) / (2 * kStep);
  });
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver((hessian + hessian.transpose()) / 2);
  if (solver.eigenvalues()[0] < -1e-4) return std::nullopt;  // a saddle

  // Flat directions are told apart by going back to 0 along them: that spoils a separation and nothing else.
  const WeightKind kind = likelihood.data().weight_kind;
  const double observations = Observations(likelihood.data()).effective_count();
  const Index flat_count =
      (solver.eigenvalues().array() < flat_curvature(kind == WeightKind::Distribution ? 1 : observations))
          .count();
  const Eigen::MatrixXd flat = solver.eigenvectors().leftCols(flat_count);
  const Eigen::VectorXd outwards = flat * (flat.transpose() * point);
  const bool separated = loss_at(point - outwards, false).total > loss_at(point, false).total + 1e-6;

  // Variances, and shares of the flat directions, are wanted by parameter and in standard size.
  const auto squares_by_parameter = [&](const Eigen::MatrixXd& directions) {
    Eigen::VectorXd sums = Eigen::VectorXd::Zero(std::ssize(params));
    for (Index direction = 0; direction < directions.cols(); ++direction)
      sums += vector_of(axes.params_at(span_of(directions.col(direction)))).cwiseAbs2();
    return sums;
  };
  // The covariance is this times its transpose.
  const Eigen::MatrixXd curved = solver.eigenvectors().rightCols(size - flat_count);
  const Eigen::VectorXd inverse = solver.eigenvalues().tail(size - flat_count).cwiseInverse();
  Eigen::MatrixXd root = curved * (inverse / observations).cwiseSqrt().asDiagonal();
  if (kind == WeightKind::Survey && with_errors) {
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> noise(variance_of_slope(likelihood, axes, point));
    root = noise.eigenvectors() * noise.eigenvalues().cwiseMax(0).cwiseSqrt().asDiagonal();
    root = curved * (inverse.asDiagonal() * (curved.transpose() * root));
  }
  const Eigen::VectorXd variances = squares_by_parameter(root);
  const Eigen::VectorXd flatness = squares_by_parameter(flat);
  const std::vector<double> run_off = axes.params_at(span_of(outwards));
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    const std::size_t parameter = axes.parameter(axis);
    const auto at = static_cast<Index>(parameter);
    if (std::sqrt(flatness[at]) * axes.scale(axis) < 1e-3) {
      if (with_errors) result.standard_errors[parameter] = std::sqrt(variances[at]);
    } else if (separated && std::abs(run_off[parameter]) * axes.scale(axis) > 0.5) {
      result.diverging[parameter] = true;
    } else {
      result.unidentified[parameter] = true;
    }
  }
  return result;
}

}  // namespace bmc::learn
