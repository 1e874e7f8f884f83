#include "compiler/query/contraction_run.hpp"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/parallel/float_environment.hpp"
#include "runtime/support/random.hpp"

namespace bmc {
namespace {

using plan::Index;
using plan::kLineLanes;
using plan::Tensor;

using Weights = std::vector<std::pair<double, double>>;  // for each state of a unit

// Never a state of weight 0.
std::uint8_t drawn_state(Weights& weights, double top, double uniform) {
  double total = 0;
  for (auto& [mantissa, exponent] : weights) {
    if (exponent != top) mantissa = std::ldexp(mantissa, static_cast<int>(std::max(exponent - top, -2e3)));
    total += mantissa;
  }
  // Counting has no branch to mispredict. The last sum is the total itself, which the target stays below.
  const double target = std::min(uniform * total, total * (1 - 0x1p-52));
  std::uint8_t passed = 0;
  for (double sum = 0; const auto& weight : weights) passed += (sum += weight.first) <= target ? 1 : 0;
  return std::min<std::size_t>(passed, weights.size() - 1);  // all are passed if Z is 0
}

class Run {
 public:
  Run(const ContractionTask& task, const Query& query)
      : task_(task),
        query_(query),
        fusion_(task.tables.fusion),
        plane_(task.tables.plane_bytes() / sizeof(double)),
        job_{.words = task.program.words.data(),
             .plane_bytes = task.tables.plane_bytes(),
             .reports = reports_.data()},
        result_{.on = std::vector<std::uint8_t>(query.network.unit_count() * task.states)} {
    void* first = task.memory.get();
    std::size_t room = codegen::kLineBytes;
    job_.arena = static_cast<double*>(std::align(codegen::kLineBytes, 1, first, room));
    job_.threaded = tbb::this_task_arena::max_concurrency() > 1 ? 1 : 0;
  }

  std::optional<Contracted> run() && {
    const bool back = task_.states > 0;
    const auto& actions = back ? task_.tables.schedule.there_and_back : task_.tables.schedule.total;
    double cycles = 0;
    for (const plan::PassAction& action : actions)
      cycles += action.back ? 0 : fusion_.passes[action.pass].cycles;
    for (std::size_t index = 0; index < actions.size(); ++index) {
      const plan::PassAction& action = actions[index];
      const plan::Pass& pass = fusion_.passes[action.pass];
      job_.action = job_.words + (back ? task_.program.there_and_back : task_.program.total)[index];
      for (std::size_t input = 0; input < pass.inputs.size(); ++input) {
        const Tensor& tensor = fusion_.tree.tensors[pass.inputs[input]];
        const std::uint32_t place = action.inputs[input].values;
        if (!tensor.is_factor() || place == kNone) continue;
        *line(place) = 1;
        tensor.holds_couplings() ? make_couplings(tensor, line(place + 1))
                                 : make_potential(tensor, line(place + 1));
      }
      if (action.back) {
        follow_back(action.pass);
        continue;
      }
      if (!go_forward(action)) return std::nullopt;
      if (query_.on_step) query_.on_step(static_cast<std::size_t>(query_.plan.work() * pass.cycles / cycles));
    }
    return std::move(result_);
  }

 private:
  [[nodiscard]] double* line(std::size_t place) const { return job_.arena + (place * kLineLanes); }
  [[nodiscard]] UnitId unit_of(Index index) const { return query_.plan.steps[index].unit; }

  void make_potential(const Tensor& factor, double* entry) const {
    const std::vector<Compensated> table = query_.table_of(
        factor.indices.empty() ? Potential{} : query_.plan.potentials[factor.potential], task_.whole_terms);
    for (const std::uint32_t own : entries_in_potential(query_.network, query_.plan, factor))
      task_.rules.write(table[own].value(), 0, entry++, plane_);
  }

  void make_couplings(const Tensor& factor, double* entry) const {
    const auto term = [&](double value) { return task_.whole_terms ? std::round(value) : value; };
    const UnitId unit = unit_of(factor.indices[0]);
    const double off = query_.network.off_value();
    std::vector<double> fields{factor.has_field ? term(query_.scaled(query_.network.biases[unit])) : 0};
    std::vector<double> weights(factor.indices.size());
    for (const Adjacency::Link& link : query_.adjacency[unit]) {
      const double weight = query_.scaled(query_.network.edges[link.edge].weight);
      const auto arm = std::ranges::find(factor.indices, query_.plan.step_of[link.unit]);
      if (arm != factor.indices.end()) weights[arm - factor.indices.begin()] = term(weight);
      if (query_.is_clamped(link.unit) && factor.has_field)
        fields[0] += term(weight * query_.clamps[link.unit]);
    }
    for (std::size_t arm = weights.size(); --arm > 0;) {
      for (std::size_t state = 0, states = fields.size(); state < states; ++state) {
        fields.push_back(fields[state] + weights[arm]);
        fields[state] += weights[arm] * off;
      }
    }
    for (const double value : {off, 1.0}) {
      for (const double field : fields)
        task_.rules.write(value * field, factor.has_field ? value : 0, entry++, plane_);
    }
  }

  void for_tasks(std::uint32_t pass, const std::function<void(std::size_t)>& work) const {
    const std::size_t count = task_.tables.schedule.tasks[pass].count;
    const auto unless_cancelled = [&](std::size_t index) {
      const DefaultArithmetic arithmetic;
      query_.job.throw_if_cancelled();
      work(index);
    };
    if (count > 1 && job_.threaded != 0) return tbb::parallel_for(std::size_t{0}, count, unless_cancelled);
    for (std::size_t index = 0; index < count; ++index) unless_cancelled(index);
  }

