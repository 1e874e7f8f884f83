// What the search computes of a draft, against enumeration and finite differences.
#include <cmath>
#include <numeric>

#include "compiler/search/axes.hpp"
#include "compiler/search/moments.hpp"
#include "compiler/search/prior.hpp"
#include "compiler/search/skeleton.hpp"
#include "runtime/graph/elimination_tree.hpp"
#include "support/catch.hpp"
#include "support/enumerate.hpp"
#include "support/networks.hpp"

namespace bmc::test {
namespace {

using search::Draft;

constexpr search::Bound kNoBound{64, 1e9, 1e9};
constexpr double kSinglePrecision = 2e-5;

// The seed decides whether there are no inputs, discrete ones or also a real one.
Network random_columns(Random& random, std::uint64_t seed) {
  Network columns{.coding = Coding::Binary};
  if (seed % 3 > 0) columns.declare("u", {}, Role::Input, 2 + random.below(2));
  if (seed % 3 > 1) columns.declare("x", {}, Role::RealInput);
  for (std::size_t column = 0, count = 3 + random.below(5); column < count; ++column)
    columns.declare(fmt::format("s{}", column), {}, Role::Output, column < 2 ? 4 + random.below(2) : 2);
  return columns;
}

Network two_columns() {
  Network columns{.coding = Coding::Binary};
  columns.declare("a", {}, Role::Output, 3);
  columns.declare("b", {}, Role::Output);
  return columns;
}

Draft with_hub(const Network& columns) {
  Draft draft(columns);
  const UnitId hidden = draft.add_hidden();
  draft.add_to_edge({0, hidden}, {1.5, -1});
  draft.add_to_edge({1, hidden}, {-0.7});
  return draft;
}

Dataset random_rows(Random& random, const Network& columns, double missing) {
  DatasetBuilder builder(columns);
  for (int row = 0; row < 12; ++row) builder.add_row(random_clamps(random, columns, 1 - missing));
  return std::move(builder).finish();
}

// Its hidden units may be hubs or narrow, joined or alone, and the last may be a latent class.
Draft random_draft(Random& random, const Network& columns) {
  Draft draft(columns);
  for (std::size_t count = random.below(4); count > 0; --count) draft.add_hidden();
  for (std::size_t count = random.below(3); count > 0 && draft.hidden_count() > 0; --count)
    draft.copy_state(draft.unit_count() - 1, 0);
  for (UnitId b = draft.input_count; b < draft.unit_count(); ++b) {
    const double density = draft.is_hidden(b) && random.chance(0.6) ? 1 : 0.4;
    for (UnitId a = 0; a < b; ++a) {
      if (random.chance(!draft.is_hidden(a) ? density : (draft.is_latent_class(b) ? 0 : 0.4)))
        draft.add_edge({a, b});
    }
  }
  std::vector<double> params(draft.layout().size);
  for (double& value : params) value = random.uniform(-1, 1);
  draft.take_values(params);
  draft.order = search::Skeleton::of(draft, kNoBound).value().order();
  return draft;
}

struct Sample {
  explicit Sample(std::uint64_t seed)
      : random(seed),
        columns(random_columns(random, seed)),
        data(random_rows(random, columns, seed % 2 == 0 ? 0 : 0.1)),
        rows(columns, data, data.weights),
        draft(random_draft(random, columns)) {}

  // Visits each row's enumeration, with its share of the weight.
  void for_rows(const Network& network, bool with_outputs, const auto& visit) const {
    const double total = std::reduce(data.weights.begin(), data.weights.end());
    if (!with_outputs && draft.input_count == 0) return visit(enumerate(network), 1.0);
    for (std::size_t row = 0; row < data.size(); ++row)
      visit(enumerate(network, clamps_of_row(network, data, row, with_outputs)), data.weights[row] / total);
  }

  Random random;
  Network columns;
  Dataset data;
  search::Rows rows;
  Draft draft;
};

Eigen::VectorXd moments_of(const Network& network, const std::vector<double>& state) {
  std::vector<double> moments{1};
  for (UnitId unit = 0; unit < network.unit_count(); ++unit) {
    if (!network.is_categorical(unit)) moments.push_back(state[unit]);
    for (int own = 1; network.is_categorical(unit) && own < network.state_counts[unit]; ++own)
      moments.push_back(state[unit] == own ? 1 : 0);
  }
  return Eigen::VectorXd::Map(moments.data(), std::ssize(moments));
}

}  // namespace

TEST_CASE("both phases of a draft's loss agree with enumeration") {
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    const Sample sample(seed);
    const search::DraftLoss loss(sample.draft, sample.rows, one_process());
    const double* params = loss.network.values.data();
    for (const bool is_clamped : {false, true}) {
      CAPTURE(seed, is_clamped);
      Sum exact;
      sample.for_rows(loss.network, is_clamped, [&](const Enumeration& row, double share) {
        exact.add({row.log_z, row.gradient}, share);
      });
      const Sum found = is_clamped ? loss.clamped(params, true) : loss.free(params, true);
      const double tolerance = is_clamped ? kSinglePrecision : 1e-10;
      REQUIRE_THAT(found.total, WithinAbs(exact.total, tolerance));
      REQUIRE_THAT(found.gradient, near(exact.gradient, tolerance));
    }
  }
}

