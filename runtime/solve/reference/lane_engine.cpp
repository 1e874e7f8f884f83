#include "runtime/solve/reference/lane_engine.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <tuple>
#include <utility>

#include "runtime/solve/reference/marginals.hpp"

namespace bmc {
namespace {

constexpr double kLargestFactor = 1e130;
constexpr std::size_t kLeastSavingOfOwnPlans = 6;
constexpr std::size_t kCostOfInterpreting = 100;     // a joint state or a term
constexpr std::size_t kRowsOfSetUp = 4;              // what the factors cost
constexpr std::size_t kMostKeptBytes = 100'000'000;  // of programs, roughly

Network slots_of(const Network& network, std::span<const UnitId> starts) {
  if (network.coding != Coding::Binary || network.objective != Objective::Conditional ||
      !network.forbidden.empty())
    throw std::logic_error("lanes take only conditional networks of 0/1 units that forbid nothing");
  Network slots;
  slots.declare("slot", {starts.back()}, Role::Output);
  for (UnitId unit = 0; unit < network.unit_count(); ++unit) {
    if (!network.is_categorical(unit)) slots.biases[starts[unit]] = network.biases[unit];
  }
  for (const Edge& edge : network.edges) slots.edges.push_back({starts[edge.a], starts[edge.b], edge.weight});
  const auto slot_of = [&](Literal literal) {
    if (literal.state == 0 || literal.bare() == network.is_categorical(literal.unit))
      throw std::logic_error("a literal is no slot");
    return starts[literal.unit] + (literal.bare() ? 0 : literal.state - 1);
  };
  for (const auto& [literals, weight] : network.terms) {
    if (literals.size() > 2) throw std::logic_error("lanes take no term in three units");
    if (literals.size() == 2) slots.edges.push_back({slot_of(literals[0]), slot_of(literals[1]), weight});
    if (literals.size() == 1) slots.biases[slot_of(literals[0])] = weight;
  }
  return slots;
}

// Two-state units that are joined as the network's are. They are far quicker to plan than its terms.
Adjacency joins_of(const Network& network) {
  Network pairs{.edges = network.edges};
  pairs.declare("unit", {static_cast<std::uint32_t>(network.unit_count())}, Role::Output);
  for (const auto& [literals, weight] : std::span(network.terms).first(network.joint_term_count())) {
    if (pairs.edges.empty() || pairs.edges.back().a != literals[0].unit ||
        pairs.edges.back().b != literals[1].unit)
      pairs.edges.push_back({literals[0].unit, literals[1].unit});
  }
  return Adjacency(pairs);
}

}  // namespace

// One call.
class LaneEngine::Pass {
 public:
  Pass(const LaneEngine& engine, const bmc_call& call, bool of_slices)
      : engine_(engine),
        network_(engine.network_),
        slots_(engine.slots_),
        first_slot_(engine.first_slot_),
        call_(call),
        of_slices_(of_slices),
        lanes_(lane_count()) {
    for (const Edge& edge : slots_.edges) terms_.push_back(edge.weight.value(call.params) / call.temperature);
    for (const Weight& bias : slots_.biases) terms_.push_back(bias.value(call.params) / call.temperature);

    void* start = call.workspace;
    std::size_t size = engine.workspace_size();
    auto* next = static_cast<double*>(std::align(kMostLanes * sizeof(double), 0, start, size));
    const auto take = [&](std::size_t vectors) { return std::exchange(next, next + (vectors * lanes_)); };
    weights_ = take(1);
    moments_ = take(terms_.size());
    block_ = {terms_.data(),
              nullptr,
              weights_,
              take(slots_.unit_count()),
              take(engine.free_.joints.back()),
              take(slots_.unit_count()),
              take(engine.free_.most_joint_states),
              take(1),
              moments_};
    std::fill_n(block_.values, slots_.unit_count() * lanes_, 0);
  }

