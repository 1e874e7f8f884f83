// A measure of how badly a network's parameters fit some weighted rows.
#pragma once

#include <memory>

#include "runtime/learn/row_evaluator.hpp"

namespace bmc {

class Loss {
 public:
  // `weights` has one entry for each row of the data; rows of weight 0 cost nothing.
  Loss(const Network& network, const Dataset& data, std::span<const double> weights, const Job& job);
  Loss(const Loss&) = default;
  Loss& operator=(const Loss&) = delete;
  virtual ~Loss() = default;

  [[nodiscard]] const Network& network() const { return network_; }
  [[nodiscard]] const Dataset& data() const { return data_; }
  [[nodiscard]] const Job& job() const { return job_; }
  [[nodiscard]] const Ranks& ranks() const { return *job_.ranks; }

  [[nodiscard]] double total_weight() const { return total_weight_; }
  [[nodiscard]] std::size_t distinct_rows() const { return distinct_rows_; }  // on all ranks
  [[nodiscard]] bool has_missing_cells() const { return has_missing_cells_; }

  // This rank's rows that count, with their shares of the total weight.
  [[nodiscard]] const RowSet& rows() const { return rows_; }
  [[nodiscard]] std::vector<double> row_weights() const;  // as they were given

  [[nodiscard]] virtual bool is_exact() const { return true; }  // rather than sampled
  [[nodiscard]] virtual Sum loss(const double* params, bool with_gradient) const = 0;
  [[nodiscard]] virtual std::shared_ptr<const Loss> reweighted(std::span<const double> weights) const = 0;

 protected:
  // Of the positions that have any weight.
  [[nodiscard]] RowSet shares_of(std::span<const double> weights) const;

 private:
  const Network& network_;
  const Dataset& data_;
  Job job_;
  double total_weight_ = 0;
  RowSet rows_;
  std::size_t distinct_rows_ = 0;
  bool has_missing_cells_ = false;
};

// For work that needs the rows and never asks for their loss.
class UnknownLoss final : public Loss {
 public:
  using Loss::Loss;

  [[nodiscard]] bool is_exact() const override { return false; }
  [[nodiscard]] Sum loss(const double* params, bool with_gradient) const override;
  [[nodiscard]] std::shared_ptr<const Loss> reweighted(std::span<const double> weights) const override;
};

}  // namespace bmc
