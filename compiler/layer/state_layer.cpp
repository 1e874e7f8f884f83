// Likeliest states and draws, from one plan for all rows.
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <cmath>

#include "compiler/layer/block.hpp"
#include "compiler/query/long_job.hpp"
#include "runtime/parallel/float_environment.hpp"
#include "runtime/parallel/pool.hpp"
#include "runtime/solve/reference/lane_states.hpp"
#include "runtime/solve/reference/states.hpp"
#include "runtime/solve/reference/table_states.hpp"
#include "runtime/support/error.hpp"

namespace bmc::layer {
namespace {

// In joint states and terms, of which a core does about a billion in a second.
constexpr double kTaskWork = 1e5;

constexpr double kMostListedStates = 1e7;

struct Scratch {
  Block block;
  std::vector<double> states;
  std::vector<std::uint64_t> seeds;
  std::vector<std::size_t> bad_rows;
  std::vector<double> tables;
};

class StateLayer final : public Layer {
 public:
  StateLayer(const Network& given, const EngineOptions& options)
      : Layer(given),
        untied_(network),
        strategy_(admit(untied_.network(),
                        {.asks = plan::Workload::Asks::InterpretedStates, .only_first_phase = true},
                        options)) {
    const Plan& plan = slicing().plan;
    const double bytes = plan.work() * sizeof(double) * kPassRows * tbb::this_task_arena::max_concurrency();
    if (slicing().units.empty() && bytes <= strategy_.planning.tables.memory) {
      if (network.is_ising() && plan.width() <= kWidestLaneTable)
        lanes_.emplace(untied_.network(), untied_.adjacency(), plan);
      if (!network.is_ising() && plan.work() <= kMostListedStates) tables_.emplace(untied_.network(), plan);
    }
    row_work_ = plan.work() +
                static_cast<double>(network.edges.size() + network.terms.size() + network.unit_count() + 1);
  }

  [[nodiscard]] bool takes_long(std::size_t rows) const override {
    return is_wide() || row_work_ * static_cast<double>(std::max(rows, kPassRows)) > kLongWork;
  }

 private:
  [[nodiscard]] const plan::Slicing& slicing() const { return strategy_.interpreted.value(); }

  [[nodiscard]] bool is_wide() const { return !lanes_ && !tables_; }

  void run_checked(Task task, double temperature, const Arrays& arrays, const Job& job) const override {
    if (task != Task::Likeliest && task != Task::Draw)
      throw std::logic_error("a layer was asked what it was not made for");
    const auto task_rows = kPassRows * static_cast<std::size_t>(std::ceil(kTaskWork / row_work_ / kPassRows));
    const std::size_t size = std::min(task_rows, Block::rows_that_fit(network));
    const tbb::blocked_range<std::size_t> blocks(0, (arrays.rows() + size - 1) / size, task_rows / size);
    const auto find = [&](const tbb::blocked_range<std::size_t>& some) {
      const auto scratch = scratches_.borrow();
      for (std::size_t first = some.begin() * size; first < some.end() * size; first += size) {
        job.throw_if_cancelled();
        find_block(*scratch, task == Task::Draw ? temperature : 1, arrays, first,
                   std::min(size, arrays.rows() - first), job);
      }
    };
    // A row that is wide may take all the memory.
    if (is_wide() || !blocks.is_divisible()) return find(blocks);
    in_default_environment([&] { tbb::parallel_for(blocks, find); });
  }

