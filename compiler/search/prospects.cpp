// What each pair of units is worth: from the exact gradient by its weight, and the curvature that the rows
// show.
#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "compiler/search/workbench.hpp"
#include "runtime/learn/likelihood.hpp"
#include "runtime/solve/reference/lane_engine.hpp"

namespace bmc::search {
namespace {

using Eigen::Index;
using Rows = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

constexpr double kMostCovarianceWork = 3e8;

// The joint distribution of two 0/1 units, whose means stay as they are.
struct PairTable {
  double a;
  double b;
  double both;
  double floor;  // of a cell

  [[nodiscard]] std::array<double, 4> cells() const {
    std::array all{both, a - both, b - both, 1 - a - b + both};
    for (double& cell : all) cell = std::max(cell, floor);
    return all;
  }

  [[nodiscard]] double log_odds_ratio() const {
    const auto p = cells();
    return std::log(p[0] * p[3] / (p[1] * p[2]));
  }

  [[nodiscard]] double information() const {
    const auto p = cells();
    return 1 / ((1 / p[0]) + (1 / p[1]) + (1 / p[2]) + (1 / p[3]));
  }

  [[nodiscard]] double divergence_from(double other_both) const {
    const auto p = cells();
    const auto q = PairTable{a, b, other_both, floor / 1000}.cells();
    double sum = 0;
    for (std::size_t cell = 0; cell < 4; ++cell)
      sum += (p[cell] * std::log(p[cell] / q[cell])) - p[cell] + q[cell];
    return sum;
  }

  // The root of both * neither = ratio * only_a * only_b that is a probability.
  [[nodiscard]] double both_at(double log_ratio) const {
    const double ratio = std::exp(std::clamp(log_ratio, -30.0, 30.0));
    const double half = (1 + ((ratio - 1) * (a + b))) / 2;
    const double root = std::sqrt(std::max(0.0, (half * half) - (ratio * (ratio - 1) * a * b)));
    return half > 0 ? ratio * a * b / (half + root) : (half - root) / (ratio - 1);
  }
};

class Assessment {
 public:
  Assessment(const Problem& problem, const Draft& draft)
      : problem_(problem),
        draft_(draft),
        network_(draft.network()),
        engine_(network_, draft.order),
        evaluator_(engine_, network_),
        likelihood_(evaluator_, problem.data, problem.weights),
        units_(draft.unit_count()),
        centres_(Eigen::RowVectorXd::Zero(units_)),
        scales_(Eigen::RowVectorXd::Ones(units_)) {
    for (UnitId unit = 0; unit < draft.input_count; ++unit) {
      centres_[unit] = problem.columns[unit].mean;
      if (network_.roles[unit] == Role::RealInput) scales_[unit] = problem.columns[unit].deviation;
    }
    const RowSet& rows = likelihood_.rows();
    const RowSet& patterns = likelihood_.patterns();
    Rows given = means_of(rows);
    Rows free = means_of(patterns);
    const Eigen::VectorXf roots = roots_of(rows);
    Eigen::RowVectorXf average = roots.cwiseAbs2().transpose() * given;
    average.head(draft.input_count).setZero();
    centres_ += average.cast<double>();
    given.rowwise() -= average;
    free.rowwise() -= average;

    seen_ = gram(roots.asDiagonal() * given);
    gradient_ = seen_ - gram(roots_of(patterns).asDiagonal() * free) - model_covariance(patterns);

    // From here on, what is left of each free unit after its mean under the row's inputs.
    std::vector<Index> place(problem.data.row_of_pattern.size());
    for (std::size_t index = 0; index < patterns.rows.size() && draft.input_count > 0; ++index)
      place[problem.data.pattern_of_row[patterns.rows[index]]] = static_cast<Index>(index);
    const Index free_units = units_ - draft.input_count;
    for (Index row = 0; row < given.rows(); ++row)
      given.row(row).tail(free_units) -=
          free.row(place[problem.data.pattern_of_row[rows.rows[row]]]).tail(free_units);
    const Rows weighted = roots.asDiagonal() * given;
    const Rows squares = weighted.cwiseProduct(given);
    second_ = draft.input_count > 0 ? gram(weighted) : seen_;
    third_ = (squares.transpose() * weighted).cast<double>();
    fourth_ = gram(squares);
    work_ += 3 * static_cast<double>(given.rows() * units_ * units_) +
             (kWorkOfIteration * static_cast<double>(units_ * units_));
  }

