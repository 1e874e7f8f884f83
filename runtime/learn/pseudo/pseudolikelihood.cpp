#include "runtime/learn/pseudo/pseudolikelihood.hpp"

#include <tbb/blocked_range.h>
#include <tbb/parallel_reduce.h>

#include <algorithm>
#include <numeric>

#include "runtime/learn/features.hpp"
#include "runtime/learn/pseudo/rough_fit.hpp"
#include "runtime/learn/pseudo/row_blocks.hpp"

namespace bmc::learn {

Pseudolikelihood::Pseudolikelihood(const Network& network, const Dataset& data,
                                   std::span<const double> weights, const Job& job,
                                   const std::vector<double>& guide, std::uint64_t seed)
    : Loss(network, data, weights, job),

      seed_(seed),
      conditionals_(conditionals_of(network)),
      blocks_(std::make_shared<const RowBlocks>(row_blocks(*this, conditionals_, guide.data(), seed))) {}

std::shared_ptr<const Loss> Pseudolikelihood::reweighted(std::span<const double> weights) const {
  const UnknownLoss rows(network(), data(), weights, job());
  return std::make_shared<const Pseudolikelihood>(pseudolikelihood_of(rows, {.seed = seed_}));
}

Pseudolikelihood Pseudolikelihood::without(const std::vector<bool>& dropped) const {
  Pseudolikelihood copy = *this;
  for (std::vector<Conditionals::Link>& links : copy.conditionals_.links)
    std::erase_if(links,
                  [&](const auto& link) { return !link.weight.fixed() && dropped[link.weight.parameter]; });
  return copy;
}

std::vector<double> Pseudolikelihood::link_weights(const double* params) const {
  std::vector<double> weights;
  weights.reserve(conditionals_.link_count());
  for (const std::vector<Conditionals::Link>& links : conditionals_.links) {
    for (const Conditionals::Link& link : links) weights.push_back(link.weight.value(params));
  }
  return weights;
}

std::vector<double> Pseudolikelihood::evaluate(const std::vector<double>& weights, bool with_slopes) const {
  constexpr std::size_t kLinksWorthTask = 20'000;
  const std::size_t sites = conditionals_.sites.size();
  const std::size_t size = sites + (with_slopes ? weights.size() : 0);
  const std::size_t grain = std::max<std::size_t>(8, kLinksWorthTask / (weights.size() + (20 * sites) + 1));
  std::vector<double> sums = tbb::parallel_deterministic_reduce(
      tbb::blocked_range<std::size_t>(0, blocks_->size(), grain), std::vector<double>{},
      [&](const tbb::blocked_range<std::size_t>& range, std::vector<double> own) {
        own.resize(size);
        if (!job().is_cancelled()) {
          add_conditional_losses(conditionals_, *blocks_, range.begin(), range.end(), weights.data(),
                                 own.data(), with_slopes ? own.data() + sites : nullptr);
        }
        return own;
      },
      [](std::vector<double> left, const std::vector<double>& right) {
        std::ranges::transform(left, right, left.begin(), std::plus{});
        return left;
      });
  job().throw_if_cancelled();
  sums.resize(size);
  data().holders->add_up(sums);
  return sums;
}

Sum Pseudolikelihood::loss(const double* params, bool with_gradient) const {
  const std::vector<double> sums = evaluate(link_weights(params), with_gradient);
  auto slope = sums.begin() + std::ssize(conditionals_.sites);
  Sum sum{std::reduce(sums.begin(), slope)};
  if (!with_gradient) return sum;
  sum.gradient.resize(network().values.size());
  for (const std::vector<Conditionals::Link>& links : conditionals_.links) {
    for (const auto& [source, weight] : links) {
      if (!weight.fixed()) sum.gradient[weight.parameter] += weight.coefficient * *slope;
      ++slope;
    }
  }
  return sum;
}

std::vector<double> Pseudolikelihood::multiplicities(const std::vector<Column>& columns) const {
  std::vector<double> counts(network().values.size(), 1);
  const auto is_site = [&](Literal literal) { return !network().is_given(literal.unit); };
  for_joint_features(network(), [&](const Feature& feature) {
    if (feature.weight.fixed()) return;
    double known = 1;
    for (const Literal literal : feature.literals) known *= std::max(0.01, columns[literal.unit].known);
    // The variance of an estimate from the known cells, and that of the draws.
    counts[feature.weight.parameter] =
        static_cast<double>(std::ranges::count_if(feature.literals, is_site)) * ((1 / known) + 1 - known);
  });
  return counts;
}

// The sites' losses are independent, so in one pass each site can go without a different group.
std::vector<double> Pseudolikelihood::worths(std::span<const double> params,
                                             std::span<const std::uint32_t> groups,
                                             const std::vector<Column>& columns) const {
  const auto group_of = [&](const Conditionals::Link& link) {
    return link.weight.fixed() ? kNone : groups[link.weight.parameter];
  };
  const auto links_of = [&](const Conditionals::Site& site) {
    return std::span(conditionals_.links).subspan(site.first_slot, site.slots);
  };
  std::vector<std::vector<std::uint32_t>> groups_at;
  std::size_t passes = 0;
  for (const Conditionals::Site& site : conditionals_.sites) {
    std::vector<std::uint32_t>& own = groups_at.emplace_back();
    for (const auto& links : links_of(site)) std::ranges::transform(links, std::back_inserter(own), group_of);
    std::erase(own, kNone);
    std::ranges::sort(own);
    own.erase(std::ranges::unique(own).begin(), own.end());
    passes = std::max(passes, own.size());
  }
  std::vector<double> means(conditionals_.sources.size(), 1);
  for (std::size_t source = 0; source < means.size(); ++source) {
    for (const Literal literal : conditionals_.sources[source])
      means[source] *= literal.bare() ? columns[literal.unit].mean : share_of(literal, network(), columns);
  }

  const std::vector<double> whole = link_weights(params.data());
  const std::vector<double> before = evaluate(whole, false);
  std::vector<double> worths(network().edges.size() + network().terms.size());
  for (std::size_t pass = 0; pass < passes; ++pass) {
    std::vector<double> weights = whole;
    double* next = weights.data();
    for (std::size_t site = 0; site < groups_at.size(); ++site) {
      for (const auto& links : links_of(conditionals_.sites[site])) {
        for (std::size_t link = 1; link < links.size() && pass < groups_at[site].size(); ++link) {
          if (group_of(links[link]) == groups_at[site][pass])
            next[0] += std::exchange(next[link], 0) * means[links[link].source];
        }
        next += links.size();
      }
    }
    const std::vector<double> after = evaluate(weights, false);
    for (std::size_t site = 0; site < groups_at.size(); ++site) {
      if (pass < groups_at[site].size()) worths[groups_at[site][pass]] += after[site] - before[site];
    }
  }
  return worths;
}

}  // namespace bmc::learn
