#include "compiler/query/score.hpp"

#include "compiler/query/kept.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/option_names.hpp"

namespace bmc {
namespace {

// An empty record observes nothing, which has the chance 1.
std::vector<double> by_record(const Dataset& data, const std::vector<double>& by_row) {
  std::vector<double> own;
  for (const std::uint32_t row : data.row_of_record) own.push_back(row == kNone ? 0 : by_row[row]);
  const Ranks& ranks = *data.holders;
  if (ranks.size() == 1) return own;
  const auto to_first = [&](std::string bytes) {
    std::vector<std::string> messages(ranks.size());
    messages[0] = std::move(bytes);
    return ranks.exchange(std::move(messages));
  };
  const std::vector<std::string> values = to_first(bytes_of(own));
  const std::vector<std::string> records = to_first(bytes_of(data.kept_records));
  std::vector<double> all(ranks.rank() == 0 ? data.record_count : 0);
  for (std::size_t from = 0; from < ranks.size(); ++from) {
    auto value = from_bytes<double>(values[from]);
    for (std::size_t next = 0; const std::uint32_t record : from_bytes<std::uint32_t>(records[from]))
      all[record] = value[next++];
  }
  return all;
}

}  // namespace

void require_rows_for(const BuiltEngine& engine, const Dataset& data) {
  if (!engine.exact() && data.holders->size() > 1)
    throw NoAnswer(fmt::format("this job must be sampled, so every rank needs all the rows; say {}",
                               option("spread", "chunks")));
}

Scoring score(const Network& network, const Dataset& data, bool per_row, const EngineOptions& options) {
  plan::Workload workload = workload_of(network, data);
  workload.zero_edges = plan::Workload::ZeroEdges::Measured;
  const auto prepared = prepare(network, workload, options);
  const BuiltEngine& built = prepared->built;
  require_rows_for(built, data);
  const RowEvaluator evaluator(*built.engine, network, options.effort());
  const Likelihood likelihood(evaluator, data);
  Scoring result{likelihood.score(network.values.data()), built.kind, data.filled_records(),
                 likelihood.total_weight()};
  if (per_row) result.log_p = by_record(data, log_probabilities(evaluator, data, network.values.data()));
  return result;
}

}  // namespace bmc