  void run() {
    std::fill_n(moments_, terms_.size() * lanes_, 0);
    std::vector<std::size_t> rows(call_.rows);
    std::iota(rows.begin(), rows.end(), 0);
    // One sum is quicker than a test of each cell.
    if (call_.outputs != nullptr &&
        !std::isnan(std::reduce(call_.outputs, call_.outputs + (call_.rows * engine_.outputs_.size())))) {
      run(engine_.clamped_, rows);
    } else if (call_.outputs == nullptr || !engine_.plans_for_rows_) {
      run(engine_.free_, rows);
    } else {
      run_by_missing_cells(rows);
    }
    if (call_.total != nullptr) *call_.total = of_slices_ ? largest_log_z_ + std::log(mass_) : total_.value();
    if (call_.gradient != nullptr) write_gradient();
  }

 private:
  // Rows that lack the same cells come together, and each few take a program for all the cells that they
  // lack.
  void run_by_missing_cells(std::span<std::size_t> rows) {
    const std::vector<UnitId>& outputs = engine_.outputs_;
    std::vector<std::vector<UnitId>> lacked(rows.size());
    std::vector<UnitId> found(outputs.size());
    for (const std::size_t row : rows) {
      const std::span cells(call_.outputs + (row * outputs.size()), outputs.size());
      auto last = found.begin();
      for (std::size_t column = 0; column < cells.size(); ++column) {
        *last = outputs[column];
        last += std::isnan(cells[column]) ? 1 : 0;  // with no branch to mispredict
      }
      lacked[row].assign(found.begin(), last);
    }
    std::ranges::sort(rows, {}, [&](std::size_t row) {
      return std::make_tuple(lacked[row].size(), std::cref(lacked[row]), row);
    });
    while (!rows.empty()) {
      std::size_t count = std::min(kMostLanes, rows.size());
      Missing missing(network_.unit_count());
      for (const std::size_t row : rows.first(count)) {
        for (const UnitId unit : lacked[row]) missing[unit] = true;
      }
      if (3 * std::ranges::count(missing, true) > 2 * std::ssize(outputs)) return run(engine_.free_, rows);
      while (count + kMostLanes <= rows.size() && lacked[rows[count + kMostLanes - 1]] == lacked[rows[0]])
        count += kMostLanes;
      run(*engine_.program_for(missing), rows.first(count));
      engine_.work_done_ += kRowsOfSetUp * engine_.cost_of(engine_.clamped_);
      rows = rows.subspan(count);
    }
  }

  void run(const LaneProgram& program, std::span<const std::size_t> rows) {
    factors_.clear();
    factors_.reserve(program.joints.back() - program.tables.back());
    for (std::size_t step = 0; step < program.plan.steps.size(); ++step) add_factors(program, step);
    block_.factors = factors_.data();
    const bool in_range = std::ranges::all_of(
        factors_, [](double factor) { return factor < kLargestFactor && factor > 1 / kLargestFactor; });
    const double offset = network_.offset / call_.temperature;
    const bool wants_means = call_.means != nullptr || call_.marginals != nullptr;
    Compensated total = total_;  // a local one stays in registers
    for (std::size_t first = 0; first < rows.size(); first += lanes_) {
      const std::span some = rows.subspan(first, std::min(lanes_, rows.size() - first));
      load(program, some);
      if (in_range && sum_over_lanes(program, block_)) {
        if (of_slices_) weigh_slices(some.size());
        if (call_.gradient != nullptr || wants_means) recover_lanes(program, block_);
      } else {
        interpret_rows(program, some.size());
      }
      for (std::size_t lane = 0; lane < some.size(); ++lane) {
        const double log_z = block_.log_z[lane] - offset;
        total += weights_[lane] * log_z;
        if (call_.values != nullptr) call_.values[some[lane]] = log_z;
        if (wants_means) write_means(some[lane], lane);
      }
    }
    total_ = total;
    engine_.work_done_ += (rows.size() + kRowsOfSetUp) * engine_.cost_of(program);
  }