  [[nodiscard]] double work() const { return work_ + engine_.work_done(); }
  [[nodiscard]] double mean(UnitId unit) const { return centres_[unit]; }

  [[nodiscard]] Prospect of_edge(Pair pair, double weight) const {
    const UnitId a = pair.first;
    weight *= scales_[a];
    if (network_.roles[a] == Role::RealInput)
      return {pair, (curvature(pair) + problem_.l2) * weight * weight / 2};
    PairTable table = table_of(pair);
    // The fit's penalty leaves a little in a cell that the data leave empty.
    table.floor = std::max(table.floor, problem_.l2 * std::abs(weight));
    const double visible_share = std::min(1.0, (curvature(pair) + table.floor) / table.information());
    return {pair, visible_share * table.divergence_from(table.both_at(table.log_odds_ratio() - weight))};
  }

  [[nodiscard]] double mutual_information(Pair pair) const {
    return table_of(pair).divergence_from(mean(pair.first) * mean(pair.second));
  }

  [[nodiscard]] Prospect of_gap(Pair pair) const {
    const double slope = gradient_(pair.first, pair.second);
    // A step changes the rarest cell by the slope, and the curvature with it.
    const double stiffness = curvature(pair) + (std::abs(slope) / 2) + problem_.l2;
    return {pair, slope * slope / stiffness / 2};
  }

 private:
  [[nodiscard]] Rows means_of(const RowSet& set) const {
    Rows means(set.rows.size(), units_);
    evaluator_.for_each_means(problem_.data, set, network_.values.data(), [&](const RowMeans& row) {
      const Eigen::Map<const Eigen::RowVectorXd> values(row.means.data(), units_);
      means.row(static_cast<Index>(row.index)) = (values - centres_).cwiseQuotient(scales_).cast<float>();
    });
    return means;
  }

  static Eigen::VectorXf roots_of(const RowSet& set) {
    return Eigen::Map<const Eigen::VectorXd>(set.weights.data(), std::ssize(set.weights))
        .cwiseSqrt()
        .cast<float>();
  }

  static Eigen::MatrixXd gram(const Rows& rows) {
    Eigen::MatrixXf product = Eigen::MatrixXf::Zero(rows.cols(), rows.cols());
    product.selfadjointView<Eigen::Upper>().rankUpdate(rows.transpose());
    return Eigen::MatrixXf(product.selfadjointView<Eigen::Upper>()).cast<double>();
  }

  // Of the free units given the inputs, by turning each on in turn. Many patterns are thinned out evenly.
  Eigen::MatrixXd model_covariance(const RowSet& patterns) {
    Network open = network_;
    std::ranges::replace(open.roles, Role::Hidden, Role::Output);
    const LaneEngine engine(open, draft_.order);
    const Workspace workspace(engine);
    const Index inputs = draft_.input_count;
    const Index free = units_ - inputs;
    using Doubles = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
    Doubles clamps = Doubles::Constant(free + 1, free, NAN);
    clamps.diagonal().setOnes();
    Doubles cells(free + 1, inputs);
    Doubles means(free + 1, units_);
    bmc_call call = default_call(open, workspace);
    call.rows = free + 1;
    call.inputs = cells.data();
    call.outputs = clamps.data();
    call.means = means.data();

    const double affordable =
        std::max(16.0, kMostCovarianceWork / engine.row_cost(Clamping::Any) / static_cast<double>(free));
    Eigen::MatrixXd covariance = Eigen::MatrixXd::Zero(units_, units_);
    double position = 0.5;
    for (std::size_t index = 0; index < patterns.rows.size(); ++index) {
      double weight = patterns.weights[index];
      if (static_cast<double>(patterns.rows.size()) > affordable) {
        position += weight * std::floor(affordable);
        weight = std::floor(position) / std::floor(affordable);
        position -= std::floor(position);
      }
      if (weight == 0) continue;
      for (Index row = 0; row <= free && inputs > 0; ++row)
        problem_.data.format.unpack_inputs(problem_.data.row(patterns.rows[index]), &cells(row, 0));
      engine.evaluate(Quantity::LogZ, call);
      const Eigen::RowVectorXd plain = means.bottomRightCorner(1, free);
      covariance.bottomRightCorner(free, free) +=
          weight * plain.asDiagonal() * (means.topRightCorner(free, free).rowwise() - plain);
    }
    work_ += engine.work_done();
    return covariance;
  }