TEST_CASE("the products by which a draft's gaps are judged agree with enumeration") {
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    const Sample sample(seed);
    search::DraftLoss loss(sample.draft, sample.rows, one_process());
    const Eigen::Index count = loss.first_moment.back();
    for (const bool is_clamped : {false, true}) {
      CAPTURE(seed, is_clamped);
      search::Products exact = search::Products::Zero(count, count);
      sample.for_rows(loss.network, is_clamped, [&](const Enumeration& row, double share) {
        Eigen::MatrixXd states(count, row.states.size());
        for (Eigen::Index at = 0; at < states.cols(); ++at)
          states.col(at) = moments_of(loss.network, row.states[at]);
        const Eigen::MatrixXd weighted =
            states * Eigen::VectorXd::Map(row.chances.data(), states.cols()).asDiagonal();
        const Eigen::VectorXd means = weighted.rowwise().sum();
        // What a row leaves unknown is taken as independent in it.
        exact += share * (is_clamped ? (means * means.transpose()).eval() : weighted * states.transpose());
      });
      const search::Products found = is_clamped ? seen_products(loss) : expected_products(loss, true);
      for (UnitId unit = sample.draft.input_count; unit < sample.draft.unit_count(); ++unit) {
        const search::Products errors =
            (found - exact)
                .block(loss.first_moment[unit], 0, sample.draft.slots(unit), loss.first_moment[unit]);
        REQUIRE(errors.cwiseAbs().maxCoeff() < 1e-6);
      }
    }
  }
}

TEST_CASE("the prior's gradient agrees with finite differences, also along a fit's axes") {
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    CAPTURE(seed);
    Sample sample(seed);
    const search::Problem problem(sample.columns, sample.data, &sample.data, seed);
    const search::DraftLoss loss(sample.draft, sample.rows, one_process());
    const std::vector<double>& start = loss.network.values;
    const search::Axes axes(problem, sample.draft, loss.layout, loss.clamped(start.data(), true).gradient);
    std::vector<double> gradient(start.size());
    penalty_of(problem, sample.draft, loss.layout, start.data(), gradient.data());

    std::vector<double> step(axes.size());
    for (double& length : step) length = sample.random.uniform(-1, 1);
    const std::vector<double> change = axes.change_for(step);
    const auto penalty_at = [&](double length) {
      std::vector<double> params = start;
      for (std::size_t at = 0; at < params.size(); ++at) params[at] += length * change[at];
      return penalty_of(problem, sample.draft, loss.layout, params.data(), std::vector(params).data());
    };
    const std::vector<double> slope = axes.slope_of(gradient);
    REQUIRE_THAT(std::transform_reduce(slope.begin(), slope.end(), step.begin(), 0.0),
                 WithinAbs((penalty_at(1e-6) - penalty_at(-1e-6)) / 2e-6, 1e-6));
  }
}

TEST_CASE("copying a hidden state changes no row's likelihood") {
  const Network columns = two_columns();
  for (const std::size_t state : {0, 1}) {
    Draft draft = with_hub(columns);
    const UnitId hidden = columns.unit_count();
    const Enumeration before = enumerate(draft.network());
    draft.copy_state(hidden, state);
    const Enumeration after = enumerate(draft.network());
    for (const UnitId unit : {0, 1}) CHECK_THAT(after.means[unit], WithinAbs(before.means[unit], 1e-12));
    CHECK_THAT(after.marginals.back(), WithinAbs(before.marginals[5 + state] / 2, 1e-12));
  }
}

TEST_CASE("merging the rare states of a class, when they are alike, changes no row's likelihood") {
  const Network columns = two_columns();
  for (const std::size_t rare : {0, 1}) {
    Draft draft = with_hub(columns);
    const UnitId hidden = columns.unit_count();
    for (int copies = 0; copies < 2; ++copies) draft.copy_state(hidden, rare);
    const Enumeration before = enumerate(draft.network());
    draft.means[hidden].assign(before.marginals.end() - 3, before.marginals.end());
    draft.merge_rare_states(0.3);
    CHECK(draft.states(hidden) == 2);
    const Enumeration after = enumerate(draft.network());
    for (std::size_t state = 0; state < 5; ++state)
      CHECK_THAT(after.marginals[state], WithinAbs(before.marginals[state], 1e-12));
  }
}

TEST_CASE("a skeleton that grows edge by edge keeps to its bound, and knows its cost") {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    Network columns;
    for (int column = 0; column < 14; ++column)
      columns.declare(fmt::format("s{}", column), {}, Role::Output, 2 + random.below(3));
    Draft draft(columns);
    const search::Bound bound{4, 64, random.uniform(200, 1500)};
    search::Skeleton skeleton(draft, bound);
    std::size_t refused = 0;
    for (UnitId b = 0; b < draft.unit_count(); ++b) {
      for (UnitId a = 0; a < b; ++a) {
        if (random.chance(0.4)) continue;
        skeleton.try_add({a, b}, seed % 2 == 0) ? draft.add_edge({a, b}) : void(++refused);
      }
    }
    const std::vector<UnitId>& order = skeleton.order();
    const EliminationTree tree(OrderedGraph(draft.graph(), draft.unit_count(), order));
    std::size_t cost = 0;
    for (std::size_t step = 0; step < order.size(); ++step) {
      std::size_t states = 1;
      for (const std::uint32_t other : tree.neighbours(step)) states *= draft.states(order[other]);
      REQUIRE(states <= 64);
      cost += states * draft.states(order[step]);
    }
    REQUIRE(refused > 0);
    REQUIRE(tree.width() <= bound.width);
    REQUIRE(skeleton.cost() == static_cast<double>(cost));
    REQUIRE(skeleton.cost() <= bound.cost);
  }
}

}  // namespace bmc::test