  // By their Z, relative to the largest so far.
  void weigh_slices(std::size_t count) {
    const double offset = network_.offset / call_.temperature;
    const double largest = *std::max_element(block_.log_z, block_.log_z + count) - offset;
    if (largest > largest_log_z_) {
      const double shrink = std::exp(std::exchange(largest_log_z_, largest) - largest);
      for (double& moment : std::span(moments_, mass_ > 0 ? terms_.size() * lanes_ : 0)) moment *= shrink;
      mass_ *= shrink;
    }
    for (std::size_t lane = 0; lane < count; ++lane)
      mass_ += weights_[lane] = std::exp(block_.log_z[lane] - offset - largest_log_z_);
  }

  void add_factors(const LaneProgram& program, std::size_t step) {
    const std::size_t first = factors_.size();
    const std::size_t own = program.plan.steps[step].states - 1;
    factors_.resize(first + own, 1);
    auto edge = program.arm_edges[step].begin();
    for (const std::uint32_t neighbour : program.plan.neighbours(step)) {
      const std::size_t size = factors_.size() - first;
      factors_.resize(first + (size * program.plan.steps[neighbour].states));
      for (std::size_t block = first + size; block < factors_.size(); block += size) {
        for (std::size_t slot = 0; slot < own; ++slot, ++edge) {
          const double factor = *edge == kNone ? 1 : std::exp(terms_[*edge]);
          for (std::size_t at = slot; at < size; at += own)
            factors_[block + at] = factors_[first + at] * factor;
        }
      }
    }
  }

  [[nodiscard]] double& value(UnitId slot, std::size_t lane) const {
    return block_.values[(slot * lanes_) + lane];
  }

  // Spare lanes repeat the last row, with no weight.
  void load(const LaneProgram& program, std::span<const std::size_t> rows) const {
    for (std::size_t lane = 0; lane < lanes_; ++lane)
      weights_[lane] =
          lane >= rows.size() ? 0 : (call_.row_weights != nullptr ? call_.row_weights[rows[lane]] : 1);
    for (const Step& step : program.plan.steps)
      std::fill_n(&value(first_slot_[step.unit], 0), (step.states - 1) * lanes_, NAN);
    if (call_.inputs != nullptr) load_cells(call_.inputs, engine_.inputs_, rows);
    if (call_.outputs != nullptr) load_cells(call_.outputs, engine_.outputs_, rows);
  }

  void load_cells(const double* all, std::span<const UnitId> units, std::span<const std::size_t> rows) const {
    const std::size_t lanes = lanes_;
    const bool is_two_state = network_.unit_count() == slots_.unit_count();
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      const double* cells = all + (rows[std::min(lane, rows.size() - 1)] * units.size());
      double* values = block_.values + lane;
      if (is_two_state) {
        for (const UnitId unit : units) values[unit * lanes] = *cells++;
        continue;
      }
      for (const UnitId unit : units) {
        const double cell = *cells++;
        const std::size_t first = first_slot_[unit];
        const std::size_t count = first_slot_[unit + 1] - first;
        const bool is_plain = count == 1 || std::isnan(cell);
        for (std::size_t slot = first; slot < first + count; ++slot)
          values[slot * lanes] = is_plain ? cell : 0;
        if (!is_plain && cell > 0) values[(first + Network::state_of(cell) - 1) * lanes] = 1;
      }
    }
  }

  // The sum of a unit's slots, each times its state's number.
  [[nodiscard]] double mean_of(UnitId unit, std::size_t lane) const {
    double mean = 0;
    for (UnitId slot = first_slot_[unit]; slot < first_slot_[unit + 1]; ++slot)
      mean += value(slot, lane) * (slot + 1 - first_slot_[unit]);
    return mean;
  }

  void write_means(std::size_t row, std::size_t lane) const {
    for (UnitId unit = 0; call_.means != nullptr && unit < network_.unit_count(); ++unit)
      call_.means[(row * network_.unit_count()) + unit] = mean_of(unit, lane);
    if (call_.marginals == nullptr) return;
    double* chances = call_.marginals + (row * state_starts_.back());
    for (UnitId unit = 0; unit < network_.unit_count(); ++unit) {
      if (network_.roles[unit] == Role::RealInput) continue;
      double& rest = *chances++ = 1;
      for (UnitId slot = first_slot_[unit]; slot < first_slot_[unit + 1]; ++slot)
        rest -= * chances++ = value(slot, lane);
    }
  }