  [[nodiscard]] PairTable table_of(Pair pair) const {
    const auto [a, b] = pair;
    return {mean(a), mean(b), seen_(a, b) + (mean(a) * mean(b)), 0.1 / problem_.observations};
  }

  // The variance over rows of the pair's product, less what the biases of its free ends can explain.
  [[nodiscard]] double curvature(Pair pair) const {
    const auto [a, b] = pair;
    const double ridge = 0.1 / problem_.observations;
    const double with_b = third_(b, a) / std::sqrt(second_(b, b) + ridge);
    double left = fourth_(a, b) - (second_(a, b) * second_(a, b)) - (with_b * with_b);
    if (draft_.is_free(a)) {
      const double along = second_(a, b) / (second_(b, b) + ridge);
      const double with_a = third_(a, b) - (along * third_(b, a));
      left -= with_a * with_a / (std::max(0.0, second_(a, a) - (along * second_(a, b))) + ridge);
    }
    return std::max(left, 1e-4 * fourth_(a, b));  // single precision
  }

  const Problem& problem_;
  const Draft& draft_;
  Network network_;
  LaneEngine engine_;
  RowEvaluator evaluator_;
  Likelihood likelihood_;
  Index units_;
  Eigen::RowVectorXd centres_;
  Eigen::RowVectorXd scales_;
  Eigen::MatrixXd seen_;  // the covariance over rows of the means given each row
  Eigen::MatrixXd gradient_;
  Eigen::MatrixXd second_;
  Eigen::MatrixXd third_;  // of the first unit squared, times the second
  Eigen::MatrixXd fourth_;
  double work_ = 0;
};

void sort_by_worth(std::vector<Prospect>& list) {
  std::ranges::sort(list, {},
                    [](const Prospect& prospect) { return std::pair(-prospect.worth, prospect.pair); });
}

}  // namespace

std::vector<Prospect> Workbench::mutual_informations(const Draft& draft) {
  const Assessment assessment(problem, draft);
  std::vector<Prospect> pairs;
  for (UnitId b = draft.input_count; b < draft.unit_count(); ++b) {
    for (UnitId a = draft.input_count; a < b; ++a) {
      if (problem.varies(a) && problem.varies(b))
        pairs.push_back({{a, b}, assessment.mutual_information({a, b})});
    }
  }
  sort_by_worth(pairs);
  work += assessment.work();
  return pairs;
}

Prospects Workbench::assess(Draft& draft) {
  const Assessment assessment(problem, draft);
  Prospects prospects;
  for (UnitId b = 0; b < draft.unit_count(); ++b) {
    draft.means[b] = draft.is_hidden(b) ? std::clamp(assessment.mean(b), 1e-6, 1 - 1e-6) : assessment.mean(b);
    for (UnitId a = 0; a < b && draft.is_free(b); ++a) {
      if (!problem.varies(a) || !problem.varies(b)) continue;
      if (const auto edge = draft.edges.find({a, b}); edge != draft.edges.end()) {
        prospects.present.push_back(assessment.of_edge({a, b}, edge->second));
      } else {
        prospects.absent.push_back(assessment.of_gap({a, b}));
      }
    }
  }
  sort_by_worth(prospects.present);
  sort_by_worth(prospects.absent);
  work += assessment.work();
  return prospects;
}

}  // namespace bmc::search
