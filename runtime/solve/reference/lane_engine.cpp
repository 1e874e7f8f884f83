#include "runtime/solve/reference/lane_engine.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "runtime/solve/reference/marginals.hpp"

namespace bmc {
namespace {

constexpr double kLargestFactor = 1e130;

Plan plan_for(const Network& network, const Adjacency& adjacency, std::vector<UnitId> order,
              bool hidden_only) {
  std::erase_if(order, [&](UnitId unit) { return hidden_only && network.roles[unit] != Role::Hidden; });
  return make_plan(adjacency, order, std::vector<bool>(network.unit_count(), true));
}

}  // namespace

LaneProgram::LaneProgram(const Network& network, const Adjacency& adjacency, Plan order)
    : plan(std::move(order)),
      children(plan.steps.size()),
      clamped_links(network.unit_count()),
      edge_count(network.edges.size()) {
  if (plan.width() > kWidestLaneTable) throw std::logic_error("the plan is too wide for lanes");
  for (std::uint32_t step = 0; step < plan.steps.size(); ++step) {
    tables.push_back(tables.back() + (std::size_t{1} << plan.steps[step].width));
    arm_edges.emplace_back(plan.steps[step].width, kNone);
    const std::uint32_t parent = plan.parent(step);
    if (parent == kNone) continue;
    std::vector<std::uint16_t>& entries = children[parent].emplace_back(Child{tables[step], {0}}).entries;
    const std::uint64_t bits = plan.bits_in_parent(step);
    for (std::uint32_t bit = 1; bit <= plan.steps[parent].width; ++bit) {
      const unsigned place = (bits >> bit & 1U) << std::popcount(bits & ((1U << bit) - 1));
      for (std::size_t state = 0, half = entries.size(); state < half; ++state)
        entries.push_back(entries[state] + place);
    }
  }
  for (UnitId unit = 0; unit < network.unit_count(); ++unit) {
    const std::uint32_t step = plan.step_of[unit];
    if (step == kNone) clamped.push_back(unit);
    for (const Adjacency::Link& link : adjacency[unit]) {
      const std::uint32_t other = plan.step_of[link.unit];
      if (other == kNone && (step != kNone || link.unit < unit)) clamped_links[unit].push_back(link);
      if (other != kNone && other > step) arm_edges[step][plan.arm(step, other)] = link.edge;
    }
  }
}

// One call.
class LaneEngine::Pass {
 public:
  Pass(const LaneEngine& engine, const bmc_call& call)
      : engine_(engine),
        network_(engine.network_),
        call_(call),
        clamping_(call.outputs != nullptr &&
                          std::ranges::none_of(std::span(call.outputs, call.rows * engine.outputs_.size()),
                                               [](double cell) { return std::isnan(cell); })
                      ? Clamping::Visible
                      : Clamping::Any),
        program_(clamping_ == Clamping::Visible ? engine.clamped_ : engine.free_),
        lanes_(lane_count()) {
    for (const Edge& edge : network_.edges)
      terms_.push_back(edge.weight.value(call.params) / call.temperature);
    for (const Weight& bias : network_.biases) terms_.push_back(bias.value(call.params) / call.temperature);
    factors_.reserve(program_.tables.back());
    for (const std::vector<std::uint32_t>& edges : program_.arm_edges) {
      const std::size_t first = factors_.size();
      factors_.push_back(1);
      for (const std::uint32_t edge : edges) {
        const double factor = edge == kNone ? 1 : std::exp(terms_[edge]);
        for (std::size_t state = first, end = factors_.size(); state < end; ++state)
          factors_.push_back(factors_[state] * factor);
      }
    }
    in_range_ = std::ranges::all_of(
        factors_, [](double factor) { return factor < kLargestFactor && factor > 1 / kLargestFactor; });

    void* start = call.workspace;
    std::size_t size = engine.workspace_size();
    auto* next = static_cast<double*>(std::align(kMostLanes * sizeof(double), 0, start, size));
    const auto take = [&](std::size_t vectors) { return std::exchange(next, next + (vectors * lanes_)); };
    weights_ = take(1);
    moments_ = take(terms_.size());
    block_ = {terms_.data(),
              factors_.data(),
              weights_,
              take(network_.unit_count()),
              take(2 * program_.tables.back()),
              take(std::size_t{2} << program_.plan.width()),
              take(1),
              call.gradient != nullptr || call.means != nullptr ? moments_ : nullptr};
  }

