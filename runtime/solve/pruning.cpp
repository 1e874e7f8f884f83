#include "runtime/solve/pruning.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <utility>

namespace bmc {
namespace {

// Of a mean over slices, whose shares add up to only about 1.
constexpr double kRounding = 1e-12;

class WholeEngine final : public Engine {
 public:
  WholeEngine(const Network& whole, std::shared_ptr<const Pruning> pruning,
              std::shared_ptr<const Engine> pruned)
      : whole_(whole),
        pruning_(std::move(pruning)),
        pruned_(std::move(pruned)),
        outputs_(pruning_->network.outputs()),
        starts_(whole.state_starts()) {}

  [[nodiscard]] std::size_t workspace_size() const override { return pruned_->workspace_size(); }
  [[nodiscard]] double row_cost(Clamping clamping) const override { return pruned_->row_cost(clamping); }

  [[nodiscard]] int try_evaluate(Quantity quantity, const bmc_call& call) const override {
    if (quantity != Quantity::LogZ || call.param_stride != 0) return BMC_ERROR_CALL;
    // The pruned engine leaves alone the parameters that it lacks.
    if (call.gradient != nullptr) std::fill_n(call.gradient, whole_.values.size(), 0);
    const bool of_terms = call.gradient != nullptr && !pruning_->measured_terms.empty();
    if (call.correlations == nullptr && !of_terms &&
        (call.gradient == nullptr || pruning_->measured_edges.empty()))
      return pruned_->try_evaluate(quantity, call);
    const std::vector<std::uint32_t>& kept = pruning_->kept;
    std::vector<double> means(call.means == nullptr ? call.rows * whole_.unit_count() : 0);
    std::vector<double> marginals(of_terms && call.marginals == nullptr ? call.rows * starts_.back() : 0);
    std::vector<double> correlations(call.correlations != nullptr ? call.rows * kept.size() : 0);
    bmc_call inner = call;
    if (call.means == nullptr) inner.means = means.data();
    if (!marginals.empty()) inner.marginals = marginals.data();
    if (call.correlations != nullptr) inner.correlations = correlations.data();
    if (const int code = pruned_->try_evaluate(quantity, inner); code != BMC_OK) return code;
    for (std::size_t at = 0; at < correlations.size(); ++at)
      call.correlations[(at / kept.size() * whole_.edges.size()) + kept[at % kept.size()]] = correlations[at];
    const int code = of_terms ? measure_terms(inner) : BMC_OK;
    return code != BMC_OK ? code : measure(call, inner.means);
  }

 private:
  // The means in each row with the hub in one state, and the marginals if asked. Rows that
  // clamp the hub stay as they are, as do those in which it cannot take that state. Empty if all do.
  int condition(Literal hub, const auto& is_possible_in, const bmc_call& call, std::vector<double>& means,
                std::vector<double>* marginals = nullptr) const {
    means.clear();
    if (hub.unit == kNone) return BMC_OK;
    const auto column =
        static_cast<std::size_t>(std::ranges::lower_bound(outputs_, hub.unit) - outputs_.begin());
    std::vector<double> outputs;
    for (std::size_t row = 0; row < call.rows; ++row) {
      const std::size_t at = (row * outputs_.size()) + column;
      if ((call.outputs != nullptr && !std::isnan(call.outputs[at])) || !is_possible_in(row)) continue;
      if (outputs.empty() && call.outputs != nullptr)
        outputs.assign(call.outputs, call.outputs + (call.rows * outputs_.size()));
      outputs.resize(call.rows * outputs_.size(), NAN);
      outputs[at] = whole_.value_of(hub.unit, hub.state);
    }
    if (outputs.empty()) return BMC_OK;
    means.resize(call.rows * whole_.unit_count());
    if (marginals != nullptr) marginals->resize(call.rows * starts_.back());
    return pruned_->try_evaluate(Quantity::LogZ,
                                 {.size = sizeof(bmc_call),
                                  .params = call.params,
                                  .temperature = call.temperature,
                                  .rows = call.rows,
                                  .inputs = call.inputs,
                                  .outputs = outputs.data(),
                                  .workspace = call.workspace,
                                  .means = means.data(),
                                  .parallel_for = call.parallel_for,
                                  .parallel_context = call.parallel_context,
                                  .marginals = marginals != nullptr ? marginals->data() : nullptr});
  }

  [[nodiscard]] double mean_of(Literal literal, const bmc_call& call, std::size_t row) const {
    return literal.bare() ? call.means[(row * whole_.unit_count()) + literal.unit]
                          : call.marginals[(row * starts_.back()) + starts_[literal.unit] + literal.state];
  }

  // Adds the part of the terms' gradient in which their hub is in one state. `call` holds the means and
  // marginals.
  int measure_terms(std::span<const Pruning::LeftOut> terms, Literal hub, const bmc_call& call) const {
    std::vector<double> means;
    std::vector<double> marginals;
    const auto chance_in = [&](std::size_t row) { return mean_of(hub, call, row); };
    if (const int code = condition(
            hub, [&](std::size_t row) { return chance_in(row) > 0; }, call, means, &marginals);
        code != BMC_OK)
      return code;
    const bmc_call given =
        means.empty() ? call : bmc_call{.means = means.data(), .marginals = marginals.data()};
    for (const Pruning::LeftOut& left_out : terms) {
      const auto& [literals, weight] = whole_.terms[left_out.index];
      const auto [a, b] = hub.unit == literals[1].unit ? std::pair(literals[1], literals[0])
                                                       : std::pair(literals[0], literals[1]);
      for (std::size_t row = 0; row < call.rows && !weight.fixed(); ++row) {
        const double first = hub.unit == kNone
                                 ? mean_of(a, call, row)
                                 : chance_in(row) * value_of(a, whole_.value_of(hub.unit, hub.state));
        call.gradient[weight.parameter] += (call.row_weights != nullptr ? call.row_weights[row] : 1) *
                                           weight.coefficient * first * mean_of(b, given, row) /
                                           call.temperature;
      }
    }
    return BMC_OK;
  }

