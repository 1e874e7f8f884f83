// What each pair of units is worth: from the exact gradient by its weights, and the curvature that the rows
// show. Each unit's slots are first made uncorrelated, so that an edge's weights can be judged one by one.
#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "compiler/search/pair_tables.hpp"
#include "compiler/search/workbench.hpp"
#include "runtime/learn/likelihood.hpp"
#include "runtime/solve/reference/lane_engine.hpp"

namespace bmc::search {
namespace {

using Eigen::Index;
using Rows = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

constexpr double kMostCovarianceWork = 3e8;

class Assessment {
 public:
  Assessment(const Problem& problem, const Draft& draft)
      : problem_(problem),
        draft_(draft),
        network_(draft.network()),
        engine_(network_, draft.order),
        evaluator_(engine_, network_),
        likelihood_(evaluator_, problem.data, problem.weights),
        first_slot_(slot_starts(network_)),
        slots_(first_slot_.back()),
        inputs_(first_slot_[draft.input_count]),
        centres_(Eigen::RowVectorXd::Zero(slots_)),
        scales_(Eigen::RowVectorXd::Ones(slots_)) {
    for (UnitId unit = 0; unit < draft.input_count; ++unit) {
      const learn::Column& column = problem.columns[unit];
      centres_[first_slot_[unit]] = column.mean;
      for (std::size_t state = 1; state < column.shares.size(); ++state)
        centres_[first_slot_[unit] + state - 1] = column.shares[state];
      if (network_.roles[unit] == Role::RealInput) scales_[first_slot_[unit]] = column.deviation;
    }
    const RowSet& rows = likelihood_.rows();
    const RowSet& patterns = likelihood_.patterns();
    Rows given = means_of(rows);
    Rows free = means_of(patterns);
    const Eigen::VectorXf roots = roots_of(rows);
    Eigen::RowVectorXf average = roots.cwiseAbs2().transpose() * given;
    average.head(inputs_).setZero();
    centres_ += average.cast<double>();
    given.rowwise() -= average;
    free.rowwise() -= average;

    seen_ = gram(roots.asDiagonal() * given);
    gradient_ = seen_ - gram(roots_of(patterns).asDiagonal() * free) - model_covariance(patterns);
    decorrelate(given);
    decorrelate(free);
    decorrelate(gradient_);
    auto transposed = gradient_.transpose();
    decorrelate(transposed);

    // From here on, what is left of each free unit after its mean under the row's inputs.
    std::vector<Index> place(problem.data.row_of_pattern.size());
    for (std::size_t index = 0; index < patterns.rows.size() && draft.input_count > 0; ++index)
      place[problem.data.pattern_of_row[patterns.rows[index]]] = static_cast<Index>(index);
    const Index free_slots = slots_ - inputs_;
    for (Index row = 0; row < given.rows(); ++row)
      given.row(row).tail(free_slots) -=
          free.row(place[problem.data.pattern_of_row[rows.rows[row]]]).tail(free_slots);
    const Rows weighted = roots.asDiagonal() * given;
    const Rows squares = weighted.cwiseProduct(given);
    second_ = inputs_ > 0 || slots_ > draft.unit_count() ? gram(weighted) : seen_;
    third_ = (squares.transpose() * weighted).cast<double>();
    fourth_ = gram(squares);
    work_ += 3 * static_cast<double>(given.rows() * slots_ * slots_) +
             (kWorkOfIteration * static_cast<double>(slots_ * slots_));
  }

  [[nodiscard]] double work() const { return work_ + engine_.work_done(); }
  [[nodiscard]] Numbers means(UnitId unit) const {
    return {centres_.begin() + first_slot_[unit], centres_.begin() + first_slot_[unit + 1]};
  }

  [[nodiscard]] Prospect of_edge(Pair pair, const Numbers& weights) const {
    if (weights.size() == 1) return {pair, worth_of_weight(pair, weights[0])};
    const auto [a, b] = pair;
    const Eigen::MatrixXd table = Eigen::MatrixXd::Map(weights.data(), slots(b), slots(a)).transpose();
    if (network_.roles[a] == Role::RealInput) {
      // With the weights that the uncorrelated slots would have.
      double worth = 0;
      for (Index slot = 0; slot < slots(b); ++slot) {
        double weight = table(0, slot);
        for (Index later = slot + 1; later < slots(b); ++later)
          weight -= table(0, later) * slope_on(b, later, slot);
        weight *= scales_[first_slot_[a]];
        worth += (curvature({first_slot_[a], first_slot_[b] + slot}) + problem_.l2) * weight * weight / 2;
      }
      return priced(pair, worth);
    }
    // That an input explains an output is no reason to part them.
    const double shown = !draft_.is_free(a) && !draft_.is_hidden(b) ? 1 : visible_share(a) * visible_share(b);
    return priced(pair, shown * divergence_without(cells_of(pair), table.array()));
  }