  void run() {
    std::fill_n(moments_, terms_.size() * lanes_, 0);
    Compensated total;
    for (std::size_t first = 0; first < call_.rows; first += lanes_) {
      const std::size_t count = std::min(lanes_, call_.rows - first);
      load(first, count);
      if (!in_range_ || !pass_over_lanes(program_, block_)) interpret_rows(count);
      for (std::size_t lane = 0; lane < count; ++lane) {
        const double log_z = block_.log_z[lane] - (network_.offset / call_.temperature);
        total += weights_[lane] * log_z;
        if (call_.values != nullptr) call_.values[first + lane] = log_z;
        for (std::size_t unit = 0; call_.means != nullptr && unit < network_.unit_count(); ++unit)
          call_.means[((first + lane) * network_.unit_count()) + unit] =
              block_.values[(unit * lanes_) + lane];
      }
    }
    if (call_.total != nullptr) *call_.total = total.value();
    if (call_.gradient != nullptr) write_gradient();
    engine_.work_done_ +=
        std::max(call_.rows, kMostLanes) * static_cast<std::size_t>(engine_.row_cost(clamping_));
  }

 private:
  // Spare lanes repeat the last row, with no weight.
  void load(std::size_t first, std::size_t count) const {
    const auto copy = [&](const double* cells, const std::vector<UnitId>& units, std::size_t lane) {
      if (cells == nullptr) return;
      cells += (first + std::min(lane, count - 1)) * units.size();
      for (std::size_t column = 0; column < units.size(); ++column)
        block_.values[(units[column] * lanes_) + lane] = cells[column];
    };
    for (const Step& step : program_.plan.steps)
      std::fill_n(block_.values + (step.unit * lanes_), lanes_, NAN);
    for (std::size_t lane = 0; lane < lanes_; ++lane) {
      weights_[lane] =
          lane >= count ? 0 : (call_.row_weights != nullptr ? call_.row_weights[first + lane] : 1);
      copy(call_.inputs, engine_.inputs_, lane);
      copy(call_.outputs, engine_.outputs_, lane);
    }
  }

  // Slow, but right for any weights.
  void interpret_rows(std::size_t count) const {
    for (std::size_t lane = 0; lane < count; ++lane) {
      std::vector<double> clamps(network_.unit_count());
      for (std::size_t unit = 0; unit < clamps.size(); ++unit)
        clamps[unit] = block_.values[(unit * lanes_) + lane];
      Marginals found =
          interpret({network_, engine_.adjacency_, program_.plan, clamps, call_.params, call_.temperature});
      block_.log_z[lane] = found.log_z + (network_.offset / call_.temperature);
      for (std::size_t unit = 0; unit < clamps.size(); ++unit)
        block_.values[(unit * lanes_) + lane] = found.means[unit];
      std::ranges::copy(found.means, std::back_inserter(found.correlations));
      for (std::size_t term = 0; term < terms_.size(); ++term)
        moments_[term * lanes_] += weights_[lane] * found.correlations[term];
    }
  }

  void write_gradient() const {
    std::fill_n(call_.gradient, network_.values.size(), 0);
    for (std::size_t term = 0; term < terms_.size(); ++term) {
      const std::size_t edges = network_.edges.size();
      const Weight& weight = term < edges ? network_.edges[term].weight : network_.biases[term - edges];
      const double moment = std::reduce(moments_ + (term * lanes_), moments_ + ((term + 1) * lanes_));
      if (!weight.fixed())
        call_.gradient[weight.parameter] += weight.coefficient * moment / call_.temperature;
    }
  }

  const LaneEngine& engine_;
  const Network& network_;
  const bmc_call& call_;
  Clamping clamping_;
  const LaneProgram& program_;
  std::size_t lanes_;
  std::vector<double> terms_;
  std::vector<double> factors_;
  bool in_range_ = true;
  double* weights_ = nullptr;
  double* moments_ = nullptr;
  LaneBlock block_{};
};

LaneEngine::LaneEngine(const Network& network, const std::vector<UnitId>& order)
    : network_(network),
      adjacency_(network),
      inputs_(network.inputs()),
      outputs_(network.outputs()),
      free_(network, adjacency_, plan_for(network, adjacency_, order, false)),
      clamped_(network, adjacency_, plan_for(network, adjacency_, order, true)) {
  if (network.coding != Coding::Binary || network.objective != Objective::Conditional)
    throw std::logic_error("lanes take only conditional networks of 0/1 units");
}

std::size_t LaneEngine::workspace_size() const {
  const std::size_t vectors = 3 + network_.edges.size() + (2 * network_.unit_count()) +
                              (2 * free_.tables.back()) + (std::size_t{2} << free_.plan.width());
  return vectors * kMostLanes * sizeof(double);
}

// In about the time of one term.
double LaneEngine::row_cost(Clamping clamping) const {
  const Plan& plan = (clamping == Clamping::Visible ? clamped_ : free_).plan;
  return (4 * plan.work()) +
         static_cast<double>(network_.edges.size() + (4 * network_.unit_count()) + (30 * plan.steps.size()));
}

int LaneEngine::try_evaluate(Quantity quantity, const bmc_call& call) const {
  if (quantity != Quantity::LogZ || call.param_stride != 0 || call.correlations != nullptr ||
      call.input_gradient != nullptr)
    return BMC_ERROR_CALL;
  Pass(*this, call).run();
  return BMC_OK;
}

}  // namespace bmc
