// What each pair of units is worth, from their joint distribution in the rows and under the draft.
#include <algorithm>
#include <cmath>

#include "compiler/search/moments.hpp"
#include "compiler/search/pair_tables.hpp"
#include "compiler/search/workbench.hpp"

namespace bmc::search {
namespace {

using Eigen::Index;

constexpr double kLeastShare = 0.02;

class Assessment {
 public:
  Assessment(const Problem& problem, DraftLoss& loss, bool with_gaps)
      : problem_(problem),
        draft_(loss.draft),
        first_(loss.first_moment),
        seen_(seen_products(loss)),
        expected_(expected_products(loss, with_gaps)),
        seen_means_(seen_.col(0)),
        expected_means_(expected_.col(0)),
        floor_(0.1 / problem.observations) {
    expected_means_.head(first_[draft_.input_count]) = seen_means_.head(first_[draft_.input_count]);
    for (UnitId unit = 0; unit < draft_.unit_count(); ++unit) {
      shares_.push_back(draft_.is_free(unit) ? telling_share(unit) : 1);
      misfits_.push_back(draft_.is_free(unit)
                             ? divergence(chances_of(seen_means_, unit), chances_of(expected_means_, unit))
                             : 0);
    }
  }

  [[nodiscard]] double worth_of_edge(Pair pair, const Numbers& weights) const {
    const auto [a, b] = pair;
    // That an input or a hidden unit explains an output is no reason to part them.
    const double first_share = draft_.is_hidden(a) || !draft_.is_hidden(b) ? shares_[a] : 1;
    const double share = first_share * (draft_.is_free(a) || draft_.is_hidden(b) ? shares_[b] : 1);
    if (draft_.is_real(a)) {
      const Eigen::ArrayXd chances = chances_of(seen_means_, b).tail(std::ssize(weights));
      const Eigen::ArrayXd own =
          problem_.columns[a].deviation * Eigen::ArrayXd::Map(weights.data(), chances.size());
      return share * ((chances * own.square()).sum() - std::pow((chances * own).sum(), 2)) / 2;
    }
    // The fit's penalty leaves a little in a cell that the data leave empty.
    const double floor = std::max(floor_, weights.size() == 1 ? problem_.l2 * std::abs(weights[0]) : 0);
    return share * divergence_without(table_of(seen_, seen_means_, pair, floor), weights);
  }

  // What the edge gains while the rest stays fixed, beyond what biases could.
  [[nodiscard]] double worth_of_gap(Pair pair) const {
    const auto [a, b] = pair;
    const double share = std::max(kLeastShare, shares_[a] * shares_[b]);
    if (draft_.is_real(a)) {
      const auto own = Eigen::seqN(first_[b], draft_.slots(b));
      const Eigen::ArrayXd slopes = (seen_(own, first_[a]) - expected_(own, first_[a]) -
                                     (seen_means_[first_[a]] * (seen_means_(own) - expected_means_(own)))) /
                                    problem_.columns[a].deviation;
      const Eigen::ArrayXd chances = chances_of(seen_means_, b);
      const double squares =
          (slopes.square() / chances.tail(slopes.size())).sum() + (std::pow(slopes.sum(), 2) / chances[0]);
      return squares / 2 / share;
    }
    const double both = divergence(table_of(seen_, seen_means_, pair, floor_),
                                   table_of(expected_, expected_means_, pair, floor_));
    return (both - misfits_[a] - misfits_[b]) / share;
  }

 private:
  [[nodiscard]] std::span<const double> slots_of(const Eigen::VectorXd& means, UnitId unit) const {
    return {&means[first_[unit]], draft_.slots(unit)};
  }

  [[nodiscard]] Eigen::ArrayXd chances_of(const Eigen::VectorXd& means, UnitId unit) const {
    return cells_of(slots_of(means, unit), {}, nullptr, floor_);
  }

  [[nodiscard]] Cells table_of(const Products& products, const Eigen::VectorXd& means, Pair pair,
                               double floor) const {
    const auto [a, b] = pair;
    const Eigen::MatrixXd both = products.block(first_[b], first_[a], draft_.slots(b), draft_.slots(a));
    return cells_of(slots_of(means, a), slots_of(means, b), both.data(), floor);
  }

  // How much of a free unit's variance tells of its weights: what the rows show of it, less, for an output,
  // what the inputs explain.
  [[nodiscard]] double telling_share(UnitId unit) const {
    double shown = 0;
    double whole = 0;
    for (Index at = first_[unit]; at < first_[unit + 1]; ++at) {
      const double mean = seen_means_[at];
      shown += seen_(at, at) - (mean * mean);
      if (!draft_.is_hidden(unit)) shown -= expected_(at, at) - std::pow(expected_means_[at], 2);
      whole += mean * (1 - mean);
    }
    return shown < whole ? std::max(0.0, shown) / std::max(whole, floor_) : 1;
  }

  const Problem& problem_;
  const Draft& draft_;
  const std::vector<UnitId>& first_;
  Products seen_;
  Products expected_;
  Eigen::VectorXd seen_means_;
  Eigen::VectorXd expected_means_;
  double floor_;  // of a cell
  std::vector<double> shares_;
  std::vector<double> misfits_;  // of each unit's own distribution
};

void sort_by_worth(std::vector<Prospect>& list) {
  std::ranges::sort(list, {},
                    [](const Prospect& prospect) { return std::pair(-prospect.worth, prospect.pair); });
}

}  // namespace

Prospects Workbench::assess(const Draft& draft, bool with_gaps) {
  DraftLoss loss(draft, fitted, *ranks);
  const Assessment assessment(problem, loss, with_gaps);
  Prospects prospects;
  for (UnitId b = draft.input_count; b < draft.unit_count(); ++b) {
    for (UnitId a = 0; a < b && problem.varies(b); ++a) {
      if (!problem.varies(a)) continue;
      const double price = problem.price_of_extra(draft, {a, b});
      if (const auto edge = draft.edges.find({a, b}); edge != draft.edges.end()) {
        prospects.present.push_back({{a, b}, assessment.worth_of_edge({a, b}, edge->second) - price});
      } else if (with_gaps && (!draft.is_hidden(a) || draft.weights({a, b}) == 1)) {
        const double worth = assessment.worth_of_gap({a, b}) - price;
        if (worth > 1 / problem.observations) prospects.absent.push_back({{a, b}, worth});
      }
    }
  }
  sort_by_worth(prospects.present);
  sort_by_worth(prospects.absent);
  const auto moments = static_cast<double>(loss.first_moment.back());
  const auto hidden = moments - static_cast<double>(fitted.products.rows());
  const auto dense_rows = static_cast<double>(fitted.incomplete.rows.size() + fitted.patterns.rows.size());
  work += loss.work_done() + (kWorkOfSetUp * static_cast<double>(loss.layout.size)) +
          (moments * ((kWorkOfPair * (with_gaps ? moments / 2 : 10)) + (dense_rows * moments / 2) +
                      (hidden * static_cast<double>(fitted.complete.rows.size()) / 2)));
  return prospects;
}

}  // namespace bmc::search