  bool go_forward(const plan::PassAction& action) {
    for_tasks(action.pass, [&](std::size_t index) { task_.module.task(&job_, index); });
    if (action.pass + 1 == fusion_.passes.size()) {
      result_.scale_exponent = job_.scale_exponent;
      for (std::size_t part = 0; part < task_.module.parts; ++part)
        result_.total.push_back(line(action.result + 1)[part * plane_]);
    }
    return task_.module.finish(&job_) == 0;
  }

  // For each index of a tensor, its unit's choices in all states, and its stride.
  using Axes = std::vector<std::pair<const std::uint8_t*, std::size_t>>;

  [[nodiscard]] std::uint8_t* choices_of(Index index) { return &result_.on[unit_of(index) * task_.states]; }

  [[nodiscard]] Axes axes_of(const Tensor& tensor, const plan::Strides& strides) {
    Axes axes;
    for (const Index index : tensor.indices) axes.emplace_back(choices_of(index), strides[index]);
    return axes;
  }

  // Where a state meets a tensor, as far as its units are chosen yet. The others are 0.
  static std::size_t offset(const Axes& axes, std::size_t state) {
    std::size_t sum = 0;
    for (const auto& [choices, stride] : axes) sum += stride * choices[state];
    return sum;
  }

  // One sum of a pass, as it lies in the scratch space.
  struct Choice {
    struct Operand {
      std::size_t place;
      std::size_t between_terms;
      Axes axes;
    };
    std::uint8_t* chosen;
    std::uint32_t terms;
    std::vector<Operand> operands;
  };

  [[nodiscard]] std::vector<Choice> choices_in(const plan::Pass& pass) {
    std::vector<Choice> choices;
    for (auto member = pass.members.rbegin(); member != pass.members.rend(); ++member) {
      const Tensor& tensor = fusion_.tree.tensors[*member];
      if (tensor.summed == kNone) continue;
      Choice& choice =
          choices.emplace_back(Choice{choices_of(tensor.summed), fusion_.tree.sizes[tensor.summed]});
      for (const std::uint32_t operand : std::span(tensor.operands).first(tensor.summed_operands())) {
        const plan::Strides strides = fusion_.in_tile(pass, operand);
        choice.operands.push_back({task_.program.remade_at[operand], strides[tensor.summed],
                                   axes_of(fusion_.tree.tensors[operand], strides)});
      }
    }
    return choices;
  }

  void choose(const Choice& choice, const double* scratch, std::size_t state, double uniform,
              Weights& weights) const {
    std::array<const double*, 3> room{};
    const std::span factors = std::span(room).first(choice.operands.size());
    std::ranges::transform(choice.operands, factors.begin(), [&](const Choice::Operand& operand) {
      return scratch + (operand.place * kLineLanes) + offset(operand.axes, state);
    });
    weights.resize(choice.terms);
    for (auto& weight : weights) {
      weight = task_.rules.weigh(factors, plane_);
      for (std::size_t which = 0; which < factors.size(); ++which)
        factors[which] += choice.operands[which].between_terms;
    }
    const auto largest = std::ranges::max_element(weights, {}, &Weights::value_type::second);
    choice.chosen[state] = task_.rules.takes_largest ? largest - weights.begin()
                                                     : drawn_state(weights, largest->second, uniform);
  }

  // The indices of the pass's result are chosen already, so each state lies in one tile. Only those are made
  // again.
  void follow_back(std::uint32_t index) {
    const plan::Pass& pass = fusion_.passes[index];
    const plan::Tasks& tasks = task_.tables.schedule.tasks[index];
    Axes tile_axes;
    std::size_t tiles = 1;
    for (const Index outer : pass.outer)
      tile_axes.emplace_back(choices_of(outer), std::exchange(tiles, tiles * fusion_.tree.sizes[outer]));
    std::vector<std::pair<std::size_t, std::size_t>> by_tile(task_.states);
    for (std::size_t state = 0; state < task_.states; ++state)
      by_tile[state] = {offset(tile_axes, state), state};
    std::ranges::sort(by_tile);
    const std::vector<Choice> choices = choices_in(pass);
    const std::uint64_t seed = derive_seed(task_.seed, index);
    const std::size_t tiles_in_task = tiles / tasks.count;
    for_tasks(index, [&](std::size_t task) {
      std::size_t made = kNone;
      Weights weights;
      for (const auto& [tile, state] : std::ranges::equal_range(
               by_tile, task, {}, [&](const auto& entry) { return entry.first / tiles_in_task; })) {
        if (std::exchange(made, tile) != tile) task_.module.tile(&job_, tile, task);
        RandomStream random(derive_seed(seed, state));  // its own, so that threads change nothing
        for (const Choice& choice : choices)
          choose(choice, line(task * job_.threaded * tasks.scratch_lines), state, random.uniform(), weights);
      }
    });
  }

  const ContractionTask& task_;
  const Query& query_;
  const plan::Fusion& fusion_;
  std::size_t plane_;
  std::array<codegen::TaskReport, plan::kMostTasks> reports_;
  codegen::ContractionJob job_;
  Contracted result_;
};

}  // namespace

std::optional<Contracted> run_contractions(const ContractionTask& task, const Query& query) {
  return Run(task, query).run();
}

}  // namespace bmc
