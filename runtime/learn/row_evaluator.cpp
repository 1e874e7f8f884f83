#include "runtime/learn/row_evaluator.hpp"

#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_reduce.h>
#include <utility>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "runtime/model/spelling.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/random.hpp"
#include "runtime/support/text.hpp"

namespace bmc {

namespace {

constexpr std::size_t kLeastChainsForRow = 16;

// About `count` rows or fewer whose weights are more alike, since each gets the same number of chains. Few
// rows all stay, the heavy ones several times over; many are picked in proportion to weight.
RowSet minibatch(const RowSet& set, std::size_t count, RandomStream& random) {
  RowSet batch{.clamp_inputs = set.clamp_inputs, .clamp_outputs = set.clamp_outputs};
  const double share = std::reduce(set.weights.begin(), set.weights.end()) /
                       static_cast<double>(std::min(count, set.rows.size()));
  if (set.rows.size() <= count) {
    for (std::size_t index = 0; index < set.rows.size(); ++index) {
      const double copies = std::max(1.0, std::floor(set.weights[index] / share));
      batch.rows.insert(batch.rows.end(), static_cast<std::size_t>(copies), set.rows[index]);
      batch.weights.resize(batch.rows.size(), set.weights[index] / copies);
    }
    return batch;
  }
  double position = random.uniform();
  for (std::size_t index = 0; index < set.rows.size(); ++index) {
    position += set.weights[index] / share;
    if (position < 1) continue;
    batch.rows.push_back(set.rows[index]);
    batch.weights.push_back(std::floor(position) * share);
    position -= std::floor(position);
  }
  return batch;
}

}  // namespace

void Sum::add(const Sum& other, double scale) {
  total += scale * other.total;
  gradient.resize(std::max(gradient.size(), other.gradient.size()));
  for (std::size_t index = 0; index < other.gradient.size(); ++index)
    gradient[index] += scale * other.gradient[index];
  total_error = std::hypot(total_error, scale * other.total_error);
  gradient_errors.resize(std::max(gradient_errors.size(), other.gradient_errors.size()));
  for (std::size_t index = 0; index < other.gradient_errors.size(); ++index) {
    gradient_errors[index] = std::hypot(gradient_errors[index], scale * other.gradient_errors[index]);
  }
}

RowSet all_rows(const Dataset& data) {
  RowSet all{std::vector<std::uint32_t>(data.size()), std::vector<double>(data.size())};
  std::iota(all.rows.begin(), all.rows.end(), 0);
  return all;
}

void refuse_row(const Network& network, const Dataset& data, std::size_t row, bool with_outputs) {
  const std::vector<double> clamps = clamps_of_row(network, data, row, with_outputs);
  const auto holds = [&](Literal one) {
    return !std::isnan(clamps[one.unit]) && value_of(one, clamps[one.unit]) == 1;
  };
  const auto shown = [&](Literal one) {
    return fmt::format("{}={}", network.unit_name(one.unit), state_label(network, one.unit, one.state));
  };
  for (const Product& product : network.forbidden) {
    if (!product.empty() && std::ranges::all_of(product, holds))
      throw ForbiddenError(data.place_of(row),
                           fmt::format("this row has {}, which the network forbids", listed(product, shown)));
  }
  throw ForbiddenError(data.place_of(row), fmt::format("the network forbids every state that agrees with {}",
                                                       with_outputs ? "this row" : "the inputs of this row"));
}

Clamping RowSet::clamping(const Dataset& data) const {
  if (!clamp_outputs)
    return clamp_inputs || data.format.input_count() == 0 ? Clamping::Inputs : Clamping::Nothing;
  return !rows.empty() && rows.back() >= data.complete_rows ? Clamping::Any : Clamping::Visible;
}

// Enough rows to pay for an exact call's set-up, and few enough that their unpacked cells stay in the cache.
std::size_t RowEvaluator::chunk_rows(bool exact) const {
  return exact ? std::clamp<std::size_t>((std::size_t{1} << 15U) / network_.unit_count() / 16 * 16, 128, 1024)
               : 16;
}

RowEvaluator::RowEvaluator(const Engine& engine, const Network& network, Effort effort)
    : engine_(engine),
      network_(network),
      effort_(std::move(effort)),
      scratch_(engine.most_workspaces, [&engine] { return Scratch{Workspace(engine)}; }) {}

void RowEvaluator::run_chunk(const Dataset& data, const RowSet& set, std::size_t first, const Effort& effort,
                             bmc_call call) const {
  const auto scratch = scratch_.borrow();
  const RowFormat& format = data.format;
  // Where the outputs are sampled, the call's own rows and a spread of the rest serve as examples.
  const bool wants_examples = !set.clamp_outputs && !engine_.is_exact(set.clamping(data));
  const std::size_t own = set.clamp_inputs || set.clamp_outputs ? call.rows : 0;
  const std::size_t others =
      wants_examples ? std::min(data.size(), gibbs::starts_worth_trying(effort.samples, effort.runs)) : 0;
  scratch->inputs.resize((own + others) * format.input_count());
  scratch->outputs.resize((own + others) * format.output_count());
  for (std::size_t index = 0; index < own + others; ++index) {
    const char* row = data.row(index < own ? set.rows[first + index] : (index - own) * data.size() / others);
    format.unpack_inputs(row, scratch->inputs.data() + (index * format.input_count()));
    if (set.clamp_outputs || others > 0)
      format.unpack_outputs(row, scratch->outputs.data() + (index * format.output_count()));
  }
  call.size = sizeof call;
  call.temperature = network_.temperature;
  call.seed = derive_seed(effort.seed, (4 * first) + static_cast<std::size_t>(set.clamping(data)));
  call.samples = effort.samples;
  call.runs = effort.runs;
  call.inputs = set.clamp_inputs ? scratch->inputs.data() : nullptr;
  call.outputs = set.clamp_outputs ? scratch->outputs.data() : nullptr;
  call.workspace = scratch->workspace.get();
  engine_.evaluate(Quantity::LogZ, call, engine_.job,
                   {others > 0 ? own + others : 0, scratch->inputs.data(), scratch->outputs.data()});
}

// An engine does not tell which row is at fault. This finds the first in the file, whichever thread met one.
void RowEvaluator::naming_forbidden_rows(const Dataset& data, const RowSet& set, const double* params,
                                         const std::function<void()>& work) const {
  try {
    work();
  } catch (const ForbiddenError&) {
    if (data.line_of_row.empty() ||
        (!set.clamp_outputs && (!set.clamp_inputs || data.format.input_count() == 0)))
      throw;
    RowSet in_order = set;
    std::ranges::sort(in_order.rows, {}, [&](std::uint32_t row) { return data.line_of_row[row]; });
    const auto fails = [&](std::size_t first, std::size_t rows) {
      try {
        double total = 0;
        run_chunk(data, in_order, first, {effort_.seed, effort_.samples, 1},
                  {.params = params, .rows = rows, .total = &total});
        return false;
      } catch (const ForbiddenError&) {
        return true;
      }
    };
    for (std::size_t first = 0; first < set.rows.size(); first += chunk_rows(true)) {
      const std::size_t rows = std::min(chunk_rows(true), set.rows.size() - first);
      if (!fails(first, rows)) continue;
      for (std::size_t index = first; index < first + rows; ++index) {
        if (fails(index, 1)) refuse_row(network_, data, in_order.rows[index], set.clamp_outputs);
      }
    }
    throw;
  }
}

Sum RowEvaluator::sum(const Dataset& data, const RowSet& set, const double* params, bool with_gradient,
                      std::span<double> values) const {
  Sum result;
  naming_forbidden_rows(data, set, params,
                        [&] { result = sum(data, set, params, with_gradient, values, effort_); });
  return result;
}

Sum RowEvaluator::sum(const Dataset& data, const RowSet& set, const double* params, bool with_gradient,
                      std::span<double> values, const Effort& effort) const {
  const bool exact = engine_.is_exact(set.clamping(data));
  const std::size_t size = chunk_rows(exact);
  const std::size_t chunks = (set.rows.size() + size - 1) / size;
  const auto sum_chunk = [&](std::size_t chunk) {
    const std::size_t first = chunk * size;
    Sum result{.gradient = std::vector<double>(with_gradient ? network_.values.size() : 0)};
    if (!exact && effort.runs != 1) result.gradient_errors = result.gradient;
    run_chunk(data, set, first, effort,
              {.params = params,
               .rows = std::min(size, set.rows.size() - first),
               .row_weights = &set.weights[first],
               .values = values.empty() ? nullptr : &values[first],
               .total = &result.total,
               .gradient = result.gradient.empty() ? nullptr : result.gradient.data(),
               .total_stderr = &result.total_error,
               .gradient_stderr = result.gradient_errors.empty() ? nullptr : result.gradient_errors.data()});
    return result;
  };
  if (ranks().size() > 1 && ((!exact && effort.runs != 1) || (!set.clamp_inputs && !set.clamp_outputs))) {
    Sum all;  // the engine itself spreads these calls
    for (std::size_t chunk = 0; chunk < chunks; ++chunk) all.add(sum_chunk(chunk));
    return all;
  }

  const Ranks& sharers = data.holders->size() > 1 ? one_process() : ranks();
  std::ranges::fill(values, 0);
  Sum sum = tbb::parallel_deterministic_reduce(
      tbb::blocked_range<std::size_t>(0, chunks, 1), Sum{},
      [&](const tbb::blocked_range<std::size_t>& chunk, const Sum& nothing) {
        return sharers.owns(chunk.begin()) ? sum_chunk(chunk.begin()) : nothing;
      },
      [](Sum left, const Sum& right) {
        left.add(right);
        return left;
      });
  if (ranks().size() == 1) return sum;
  sharers.add_up(values);
  sum.gradient.resize(with_gradient ? network_.values.size() : 0);
  sum.gradient.push_back(sum.total);
  ranks().add_up(sum.gradient);
  sum.total = sum.gradient.back();
  sum.gradient.pop_back();
  return sum;
}

std::vector<double> RowEvaluator::quick_gradient(const Dataset& data, const RowSet& set, const double* params,
                                                 std::size_t samples, std::uint64_t seed) const {
  RandomStream random(seed);
  const RowSet batch = engine_.is_exact(set.clamping(data))
                           ? set
                           : minibatch(set, std::max<std::size_t>(1, samples / kLeastChainsForRow), random);
  const std::size_t rows = std::max<std::size_t>(1, batch.rows.size());
  std::vector<double> gradient;
  naming_forbidden_rows(data, set, params, [&] {
    gradient = sum(data, batch, params, true, {}, {seed, (samples + rows - 1) / rows, 1}).gradient;
  });
  gradient.resize(network_.values.size());
  return gradient;
}

void RowEvaluator::for_each_means(const Dataset& data, const RowSet& set, const double* params,
                                  const std::function<void(const RowMeans&)>& visit) const {
  const std::size_t units = network_.unit_count();
  const bool exact = engine_.is_exact(set.clamping(data));
  const bool categorical =
      std::ranges::any_of(network_.state_counts, [](int count) { return count != 0 && count != 2; });
  const std::size_t states = categorical ? network_.state_starts().back() : 0;
  const auto visit_chunk = [&](std::size_t first) {
    const std::size_t rows = std::min(chunk_rows(exact), set.rows.size() - first);
    std::vector<double> means(rows * units);
    std::vector<double> marginals(rows * states);
    const std::size_t judged = categorical ? states : units;
    std::vector<double> errors(rows * judged);
    bmc_call call{.params = params, .rows = rows, .means = means.data()};
    (categorical ? call.marginals_stderr : call.means_stderr) = errors.data();
    if (categorical) call.marginals = marginals.data();
    run_chunk(data, set, first, effort_, call);
    for (std::size_t index = 0; index < rows; ++index) {
      const double error = std::ranges::max(std::span(errors).subspan(index * judged, judged));
      visit({first + index, std::span(means).subspan(index * units, units),
             categorical ? error : error / (1 - network_.off_value()),
             std::span(marginals).subspan(index * states, states)});
    }
  };
  naming_forbidden_rows(data, set, params, [&] {
    tbb::parallel_for(std::size_t{0}, set.rows.size(), chunk_rows(exact), visit_chunk);
  });
}

}  // namespace bmc