  [[nodiscard]] Prospect mutual_information(Pair pair) const {
    if (draft_.weights(pair) > 1) return priced(pair, divergence_without(cells_of(pair)));
    const PairTable table = table_of(first_slots(pair));
    return {pair, table.divergence_from(table.a * table.b)};
  }

  [[nodiscard]] Prospect of_gap(Pair pair) const {
    double worth = 0;
    for (UnitId a = first_slot_[pair.first]; a < first_slot_[pair.first + 1]; ++a) {
      for (UnitId b = first_slot_[pair.second]; b < first_slot_[pair.second + 1]; ++b) {
        const double slope = gradient_(a, b);
        // A step changes the rarest cell by the slope, and the curvature with it.
        const double stiffness = curvature({a, b}) + (std::abs(slope) / 2) + problem_.l2;
        worth += slope * slope / stiffness / 2;
      }
    }
    return priced(pair, worth);
  }

 private:
  [[nodiscard]] Index slots(UnitId unit) const { return first_slot_[unit + 1] - first_slot_[unit]; }
  [[nodiscard]] Pair first_slots(Pair pair) const {
    return {first_slot_[pair.first], first_slot_[pair.second]};
  }
  [[nodiscard]] Prospect priced(Pair pair, double worth) const {
    return {pair, worth - problem_.price_of_extra(draft_.weights(pair) - 1)};
  }

  // The chance that the unit has none of the slots before this one.
  [[nodiscard]] double rest_at(UnitId unit, Index slot) const {
    return std::max(1e-9, 1 - centres_.segment(first_slot_[unit], slot).sum());
  }
  // How much a later slot falls with an earlier one, once that is uncorrelated with those before it.
  [[nodiscard]] double slope_on(UnitId unit, Index later, Index earlier) const {
    return centres_[first_slot_[unit] + later] / rest_at(unit, earlier + 1);
  }

  // Takes from each slot's column what the unit's earlier slots explain.
  template <typename Matrix>
  void decorrelate(Matrix& matrix) const {
    for (UnitId unit = 0; unit < draft_.unit_count(); ++unit) {
      auto own = matrix.middleCols(first_slot_[unit], slots(unit));
      for (Index slot = slots(unit) - 1; slot > 0; --slot)
        own.col(slot) += static_cast<typename Matrix::Scalar>(slope_on(unit, slot, slot - 1)) *
                         own.leftCols(slot).rowwise().sum();
    }
  }

  // Of the unit's variance: what the rows show, and the inputs do not explain.
  [[nodiscard]] double visible_share(UnitId unit) const {
    double shown = 0;
    double whole = 0;
    for (Index slot = 0; slot < slots(unit); ++slot) {
      const Index at = first_slot_[unit] + slot;
      shown += second_(at, at);
      whole += centres_[at] * rest_at(unit, slot + 1) / rest_at(unit, slot);
    }
    return shown < whole ? shown / whole : 1;
  }

  [[nodiscard]] Eigen::ArrayXXd cells_of(Pair pair) const {
    const auto [a, b] = first_slots(pair);
    const Eigen::VectorXd down = centres_.segment(a, slots(pair.first)).transpose();
    const Eigen::RowVectorXd across = centres_.segment(b, slots(pair.second));
    const Eigen::MatrixXd both = seen_.block(a, b, down.size(), across.size()) + (down * across);
    Eigen::MatrixXd cells(down.size() + 1, across.size() + 1);
    cells << 1 - down.sum() - across.sum() + both.sum(), across - both.colwise().sum(),
        down - both.rowwise().sum(), both;
    return cells.array().max(0.1 / problem_.observations);
  }