  void find_block(Scratch& scratch, double temperature, const Arrays& arrays, std::size_t first,
                  std::size_t count, const Job& job) const {
    const std::size_t units = untied_.network().unit_count();
    Block& block = scratch.block;
    block.read(arrays, first, count, false);
    scratch.states.assign(count * units, NAN);
    scratch.bad_rows.clear();
    for (std::size_t row = 0; row < count; ++row) {
      if (!try_clamp(block, row, scratch.states.data() + (row * units))) scratch.bad_rows.push_back(row);
    }
    scratch.seeds.resize(block.seeds.size() / 2);
    for (std::size_t row = 0; row < scratch.seeds.size(); ++row) {
      scratch.seeds[row] = static_cast<std::uint64_t>(block.seeds[2 * row]) << 32U |
                           static_cast<std::uint64_t>(block.seeds[(2 * row) + 1]);
    }
    const StateRows rows{count,
                         block.params.data(),
                         temperature,
                         scratch.seeds.empty() ? nullptr : scratch.seeds.data(),
                         arrays.inputs || arrays.outputs || arrays.mask,
                         scratch.states.data()};
    if (lanes_) {
      find_states_in_lanes(untied_.network(), *lanes_, rows, scratch.tables);
    } else {
      for (std::size_t row = 0; row < count; ++row) {
        if (std::ranges::binary_search(scratch.bad_rows, row)) continue;
        job.throw_if_cancelled();
        tables_ ? tables_->find(rows, row, scratch.tables) : interpret(rows, row, job);
      }
    }
    for (const std::size_t row : scratch.bad_rows) std::fill_n(rows.states + (row * units), units, NAN);
    if (units == network.unit_count()) return arrays.results.write(first, count, rows.states);
    for (std::size_t row = 0; row < count; ++row)
      arrays.results.write(first + row, 1, rows.states + (row * units));
  }

  // Returns whether every value is one that its unit can take.
  bool try_clamp(const Block& block, std::size_t row, double* state) const {
    const double off = network.off_value();
    const auto can_take = [&](UnitId unit, double value) {
      return untied_.network().state_counts[unit] == 2 ? (value == 1) != (value == off)
                                                       : network.can_take(unit, value);
    };
    bool valid = true;
    for (std::size_t at = 0, width = block.input_units.size(); !block.inputs.empty() && at < width; ++at) {
      const UnitId unit = block.input_units[at];
      const double value = state[unit] = block.inputs[(row * width) + at];
      valid &= can_take(unit, value);
    }
    for (std::size_t at = 0, width = block.output_units.size(); !block.outputs.empty() && at < width; ++at) {
      const double value = state[block.output_units[at]] = block.outputs[(row * width) + at];
      valid &= can_take(block.output_units[at], value) || std::isnan(value);
    }
    for (const UnitRange units : block.lacking(row)) block.turn_off(units, state);
    return valid;
  }

  void interpret(const StateRows& rows, std::size_t row, const Job& job) const {
    const Network& untied = untied_.network();
    const std::span state(rows.states + (row * untied.unit_count()), untied.unit_count());
    const double* terms = rows.terms + (row * untied.values.size());
    if (!in_range(untied, state, terms, rows.temperature)) return std::fill(state.begin(), state.end(), NAN);
    // The interpreter sums over all states of a sliced unit, so a clamped one must not count as sliced.
    std::vector<UnitId> sliced = slicing().units;
    std::erase_if(sliced, [&](UnitId unit) { return !std::isnan(state[unit]); });
    const Query query{untied,
                      untied_.adjacency(),
                      slicing().plan,
                      state,
                      terms,
                      rows.temperature,
                      strategy_.planning.tables.memory,
                      sliced,
                      [&](std::size_t) { job.throw_if_cancelled(); }};
    try {
      if (rows.seeds == nullptr) {
        std::ranges::copy(ground_state({}, query), state.begin());
        return;
      }
      const std::vector<std::uint8_t> drawn = draw_states({}, query, 1, rows.seeds[row]);
      for (UnitId unit = 0; unit < state.size(); ++unit) {
        if (std::isnan(state[unit])) state[unit] = untied.value_of(unit, drawn[unit]);
      }
    } catch (const ForbiddenError&) {
      std::ranges::fill(state, NAN);
    }
  }

  Untied untied_;
  plan::Strategy strategy_;
  std::optional<LaneProgram> lanes_;
  std::optional<TableStates> tables_;
  double row_work_;
  Pool<Scratch> scratches_{SIZE_MAX, [this] { return Scratch{Block(network, &untied_)}; }};
};

}  // namespace

std::unique_ptr<Layer> make_state_layer(const Network& network, const EngineOptions& options) {
  return std::make_unique<StateLayer>(network, options);
}

}  // namespace bmc::layer
