#include "compiler/plan/contraction_tree.hpp"

#include <algorithm>
#include <deque>
#include <numeric>

#include "runtime/support/offsets.hpp"

namespace bmc::plan {
namespace {

// More weights are split among several factors, whose product need never be stored.
constexpr std::size_t kMostArms = 10;

constexpr std::ptrdiff_t kPartnersTried = 16;

std::vector<Index> united(const Tensor& a, const Tensor& b) {
  std::vector<Index> both;
  std::ranges::set_union(a.indices, b.indices, std::back_inserter(both));
  return both;
}

class TreeBuilder {
 public:
  TreeBuilder(const Adjacency& adjacency, const Plan& plan)
      : plan_(plan),
        tree_{std::vector<std::uint32_t>(plan.steps.size(), 2)},
        arms_(plan.steps.size()),
        buckets_(plan.steps.size()) {
    for (Index step = 0; step < plan.steps.size(); ++step) {
      tree_.sizes[step] = plan.steps[step].states;
      const auto neighbours = plan.neighbours(step);
      if (plan.steps[step].kind == Step::Kind::Table) {
        for (const Adjacency::Link& link : adjacency[plan.steps[step].unit]) {
          if (const Index other = plan.step_of[link.unit]; other != kNone && other > step)
            arms_[step].push_back(other);
        }
        continue;
      }
      for (auto first = neighbours.begin(); first != neighbours.end(); ++first)
        arms_[*first].insert(arms_[*first].end(), first + 1, neighbours.end());
    }
  }

  ContractionTree run() && {
    std::uint32_t root = kNone;
    for (Index step = 0; step < plan_.steps.size(); ++step) {
      if (plan_.steps[step].kind != Step::Kind::Table) continue;
      const std::uint32_t result = sum_out(step);
      if (plan_.parent(step) != kNone) {
        buckets_[plan_.parent(step)].push_back(result);
      } else {
        root = root == kNone ? result : product(root, result);
      }
    }
    put_in_postorder(root);
    return std::move(tree_);
  }

 private:
  [[nodiscard]] double entries(std::uint32_t tensor) const {
    return tree_.entries(tree_.tensors[tensor].indices);
  }

  std::uint32_t add(Tensor tensor) {
    tree_.tensors.push_back(std::move(tensor));
    return tree_.tensors.size() - 1;
  }

  // A sum of two terms takes a factor with no new index as its C, which saves a pass over the result.
  std::uint32_t product(std::uint32_t a, std::uint32_t b) {
    std::vector<Index> indices = united(tree_.tensors[a], tree_.tensors[b]);
    for (const auto& [sum, other] : {std::pair{b, a}, {a, b}}) {
      Tensor& taker = tree_.tensors[sum];
      if (taker.summed == kNone || taker.operands[2] != kNone || taker.indices != indices ||
          tree_.sizes[taker.summed] > 2)
        continue;
      taker.operands[2] = other;
      return sum;
    }
    return add({std::move(indices), {b, a, kNone}});
  }

  void add_potentials(Index step) {
    for (const Potential& potential : plan_.potentials_at(step)) {
      Tensor factor{.potential = static_cast<std::uint32_t>(&potential - plan_.potentials.data())};
      for (const UnitId unit : potential.units) factor.indices.push_back(plan_.step_of[unit]);
      std::ranges::sort(factor.indices);
      buckets_[step].push_back(add(std::move(factor)));
    }
  }

  void add_couplings(Index step) {
    std::vector<Index>& arms = arms_[step];
    std::ranges::sort(arms);
    arms.erase(std::ranges::unique(arms).begin(), arms.end());
    const std::size_t count =
        std::max<std::size_t>(buckets_[step].empty() ? 2 : 1, (arms.size() + kMostArms - 1) / kMostArms);
    for (std::size_t part = 0; part < count; ++part) {
      Tensor factor{.indices = {step}, .has_field = part == 0};
      for (std::size_t arm = part * arms.size() / count; arm < (part + 1) * arms.size() / count; ++arm)
        factor.indices.push_back(arms[arm]);
      buckets_[step].push_back(add(std::move(factor)));
    }
  }