  // log Z, and then the mean of each slot.
  [[nodiscard]] std::vector<double> interpreted(const Plan& plan, const std::vector<double>& clamps,
                                                std::span<double> correlations = {}) const {
    engine_.work_done_ += kCostOfInterpreting * (static_cast<std::size_t>(plan.work()) + terms_.size());
    const Marginals found =
        interpret({network_, adjacency_.value(), plan, clamps, call_.params, call_.temperature});
    std::vector<double> results{found.log_z + (network_.offset / call_.temperature)};
    for (UnitId unit = 0; unit < network_.unit_count(); ++unit) {
      if (!network_.is_categorical(unit)) results.push_back(found.means[unit]);
      for (std::size_t at = state_starts_[unit] + 1;
           network_.is_categorical(unit) && at < state_starts_[unit + 1]; ++at)
        results.push_back(found.marginals[at]);
    }
    if (!correlations.empty()) std::ranges::copy(found.correlations, correlations.begin());
    return results;
  }

  // Slow, but right for any weights.
  void interpret_rows(const LaneProgram& program, std::size_t count) {
    if (!adjacency_) adjacency_.emplace(network_);
    std::vector<UnitId> order;
    for (const Step& step : program.plan.steps) order.push_back(step.unit);
    const Plan plan = make_plan(*adjacency_, order, std::vector(network_.unit_count(), true));
    for (std::size_t lane = 0; lane < count && of_slices_; ++lane)
      block_.log_z[lane] = interpreted(plan, clamps_of(lane))[0];
    if (of_slices_) weigh_slices(count);
    for (std::size_t lane = 0; lane < count; ++lane) interpret_row(plan, lane);
  }

  [[nodiscard]] std::vector<double> clamps_of(std::size_t lane) const {
    std::vector<double> clamps(network_.unit_count());
    for (UnitId unit = 0; unit < clamps.size(); ++unit) clamps[unit] = mean_of(unit, lane);
    return clamps;
  }

  void interpret_row(const Plan& plan, std::size_t lane) const {
    const std::vector<double> clamps = clamps_of(lane);

    std::vector<double> correlations(slots_.edges.size());
    const std::vector<double> found = interpreted(plan, clamps, correlations);
    // The interpreter gives no term's mean, so a slot that shares one with another free slot is turned on.
    for (UnitId unit = 0; unit < clamps.size() && call_.gradient != nullptr; ++unit) {
      for (UnitId slot = first_slot_[unit]; slot < first_slot_[unit + 1]; ++slot) {
        std::vector<double> given;
        for (const Adjacency::Link& link : engine_.slot_adjacency_[slot]) {
          if (link.edge < network_.edges.size() || link.unit < slot) continue;
          const bool both_free =
              std::isnan(clamps[unit]) && std::isnan(value(link.unit, lane)) && found[1 + slot] > 0;
          if (both_free && given.empty()) {
            std::vector<double> more = clamps;
            more[unit] = slot + 1 - first_slot_[unit];
            given = interpreted(plan, more);
          }
          correlations[link.edge] = found[1 + slot] * (both_free ? given : found)[1 + link.unit];
        }
      }
    }
    block_.log_z[lane] = found[0];
    for (UnitId slot = 0; slot < slots_.unit_count(); ++slot)
      correlations.push_back(value(slot, lane) = found[1 + slot]);
    for (std::size_t term = 0; term < terms_.size(); ++term)
      moments_[term * lanes_] += weights_[lane] * correlations[term];
  }

