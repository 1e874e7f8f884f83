#include "compiler/search/moments.hpp"

#include <cmath>

namespace bmc::search {
namespace {

using Eigen::Index;

constexpr std::size_t kRowsAtOnce = 512;
constexpr std::size_t kMostParts = 8;        // since each has a matrix
constexpr double kMostCovarianceWork = 3e8;  // over the patterns of inputs
constexpr double kNegligibleChance = 1e-7;
constexpr double kTurnsOn = 50;  // added to a bias

// Of every moment, in each row.
Products means_of(DraftLoss& loss, const RowSet& set) {
  const Network& network = loss.network;
  Products means(set.rows.size(), loss.first_moment.back());
  loss.evaluator().for_each_means(loss.rows.data, set, network.values.data(), [&](const RowMeans& row) {
    double* next = &means(static_cast<Index>(row.index), 0);
    *next++ = 1;
    for (UnitId unit = 0, state = 0; unit < network.unit_count(); state += network.state_counts[unit++]) {
      if (!network.is_categorical(unit)) *next++ = row.means[unit];
      for (std::size_t own = 1; network.is_categorical(unit) && own < network.state_counts[unit]; ++own)
        *next++ = row.marginals[state + own] > kNegligibleChance ? row.marginals[state + own] : 0;
    }
  });
  return means;
}

// Adds the products of the rows' means to the last rows of a matrix.
void add_products_of_means(DraftLoss& loss, const RowSet& set, Eigen::Ref<Products> products) {
  if (products.rows() == 0 || set.rows.empty()) return;
  loss.evaluator();  // before the threads need it
  const std::size_t blocks = (set.rows.size() + kRowsAtOnce - 1) / kRowsAtOnce;
  const std::size_t parts = std::min(blocks, kMostParts);
  for (const std::vector<double>& part : spread(loss.ranks, parts, [&](std::size_t index) {
         std::vector<double> own(products.size());
         for (std::size_t block = index; block < blocks; block += parts) {
           const RowSet some = part_of(set, block, blocks);
           add_products(means_of(loss, some), some.weights,
                        Products::Map(own.data(), products.rows(), products.cols()));
         }
         return own;
       }))
    products += Products::Map(part.data(), products.rows(), products.cols());
}

// Of the complete rows, for the hidden units' rows of the matrix.
void add_products_of_clusters(const DraftLoss& loss, Eigen::Ref<Products> products) {
  const learn::SparseRows& rows = loss.rows.sparse;
  Products means(rows.size(), products.rows());
  for (const SmallCluster& cluster : loss.small_clusters())
    cluster.write_means(loss.network.values.data(), loss.first_moment, means);
  const Products weighted = Eigen::VectorXd::Map(rows.weights.data(), means.rows()).asDiagonal() * means;
  Products by_visible = Products::Zero(loss.rows.products.rows(), means.cols());
  for (Index row = 0; row < means.rows(); ++row) {
    for (const std::uint16_t one : rows[row]) by_visible.row(one) += weighted.row(row);
  }
  products.leftCols(by_visible.rows()) += by_visible.transpose();
  products.rightCols(means.cols()).triangularView<Eigen::Lower>() += weighted.transpose() * means;
}

// Evenly, by weight.
RowSet thinned(const RowSet& set, double count) {
  if (static_cast<double>(set.rows.size()) <= count) return set;
  RowSet some{.clamp_outputs = set.clamp_outputs};
  double position = 0.5;
  for (std::size_t index = 0; index < set.rows.size(); ++index) {
    position += set.weights[index] * count;
    if (position < 1) continue;
    some.rows.push_back(set.rows[index]);
    some.weights.push_back(std::floor(position) / count);
    position -= std::floor(position);
  }
  return some;
}

// For each moment, the parameter of its bias; kNone if it has none.
std::vector<std::size_t> biases_of_moments(const DraftLoss& loss) {
  std::vector<std::size_t> biases{kNone};
  for (UnitId unit = 0; unit < loss.draft.unit_count(); ++unit) {
    const std::size_t start = loss.layout.biases[unit];
    for (std::size_t slot = 0; slot < loss.draft.slots(unit); ++slot)
      biases.push_back(start == kNone ? kNone : start + slot);
  }
  return biases;
}

// Turns each free slot on in turn. `covariances` gives its covariance with every parameter's term.
void add_covariances(const DraftLoss& loss, Products& products,
                     const std::function<Sum(Index moment, const double* params)>& covariances) {
  const std::vector<std::size_t> biases = biases_of_moments(loss);
  std::vector<Index> turned;
  for (UnitId unit = 0; unit < loss.draft.unit_count(); ++unit) {
    if (loss.layout.biases[unit] == kNone || loss.draft.is_latent_class(unit)) continue;
    for (Index moment = loss.first_moment[unit]; moment < loss.first_moment[unit + 1]; ++moment)
      turned.push_back(moment);
  }
  const std::vector<std::vector<double>> found = spread(loss.ranks, turned.size(), [&](std::size_t index) {
    std::vector<double> params = loss.network.values;
    params[biases[turned[index]]] += kTurnsOn;
    const Sum sum = covariances(turned[index], params.data());
    std::vector<double> by_moment;
    for (const std::size_t bias : biases) by_moment.push_back(bias == kNone ? 0 : sum.gradient[bias]);
    return by_moment;
  });
  for (std::size_t index = 0; index < turned.size(); ++index) {
    const Index a = turned[index];
    for (Index b = 1; b < products.rows(); ++b) {
      if (b < a || !std::ranges::binary_search(turned, b))
        products(std::max(a, b), std::min(a, b)) += found[index][b];
    }
  }
}

Products expected_without_inputs(const DraftLoss& loss, bool with_covariances) {
  const std::vector<std::size_t> biases = biases_of_moments(loss);
  const Sum plain = loss.free(loss.network.values.data(), true);
  Eigen::VectorXd means = Eigen::VectorXd::Ones(std::ssize(biases));
  for (Index moment = 1; moment < means.size(); ++moment)
    means[moment] = biases[moment] == kNone ? 0 : plain.gradient[biases[moment]];
  Products products = means * means.transpose();
  if (!with_covariances) return products;
  add_covariances(loss, products, [&](Index moment, const double* params) {
    Sum sum;
    sum.add(loss.slices().sum(params, true, one_process()), means[moment]);
    sum.add(plain, -means[moment]);
    return sum;
  });
  return products;
}

}  // namespace

Products seen_products(DraftLoss& loss) {
  const Index moments = loss.first_moment.back();
  const Index visible = loss.rows.products.rows();
  Products products = Products::Zero(moments, moments);
  products.topLeftCorner(visible, visible) = loss.rows.products;
  if (moments > visible && loss.has_only_small_clusters() && loss.rows.sparse.size() > 0) {
    add_products_of_clusters(loss, products.bottomRows(moments - visible));
  } else {
    add_products_of_means(loss, loss.rows.complete, products.bottomRows(moments - visible));
  }
  add_products_of_means(loss, loss.rows.incomplete, products);
  return products;
}

Products expected_products(DraftLoss& loss, bool with_covariances) {
  if (loss.draft.input_count == 0) return expected_without_inputs(loss, with_covariances);
  const Index moments = loss.first_moment.back();
  const Index free = moments - loss.first_moment[loss.draft.input_count];
  Products products = Products::Zero(moments, moments);
  add_products_of_means(loss, loss.rows.patterns, products.bottomRows(free));
  if (!with_covariances) return products;

  const RowEvaluator& evaluator = loss.evaluator();
  const double affordable =
      kMostCovarianceWork / evaluator.engine().row_cost(Clamping::Inputs) / static_cast<double>(2 * free);
  const RowSet some = thinned(loss.rows.patterns, std::floor(std::max(16.0, affordable)));
  const std::vector<double> flat = spread(loss.ranks, 1, [&](std::size_t /*index*/) {
    const Products own = means_of(loss, some);
    return std::vector(own.data(), own.data() + own.size());
  })[0];
  const auto means = Products::Map(flat.data(), std::ssize(some.rows), moments);
  const std::vector<std::size_t> biases = biases_of_moments(loss);
  add_covariances(loss, products, [&](Index moment, const double* params) {
    RowSet on = some;
    auto weights = Eigen::VectorXd::Map(on.weights.data(), means.rows());
    weights.array() *= means.col(moment).array();
    Sum sum = evaluator.sum(loss.rows.data, on, params, true);
    const Eigen::RowVectorXd independent = weights.transpose() * means;
    for (Index other = 0; other < moments; ++other) {
      if (biases[other] != kNone) sum.gradient[biases[other]] -= independent[other];
    }
    return sum;
  });
  return products;
}

}  // namespace bmc::search
