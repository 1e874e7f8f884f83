#include "runtime/solve/slices.hpp"

namespace bmc {

int join_slices(const Ranks& ranks, const Network& network, int (*log_z_of_own_slices)(const bmc_call*),
                const bmc_call& call) {
  if (call.rows != 1) return BMC_ERROR_CALL;
  double own = 0;
  bmc_call part = call;
  part.values = &own;
  part.total = nullptr;
  if (const int code = log_z_of_own_slices(&part); code != BMC_OK) return code;

  const std::vector<double> logs = gathered(ranks, std::vector{own});
  const Compensated sum =
      sum_slices<LogSums>(logs.size(), [&](std::size_t rank) { return Compensated{logs[rank]}; });
  const double log_z = sum.value();
  if (log_z < 0.75 * kLogOfNoSlice) return BMC_ERROR_FORBIDDEN;
  if (call.values != nullptr) *call.values = log_z;
  if (call.total != nullptr) *call.total = log_z * (call.row_weights != nullptr ? *call.row_weights : 1);

  const double share = std::exp(Compensated{own}.minus(sum));
  for (const auto& [array, count] : {std::pair{call.gradient, network.values.size()},
                                     {call.means, network.unit_count()},
                                     {call.marginals, network.state_starts().back()},
                                     {call.correlations, network.edges.size()}}) {
    if (array == nullptr) continue;
    const std::span numbers(array, count);
    for (double& number : numbers)
      number = share > 0 ? number * share : 0;  // a rank with no slice wrote none
    ranks.add_up(numbers);
  }
  return BMC_OK;
}

}  // namespace bmc