  int measure_terms(const bmc_call& call) const {
    for (std::span rest(pruning_->measured_terms); !rest.empty();) {
      const UnitId hub = rest[0].hub;
      const auto terms =
          rest.first(std::ranges::upper_bound(rest, hub, {}, &Pruning::LeftOut::hub) - rest.begin());
      for (std::uint32_t state = 0; state < (hub == kNone ? 1 : whole_.state_counts[hub]); ++state) {
        if (const int code = measure_terms(terms, {hub, state}, call); code != BMC_OK) return code;
      }
      rest = rest.subspan(terms.size());
    }
    return BMC_OK;
  }

  int measure(const bmc_call& call, const double* all_means) const {
    const std::size_t units = whole_.unit_count();
    const double off = whole_.off_value();
    std::vector<double> means_if_on;
    UnitId turned_on = kNone;
    for (const auto& [index, hub] : pruning_->measured_edges) {
      if (std::exchange(turned_on, hub) != hub) {
        const auto can_be_on = [&](std::size_t row) {
          return all_means[(row * units) + turned_on] > off + kRounding;
        };
        if (const int code = condition({hub, 1}, can_be_on, call, means_if_on); code != BMC_OK) return code;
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
  std::vector<std::size_t> starts_;
};

}  // namespace

Pruning::Pruning(const Network& whole, const std::vector<bool>& unwanted, bool measured,
                 bool may_make_outputs)
    : network(whole) {
  // Each set of units whose terms are all unwanted, as a range of them.
  std::vector<std::pair<std::uint32_t, std::uint32_t>> sets;
  const auto unwanted_terms = unwanted.begin() + std::ssize(whole.edges);
  const std::size_t joint = unwanted.size() > whole.edges.size() ? whole.joint_term_count() : 0;
  for (std::uint32_t first = 0, end = 0; first < joint; first = end) {
    const Product& literals = whole.terms[first].literals;
    while (end < joint && has_same_units(whole.terms[end].literals, literals)) ++end;
    if ((!measured || literals.size() == 2) &&
        std::all_of(unwanted_terms + first, unwanted_terms + end, std::identity{}))
      sets.emplace_back(first, end);
  }

  // One pass serves all the edges of the unit that it turns on, so that is the end with more of them.
  std::vector<std::size_t> merit(whole.unit_count());
  const auto credit = [&](UnitId end) {
    const Role role = whole.roles[end];
    if (role == Role::Output || (role == Role::Hidden && may_make_outputs)) ++merit[end];
  };
  for (std::size_t index = 0; index < whole.edges.size(); ++index) {
    if (unwanted[index])
      std::ranges::for_each(std::array{whole.edges[index].a, whole.edges[index].b}, credit);
  }
  for (const auto& [first, end] : sets)
    std::ranges::for_each(whole.terms[first].literals, credit, &Literal::unit);
  const auto hub_of = [&](UnitId a, UnitId b) {
    const UnitId best = merit[b] > merit[a] ? b : a;
    return whole.is_given(a) || whole.is_given(b) ? kNone : best;
  };
  const auto must_stay = [&](UnitId hub) { return measured && hub != kNone && merit[hub] == 0; };

  network.edges.clear();
  for (std::uint32_t index = 0; index < whole.edges.size(); ++index) {
    const Edge& edge = whole.edges[index];
    const UnitId hub = hub_of(edge.a, edge.b);
    if (!unwanted[index] || must_stay(hub)) {
      kept.push_back(index);
      network.edges.push_back(edge);
    } else if (measured) {
      measured_edges.push_back({index, hub});
    }
  }
  for (const auto& [first, end] : sets) {
    const UnitId hub = hub_of(whole.terms[first].literals[0].unit, whole.terms[first].literals[1].unit);
    for (std::uint32_t index = first; index < end && !must_stay(hub); ++index) {
      network.terms[index].literals.clear();
      if (measured) measured_terms.push_back({index, hub});
    }
  }
  std::erase_if(network.terms, [](const Term& term) { return term.literals.empty(); });

  for (std::vector<LeftOut>* list : {&measured_edges, &measured_terms}) {
    std::ranges::stable_sort(*list, {}, &LeftOut::hub);
    for (UnitId previous = kNone; const LeftOut& left_out : *list) {
      if (left_out.hub == kNone || std::exchange(previous, left_out.hub) == left_out.hub) continue;
      network.roles[left_out.hub] = Role::Output;
      passes += list == &measured_edges ? 1 : whole.state_counts[left_out.hub];
    }
  }
}

std::shared_ptr<Engine> with_pruned_edges(const Network& whole, std::shared_ptr<const Pruning> pruning,
                                          std::shared_ptr<const Engine> pruned) {
  return std::make_shared<WholeEngine>(whole, std::move(pruning), std::move(pruned));
}

}  // namespace bmc