  // Multiplies the smallest tensor by the one that it widens least, until two are left for the sum, or three
  // whose next product would have half as many entries as the sum has terms.
  std::uint32_t sum_out(Index step) {
    add_potentials(step);
    if (tree_.sizes[step] == 2) add_couplings(step);
    if (buckets_[step].size() == 1) buckets_[step].push_back(add({}));
    const auto by_size = [&](std::uint32_t tensor) { return entries(tensor); };
    std::ranges::stable_sort(buckets_[step], {}, by_size);
    std::deque left(buckets_[step].begin(), buckets_[step].end());
    while (left.size() > 2) {
      const std::uint32_t smallest = left.front();
      left.pop_front();
      const auto partner = std::ranges::min_element(
          left.begin(), left.begin() + std::min(kPartnersTried, std::ssize(left)), {},
          [&](std::uint32_t other) {
            return tree_.entries(united(tree_.tensors[smallest], tree_.tensors[other]));
          });
      if (left.size() == 2) {
        const Tensor two{united(tree_.tensors[smallest], tree_.tensors[*partner])};
        std::vector<Index> indices = united(two, tree_.tensors[left[partner == left.begin() ? 1 : 0]]);
        std::erase(indices, step);
        if (2 * tree_.entries(two.indices) >= tree_.sizes[step] * tree_.entries(indices))
          return add({std::move(indices), {left[1], smallest, left[0]}, step, true});
      }
      const std::uint32_t both = product(smallest, *partner);
      left.erase(partner);
      left.insert(std::ranges::lower_bound(left, entries(both), {}, by_size), both);
    }
    std::vector<Index> indices = united(tree_.tensors[left[0]], tree_.tensors[left[1]]);
    std::erase(indices, step);
    return add({std::move(indices), {left[1], left[0], kNone}, step});
  }

  // The operand with the most work goes first, so that few results wait while it is made.
  void put_in_postorder(std::uint32_t root) {
    std::vector<Tensor>& tensors = tree_.tensors;
    std::vector<std::uint32_t> parents_first{root};
    for (std::size_t next = 0; next < parents_first.size(); ++next) {
      for (const std::uint32_t operand : tensors[parents_first[next]].operands) {
        if (operand != kNone) parents_first.push_back(operand);
      }
    }
    std::vector<double> work(tensors.size());
    const auto work_of = [&](std::uint32_t tensor) { return tensor == kNone ? 0 : work[tensor]; };
    for (; !parents_first.empty(); parents_first.pop_back()) {
      const std::uint32_t tensor = parents_first.back();
      const auto& operands = tensors[tensor].operands;
      work[tensor] = entries(tensor) + work_of(operands[0]) + work_of(operands[1]) + work_of(operands[2]);
    }
    std::vector<std::uint32_t> place(tensors.size());
    std::uint32_t end = tensors.size();
    for (std::vector<std::uint32_t> stack{root}; !stack.empty();) {
      std::array operands = tensors[stack.back()].operands;
      place[stack.back()] = --end;
      stack.pop_back();
      std::ranges::stable_sort(operands, std::greater{}, work_of);
      std::ranges::copy_if(operands, std::back_inserter(stack),
                           [](std::uint32_t one) { return one != kNone; });
    }
    std::vector<Tensor> ordered(tensors.size());
    for (std::size_t old = 0; old < tensors.size(); ++old) {
      for (std::uint32_t& operand : tensors[old].operands)
        operand = operand == kNone ? kNone : place[operand];
      ordered[place[old]] = std::move(tensors[old]);
    }
    tensors = std::move(ordered);
  }

  const Plan& plan_;
  ContractionTree tree_;
  std::vector<std::vector<Index>> arms_;  // the later steps that an edge or a decimated unit joins to each
  std::vector<std::vector<std::uint32_t>> buckets_;  // the tensors that wait for each step
};

}  // namespace

double ContractionTree::entries(std::span<const Index> indices) const {
  return std::accumulate(indices.begin(), indices.end(), 1.0,
                         [&](double product, Index index) { return product * sizes[index]; });
}

ContractionTree contraction_tree(const Adjacency& adjacency, const Plan& plan) {
  return TreeBuilder(adjacency, plan).run();
}

std::vector<std::uint32_t> entries_in_potential(const Network& network, const Plan& plan,
                                                const Tensor& factor) {
  std::vector<std::uint32_t> entries{0};
  for (auto index = factor.indices.rbegin(); index != factor.indices.rend(); ++index) {
    const Step& step = plan.steps[*index];
    add_slower_index(entries, 1, step.states, [&](std::size_t /*table*/) {
      return plan.potentials[factor.potential].stride(network, step.unit);
    });
  }
  return entries;
}

}  // namespace bmc::plan
