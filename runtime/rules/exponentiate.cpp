// The ratio domain: the exp of each step cancels the log of the step before, so sums become products.
#include <utility>

#include "runtime/rules/rules.hpp"

namespace bmc::formula {
namespace {

struct Fraction {
  NodeId above;
  NodeId below;
};

class Exponentiator {
 public:
  Exponentiator(unsigned neighbours, bool field_by_symmetry)
      : logs_(decimation_rule(Coding::Binary, neighbours)) {
    // A +-1 unit with no field is as likely on with all neighbours off as it is off with all on. Its stored
    // odds say the same up to rounding, but the star-triangle rule would amplify that rounding.
    const auto product = [&] { return f_.multiply(f_.multiply(f_.input(1), f_.input(2)), f_.input(3)); };
    odds_ = field_by_symmetry ? f_.apply(Operation::Reciprocal, f_.apply(Operation::SquareRoot, product()))
                              : f_.input(0);
    for (const NodeId mean : logs_.conditional_means) {
      masses_.push_back(f_.apply(Operation::Mass, exponential(logs_.formula[mean].left).above));
    }
  }

  Rule run() && {
    Rule rule;
    for (const NodeId gain : logs_.gains) {
      const Fraction factor = exponential(gain);
      rule.gains.push_back(f_.multiply(factor.above, reciprocal(factor.below)));
    }
    for (const NodeId mass : masses_) {
      rule.conditional_means.push_back(f_.apply(Operation::MeanFromOdds, f_[mass].left, reciprocal(mass)));
    }
    rule.formula = std::move(f_);
    return rule;
  }

 private:
  Fraction exponential(NodeId id) {
    const Node node = logs_.formula[id];
    const NodeId one = f_.constant(1);
    if (node.operation == Operation::Input) return {node.left == 0 ? odds_ : f_.input(node.left), one};
    const Fraction left = exponential(node.left);
    if (node.operation == Operation::LogSum) return {f_.apply(Operation::Mass, left.above), one};
    Fraction right = exponential(node.right);
    if (node.operation == Operation::Subtract) std::swap(right.above, right.below);
    return {f_.multiply(left.above, right.above), f_.multiply(left.below, right.below)};
  }

  // Division is slow, so the masses of opposite states share one. Products of more could overflow.
  NodeId reciprocal(NodeId id) {
    if (f_.is(id, 1)) return id;
    for (std::size_t state = 0; state < masses_.size() && masses_.size() > 1; ++state) {
      const NodeId opposite = masses_[masses_.size() - 1 - state];
      if (masses_[state] == id)
        return f_.multiply(opposite, f_.apply(Operation::Reciprocal, f_.multiply(id, opposite)));
    }
    return f_.apply(Operation::Reciprocal, id);
  }

  Rule logs_;
  Formula f_;
  NodeId odds_ = 0;
  std::vector<NodeId> masses_;
};

}  // namespace

Rule ratio_rule(unsigned neighbours) {
  return Exponentiator(neighbours, false).run();
}

Rule ratio_star_rule() {
  Rule rule = Exponentiator(3, true).run();
  rule.gains.pop_back();  // by symmetry the product of all three gains nothing
  const std::vector<NodeId> all = std::move(rule.conditional_means);
  rule.conditional_means = {all[1], all[3], all[5], all[7]};
  return rule;
}

}  // namespace bmc::formula