  [[nodiscard]] double worth_of_weight(Pair units, double weight) const {
    const Pair pair = first_slots(units);
    weight *= scales_[pair.first];
    if (network_.roles[units.first] == Role::RealInput)
      return (curvature(pair) + problem_.l2) * weight * weight / 2;
    PairTable table = table_of(pair);
    // The fit's penalty leaves a little in a cell that the data leave empty.
    table.floor = std::max(table.floor, problem_.l2 * std::abs(weight));
    const double shown = std::min(1.0, (curvature(pair) + table.floor) / table.information());
    return shown * table.divergence_from(table.both_at(table.log_odds_ratio() - weight));
  }

  // The slots' means, from one row's results. `marginals` is needed only if some unit is categorical.
  void gather(const double* means, const double* marginals, double* found) const {
    for (UnitId unit = 0, state = 0; unit < draft_.unit_count(); state += network_.state_counts[unit++])
      found = std::copy_n(network_.is_categorical(unit) ? marginals + state + 1 : means + unit, slots(unit),
                          found);
  }

  [[nodiscard]] Rows means_of(const RowSet& set) const {
    Rows means(set.rows.size(), slots_);
    evaluator_.for_each_means(problem_.data, set, network_.values.data(), [&](const RowMeans& row) {
      Eigen::RowVectorXd values(slots_);
      gather(row.means.data(), row.marginals.data(), values.data());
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

  // Of the free slots given the inputs, by turning each on in turn. Many patterns are thinned out evenly.
  Eigen::MatrixXd model_covariance(const RowSet& patterns) {
    Network open = network_;
    std::ranges::replace(open.roles, Role::Hidden, Role::Output);
    const LaneEngine engine(open, draft_.order);
    const Workspace workspace(engine);
    const Index inputs = draft_.input_count;
    const Index free = slots_ - inputs_;
    using Doubles = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
    Doubles clamps = Doubles::Constant(free + 1, draft_.unit_count() - inputs, NAN);
    for (UnitId unit = draft_.input_count; unit < draft_.unit_count(); ++unit) {
      for (Index slot = 0; slot < slots(unit); ++slot)
        clamps(first_slot_[unit] + slot - inputs_, unit - inputs) = static_cast<double>(slot + 1);
    }
    Doubles cells(free + 1, inputs);
    Doubles unit_means(free + 1, draft_.unit_count());
    Doubles marginals(free + 1, open.state_starts().back());
    Doubles means(free + 1, slots_);
    bmc_call call = default_call(open, workspace);
    call.rows = free + 1;
    call.inputs = cells.data();
    call.outputs = clamps.data();
    call.means = unit_means.data();
    if (slots_ > draft_.unit_count()) call.marginals = marginals.data();

    const double affordable =
        std::max(16.0, kMostCovarianceWork / engine.row_cost(Clamping::Inputs) / static_cast<double>(free));
    Eigen::MatrixXd covariance = Eigen::MatrixXd::Zero(slots_, slots_);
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
      for (Index row = 0; row <= free; ++row) gather(&unit_means(row, 0), &marginals(row, 0), &means(row, 0));
      const Eigen::RowVectorXd plain = means.bottomRightCorner(1, free);
      covariance.bottomRightCorner(free, free) +=
          weight * plain.asDiagonal() * (means.topRightCorner(free, free).rowwise() - plain);
    }
    work_ += engine.work_done();
    return covariance;
  }

  // Here and below, a pair is of slots.
  [[nodiscard]] PairTable table_of(Pair pair) const {
    const auto [a, b] = pair;
    return {centres_[a], centres_[b], seen_(a, b) + (centres_[a] * centres_[b]), 0.1 / problem_.observations};
  }

  // The variance over rows of the pair's product, less what the biases of its free ends can explain.
  [[nodiscard]] double curvature(Pair pair) const {
    const auto [a, b] = pair;
    const double ridge = 0.1 / problem_.observations;
    const double with_b = third_(b, a) / std::sqrt(second_(b, b) + ridge);
    double left = fourth_(a, b) - (second_(a, b) * second_(a, b)) - (with_b * with_b);
    if (a >= inputs_) {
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
  std::vector<UnitId> first_slot_;
  Index slots_;
  Index inputs_;  // slots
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
      if (problem.varies(a) && problem.varies(b)) pairs.push_back(assessment.mutual_information({a, b}));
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
    for (double& mean : draft.means[b] = assessment.means(b))
      mean = draft.is_hidden(b) ? std::clamp(mean, 1e-6, 1 - 1e-6) : mean;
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
