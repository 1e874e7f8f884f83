// The sum over units of -ln p(unit | all the others), which needs no partition sum: Besag, "Statistical
// Analysis of Non-Lattice Data".
#pragma once

#include "runtime/learn/columns.hpp"
#include "runtime/learn/pseudo/conditionals.hpp"

namespace bmc::learn {

class Pseudolikelihood final : public Loss {
 public:
  // For a network with no hidden unit. Missing cells are drawn once, from the network at `guide`.
  Pseudolikelihood(const Network& network, const Dataset& data, std::span<const double> weights,
                   const Job& job, const std::vector<double>& guide, std::uint64_t seed);

  [[nodiscard]] Sum loss(const double* params, bool with_gradient) const override;
  [[nodiscard]] std::shared_ptr<const Loss> reweighted(std::span<const double> weights) const override;

  // A quicker copy, for parameters that are 0 wherever they are marked.
  [[nodiscard]] Pseudolikelihood without(const std::vector<bool>& dropped) const;

  // For each parameter, how many times over this loss counts the evidence for it: once for each unit whose
  // distribution it enters, and more where drawn cells pass for observed ones.
  [[nodiscard]] std::vector<double> multiplicities(const std::vector<Column>& columns) const;

  // For each group of parameters, the rise in the loss if it were dropped and only the biases made up for it.
  [[nodiscard]] std::vector<double> worths(std::span<const double> params,
                                           std::span<const std::uint32_t> groups,
                                           const std::vector<Column>& columns) const;

 private:
  [[nodiscard]] std::vector<double> link_weights(const double* params) const;
  // The sites' losses, and then the links' slopes if they are wanted.
  [[nodiscard]] std::vector<double> evaluate(const std::vector<double>& weights, bool with_slopes) const;

  std::uint64_t seed_;
  Conditionals conditionals_;
  std::shared_ptr<const RowBlocks> blocks_;
};

}  // namespace bmc::learn
