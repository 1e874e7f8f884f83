#include "runtime/solve/pruning.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace bmc {
namespace {

class WholeEngine final : public Engine {
 public:
  WholeEngine(const Network& whole, std::shared_ptr<const Pruning> pruning,
              std::shared_ptr<const Engine> pruned)
      : whole_(whole),
        pruning_(std::move(pruning)),
        pruned_(std::move(pruned)),
        outputs_(pruning_->network.outputs()) {}

  [[nodiscard]] std::size_t workspace_size() const override { return pruned_->workspace_size(); }
  [[nodiscard]] double row_cost(Clamping clamping) const override { return pruned_->row_cost(clamping); }

  [[nodiscard]] int try_evaluate(Quantity quantity, const bmc_call& call) const override {
    if (quantity != Quantity::LogZ || call.param_stride != 0) return BMC_ERROR_CALL;
    // The pruned engine leaves alone the parameters that it lacks.
    if (call.gradient != nullptr) std::fill_n(call.gradient, whole_.values.size(), 0);
    if (call.correlations == nullptr && (call.gradient == nullptr || pruning_->measured_edges.empty()))
      return pruned_->try_evaluate(quantity, call);
    const std::vector<std::uint32_t>& kept = pruning_->kept;
    std::vector<double> means(call.means == nullptr ? call.rows * whole_.unit_count() : 0);
    std::vector<double> correlations(call.correlations != nullptr ? call.rows * kept.size() : 0);
    bmc_call inner = call;
    if (call.means == nullptr) inner.means = means.data();
    if (call.correlations != nullptr) inner.correlations = correlations.data();
    if (const int code = pruned_->try_evaluate(quantity, inner); code != BMC_OK) return code;
    for (std::size_t at = 0; at < correlations.size(); ++at)
      call.correlations[(at / kept.size() * whole_.edges.size()) + kept[at % kept.size()]] = correlations[at];
    return measure(call, inner.means);
  }

 private:
  // The means in each row with the hub turned on. Empty if every row clamps it.
  int means_with_on(UnitId hub, const bmc_call& call, std::vector<double>& means) const {
    means.clear();
    if (hub == kNone) return BMC_OK;
    const auto column = static_cast<std::size_t>(std::ranges::lower_bound(outputs_, hub) - outputs_.begin());
    std::vector<double> outputs;
    for (std::size_t at = column; at < call.rows * outputs_.size(); at += outputs_.size()) {
      if (call.outputs != nullptr && !std::isnan(call.outputs[at])) continue;
      if (outputs.empty() && call.outputs != nullptr)
        outputs.assign(call.outputs, call.outputs + (call.rows * outputs_.size()));
      outputs.resize(call.rows * outputs_.size(), NAN);
      outputs[at] = 1;
    }
    if (outputs.empty()) return BMC_OK;
    means.resize(call.rows * whole_.unit_count());
    return pruned_->try_evaluate(Quantity::LogZ, {.size = sizeof(bmc_call),
                                                  .params = call.params,
                                                  .temperature = call.temperature,
                                                  .rows = call.rows,
                                                  .inputs = call.inputs,
                                                  .outputs = outputs.data(),
                                                  .workspace = call.workspace,
                                                  .means = means.data(),
                                                  .parallel_for = call.parallel_for,
                                                  .parallel_context = call.parallel_context});
  }

  int measure(const bmc_call& call, const double* all_means) const {
    const std::size_t units = whole_.unit_count();
    const double off = whole_.off_value();
    std::vector<double> means_if_on;
    UnitId turned_on = kNone;
    for (const auto& [index, hub] : pruning_->measured_edges) {
      if (std::exchange(turned_on, hub) != hub) {
        if (const int code = means_with_on(hub, call, means_if_on); code != BMC_OK) return code;
      }
      const Edge& edge = whole_.edges[index];
      const auto [a, b] = hub == edge.b ? std::pair(edge.b, edge.a) : std::pair(edge.a, edge.b);
      for (std::size_t row = 0; row < call.rows; ++row) {
        const double* means = all_means + (row * units);
        // This holds too in a row that clamps the hub, where turning it on changed nothing.
        const double correlation =
            means_if_on.empty() ? means[a] * means[b]
                                : ((means[a] - off) * means_if_on[(row * units) + b]) + (off * means[b]);
        if (call.correlations != nullptr)
          call.correlations[(row * whole_.edges.size()) + index] = correlation;
        if (call.gradient == nullptr || edge.weight.fixed()) continue;
        const double weight = call.row_weights != nullptr ? call.row_weights[row] : 1;
        call.gradient[edge.weight.parameter] +=
            weight * edge.weight.coefficient * correlation / call.temperature;
      }
    }
    return BMC_OK;
  }

  const Network& whole_;
  std::shared_ptr<const Pruning> pruning_;
  std::shared_ptr<const Engine> pruned_;
  std::vector<UnitId> outputs_;
};

}  // namespace

Pruning::Pruning(const Network& whole, const std::vector<bool>& unwanted, bool measured,
                 bool may_make_outputs)
    : network(whole) {
  const auto is_clamped = [&](UnitId unit) {
    return is_input(whole.roles[unit]) && whole.objective == Objective::Conditional;
  };
  // One pass serves all the edges of the unit that it turns on, so that is the end with more of them.
  std::vector<std::size_t> merit(whole.unit_count());
  for (std::size_t index = 0; index < whole.edges.size(); ++index) {
    for (const UnitId end : {whole.edges[index].a, whole.edges[index].b}) {
      const Role role = whole.roles[end];
      if (unwanted[index] && (role == Role::Output || (role == Role::Hidden && may_make_outputs)))
        ++merit[end];
    }
  }
  network.edges.clear();
  for (std::uint32_t index = 0; index < whole.edges.size(); ++index) {
    const Edge& edge = whole.edges[index];
    const UnitId best = merit[edge.b] > merit[edge.a] ? edge.b : edge.a;
    const UnitId hub = is_clamped(edge.a) || is_clamped(edge.b) ? kNone : best;
    if (!unwanted[index] || (measured && hub != kNone && merit[hub] == 0)) {
      kept.push_back(index);
      network.edges.push_back(edge);
    } else if (measured) {
      measured_edges.push_back({index, hub});
    }
  }
  std::ranges::stable_sort(measured_edges, {}, &LeftOut::hub);
  for (UnitId previous = kNone; const LeftOut& edge : measured_edges) {
    if (edge.hub == kNone || std::exchange(previous, edge.hub) == edge.hub) continue;
    network.roles[edge.hub] = Role::Output;
    ++hub_count;
  }
}

std::shared_ptr<Engine> with_pruned_edges(const Network& whole, std::shared_ptr<const Pruning> pruning,
                                          std::shared_ptr<const Engine> pruned) {
  return std::make_shared<WholeEngine>(whole, std::move(pruning), std::move(pruned));
}

}  // namespace bmc