  void write_gradient() const {
    std::fill_n(call_.gradient, network_.values.size(), 0);
    for (std::size_t term = 0; term < terms_.size(); ++term) {
      const std::size_t edges = slots_.edges.size();
      const Weight& weight = term < edges ? slots_.edges[term].weight : slots_.biases[term - edges];
      const double moment = std::reduce(moments_ + (term * lanes_), moments_ + ((term + 1) * lanes_));
      if (!weight.fixed())
        call_.gradient[weight.parameter] +=
            weight.coefficient * moment / (of_slices_ ? mass_ : 1) / call_.temperature;
    }
  }

  const LaneEngine& engine_;
  const Network& network_;
  const Network& slots_;
  const std::vector<UnitId>& first_slot_;
  std::vector<std::size_t> state_starts_ = network_.state_starts();
  const bmc_call& call_;
  bool of_slices_;
  std::size_t lanes_;

  std::vector<double> terms_;
  std::vector<double> factors_;
  std::optional<Adjacency> adjacency_;  // for the interpreter
  Compensated total_;
  double largest_log_z_ = -HUGE_VAL;  // of the slices
  double mass_ = 0;                   // their Z, over the largest

  double* weights_ = nullptr;
  double* moments_ = nullptr;
  LaneBlock block_{};
};

LaneEngine::LaneEngine(const Network& network, const std::vector<UnitId>& order)
    : network_(network),
      order_(order),
      joins_(joins_of(network)),
      first_slot_(slot_starts(network)),
      slots_(slots_of(network, first_slot_)),
      slot_adjacency_(slots_),
      inputs_(network.inputs()),
      outputs_(network.outputs()),
      free_(make_program(Missing(network.unit_count(), true))),
      clamped_(make_program(Missing(network.unit_count(), false))),
      plans_for_rows_(cost_of(free_) > kLeastSavingOfOwnPlans * cost_of(clamped_)) {}

LaneProgram LaneEngine::make_program(const Missing& missing) const {
  std::vector<UnitId> order = order_;
  std::erase_if(order, [&](UnitId unit) { return network_.roles[unit] != Role::Hidden && !missing[unit]; });
  return {slots_, slot_adjacency_, make_plan(joins_, order, std::vector(missing.size(), true)), first_slot_};
}

std::shared_ptr<const LaneProgram> LaneEngine::program_for(const Missing& missing) const {
  std::unique_lock lock(mutex_);
  if (const auto kept = programs_.find(missing); kept != programs_.end()) return kept->second;
  lock.unlock();
  auto program = std::make_shared<const LaneProgram>(make_program(missing));
  const std::size_t bytes = 8 * (program->joints.back() + slots_.edges.size() + (16 * slots_.unit_count()));
  lock.lock();
  if (kept_bytes_ < kMostKeptBytes && programs_.emplace(missing, program).second) kept_bytes_ += bytes;
  return program;
}

std::size_t LaneEngine::workspace_size() const {
  const std::size_t vectors =
      3 + slots_.edges.size() + (3 * slots_.unit_count()) + free_.joints.back() + free_.most_joint_states;
  return vectors * kMostLanes * sizeof(double);
}

// In about the time of one term.
std::size_t LaneEngine::cost_of(const LaneProgram& program) const {
  const std::size_t free_slots = slots_.unit_count() - program.clamped.size();
  return (4 * program.joints.back()) + slots_.edges.size() + (4 * slots_.unit_count()) + (30 * free_slots);
}

double LaneEngine::row_cost(Clamping clamping) const {
  // A guess, since it depends on the cells that are missing.
  if (clamping == Clamping::Any && plans_for_rows_)
    return std::sqrt(row_cost(Clamping::Visible) * row_cost(Clamping::Inputs));
  return static_cast<double>(cost_of(clamping == Clamping::Visible ? clamped_ : free_));
}

int LaneEngine::try_evaluate(Quantity quantity, const bmc_call& call) const {
  if (quantity != Quantity::LogZ || call.param_stride != 0 || call.correlations != nullptr ||
      call.input_gradient != nullptr)
    return BMC_ERROR_CALL;
  Pass(*this, call, false).run();
  return BMC_OK;
}

void LaneEngine::sum_slices(const bmc_call& call) const {
  Pass(*this, call, true).run();
}

}  // namespace bmc
