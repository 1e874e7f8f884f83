#include "compiler/search/prior.hpp"

#include <Eigen/Cholesky>
#include <cmath>

namespace bmc::search {
namespace {

using Eigen::Index;

constexpr double kClassDeviation = 0.4;  // of weak effects of a latent class
constexpr double kClassTails = 1.2;      // less makes strong effects likelier

constexpr double kShareForClass = 0.2;  // of the normal prior, which keeps the strongest finite

double spread_of(const Problem& problem, const Draft& draft, UnitId unit) {
  return draft.is_real(unit) ? problem.columns[unit].deviation : 1;
}

// A normal prior. Weights count by how far they lie from their means over each end's states, so that it does
// not matter which state comes first.
double of_edge(const Draft& draft, Pair pair, double precision, const double* params, double* gradient) {
  if (draft.weights(pair) == 1) {
    *gradient += precision * *params;
    return precision * *params * *params / 2;
  }
  const auto down = static_cast<Index>(draft.slots(pair.second));
  const auto across = static_cast<Index>(draft.slots(pair.first));
  const auto weights = Eigen::ArrayXXd::Map(params, down, across);
  Eigen::ArrayXXd slopes = precision * weights;
  if (down > 1) slopes = 2 * (slopes.rowwise() - (slopes.colwise().sum() / (down + 1)).eval());
  if (across > 1) slopes = 2 * (slopes.colwise() - (slopes.rowwise().sum() / (across + 1)).eval());
  Eigen::ArrayXXd::Map(gradient, down, across) += slopes;
  return (slopes * weights).sum() / 2;
}

// A matrix t prior on all the weights of a latent class. It expects the states to differ in a few patterns
// that they share, so a rare state borrows from the others.
double of_class(const Problem& problem, const Draft& draft, const Layout& layout, UnitId hidden,
                const double* params, double* gradient) {
  const auto slots = static_cast<Index>(draft.slots(hidden));
  std::vector<std::pair<std::size_t, double>> starts;  // of each neighbouring slot's weights, with its spread
  for (const auto& [pair, start] : layout.edges) {
    for (std::size_t slot = 0; pair.second == hidden && slot < draft.slots(pair.first); ++slot)
      starts.emplace_back(start + (slot * slots), spread_of(problem, draft, pair.first));
  }
  Eigen::MatrixXd effects = Eigen::MatrixXd::Zero(slots + 1, std::ssize(starts));
  for (Index column = 0; const auto& [start, spread] : starts)
    effects.col(column++).tail(slots) = spread * Eigen::VectorXd::Map(params + start, slots);
  effects.rowwise() -= effects.colwise().mean().eval();

  const double freedom = kClassTails * std::sqrt(static_cast<double>((slots + 1) * problem.slot_count));
  const double precision = 1 / (kClassDeviation * kClassDeviation);
  const bool is_tall = effects.rows() > effects.cols();  // the smaller product has the same determinant
  if (is_tall) effects.transposeInPlace();
  Eigen::MatrixXd scatter = Eigen::MatrixXd::Identity(effects.rows(), effects.rows());
  scatter.selfadjointView<Eigen::Lower>().rankUpdate(effects, precision / freedom);
  const Eigen::LLT<Eigen::MatrixXd> factors(scatter);
  factors.solveInPlace(effects);
  if (is_tall) effects.transposeInPlace();

  for (Index column = 0; const auto& [start, spread] : starts)
    Eigen::VectorXd::Map(gradient + start, slots) +=
        spread * precision / problem.observations * effects.col(column++).tail(slots);
  return freedom * factors.matrixLLT().diagonal().array().log().sum() / problem.observations;
}

}  // namespace

double penalty_of(const Problem& problem, const Draft& draft, const Layout& layout, const double* params,
                  double* gradient) {
  double penalty = 0;
  for (const auto& [pair, start] : layout.edges) {
    const double precision = (draft.is_latent_class(pair.second) ? kShareForClass : 1) * problem.l2 *
                             std::pow(spread_of(problem, draft, pair.first), 2);
    penalty += of_edge(draft, pair, precision, params + start, gradient + start);
  }
  for (UnitId unit = 0; unit < draft.unit_count(); ++unit) {
    if (draft.is_latent_class(unit)) penalty += of_class(problem, draft, layout, unit, params, gradient);
  }
  return penalty;
}

}  // namespace bmc::search
