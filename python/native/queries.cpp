// The commands, with results as dicts and arrays.
#include <algorithm>
#include <cmath>
#include <sstream>

#include "bindings.hpp"
#include "compiler/driver/training_report.hpp"
#include "compiler/query/conditioned.hpp"
#include "compiler/query/infer.hpp"
#include "compiler/query/predict.hpp"
#include "compiler/query/score.hpp"
#include "compiler/search/search.hpp"
#include "compiler/sema/arguments.hpp"
#include "runtime/network/source_text.hpp"

namespace bmc::python {
namespace {

using namespace nb::literals;
using sema::Model;

nb::dict dict_of(const auto&... entries) {
  return nb::borrow<nb::dict>(nb::module_::import_("builtins").attr("dict")(entries...));
}

std::string engine_name(EngineKind kind) {
  return std::string(name_of(kind));
}

std::vector<double> clamps_of(const Command& command, const Model& model) {
  std::vector<double> clamps = sema::read_clamps(command.options.clamps, model);
  sema::require_inputs(model.network, clamps);
  return clamps;
}

nb::dict check(const Model& model, const Words& flags) {
  Command command("check", flags);
  std::vector<plan::Phase> phases;
  command.run([&] { phases = plan_network(model.network, command.options.engine); });
  return dict_of("decimatable"_a = decimatable(phases), "width"_a = width_of(phases),
                 "engine"_a = engine_name(engine_of(phases)));
}

nb::dict quantities(const Quantities& found, const std::optional<gibbs::SampledMoments>& moments,
                    Moments gibbs::SampledMoments::* part) {
  nb::dict result = dict_of("log_z"_a = found.log_z, "means"_a = found.means,
                            "correlations"_a = found.correlations, "gradient"_a = found.gradient);
  if (moments) {
    const auto& [energy, magnetization] = (*moments).*part;
    result["energy"] = std::pair(energy.mean, energy.variance);
    result["magnetization"] = std::pair(magnetization.mean, magnetization.variance);
  }
  return result;
}

nb::dict infer(const Model& model, const Words& flags) {
  Command command("infer", flags);
  const driver::Options& options = command.options;
  Inference found;
  command.run([&] {
    found = bmc::infer(model.network, clamps_of(command, model), options.engine,
                       sema::read_pairs(options.pairs, model), options.moments);
  });
  Words pairs;
  for (const auto& [a, b] : found.other_pairs) pairs.push_back(model.network.pair_name(a, b));
  return dict_of("engine"_a = engine_name(found.engine), "pairs"_a = pairs,
                 "values"_a = quantities(found, found.moments, &gibbs::SampledMoments::value),
                 "errors"_a = found.errors ? nb::object(quantities(*found.errors, found.moments,
                                                                   &gibbs::SampledMoments::error))
                                           : nb::none());
}

nb::dict score(const Model& model, const Source& data, bool per_row, const Words& flags) {
  Command command("score", flags);
  const EngineOptions& engine = command.options.engine;
  Scoring found;
  std::size_t rows = 0;
  command.run([&] {
    const Dataset read = data.read(model.network, engine, Purpose::Score);
    rows = read.filled_records();
    found = bmc::score(model.network, plan_network(model.network, engine), read, per_row, engine);
  });
  const auto value = [](const std::optional<gibbs::Estimate>& estimate) {
    return estimate ? std::optional(estimate->value) : std::nullopt;
  };
  return dict_of(
      "loss"_a = found.loss.total, "loss_stderr"_a = found.loss.total_error,
      "information_gain"_a = value(found.information_gain), "divergence"_a = value(found.divergence),
      "gradient"_a = found.loss.gradient, "rows"_a = rows, "total_weight"_a = found.total_weight,
      "engine"_a = engine_name(found.engine), "log_p"_a = per_row ? to_array(found.log_p) : nb::none());
}

nb::tuple train(const Model& model, const Source& data, const std::optional<Source>& validation,
                const Words& flags) {
  Command command("train", flags);
  driver::Options& options = command.options;
  options.training.interrupted = command.asked_to_finish();
  std::vector<double> values;
  std::ostringstream report;
  const nb::object interruption = command.run_to_best_so_far([&] {
    const Dataset read = data.read(model.network, options.engine, Purpose::Fit);
    std::optional<Dataset> held_out;
    if (validation) held_out = validation->read(model.network, options.engine, Purpose::Validate);
    const TrainedModel trained =
        bmc::train(model.network, read, held_out ? &*held_out : nullptr, options.training, options.engine);
    driver::print_training_json(report, trained, options);
    values = trained.network.values;
  });
  return nb::make_tuple(to_array(values), report.str(), interruption);
}

nb::tuple find_network(const Source& data, const std::optional<Source>& validation, const Words& inputs,
                       const Words& outputs, const Words& flags) {
  Command command("search", flags);
  driver::Options& options = command.options;
  std::string text;
  std::ostringstream report;
  const nb::object interruption = command.run_to_best_so_far([&] {
    const Table table = data.is_file ? Table{data.table.name, read_file(data.table.name)} : data.table;
    options.roles.inputs = inputs;
    options.roles.outputs = outputs;
    const Survey survey = survey_table(table, data.reading, options.roles, search::kMostColumns);
    std::ranges::for_each(survey.notes, options.engine.on_note);
    const Dataset read = read_data(table, survey.network, survey.reading).data;
    std::optional<Dataset> held_out;
    if (validation)
      held_out = validation->read(survey.network, options.engine, survey.reading.to(Purpose::Validate));
    options.searching.interrupted = command.asked_to_finish();
    options.searching.on_note = options.engine.on_note;
    const search::Found found =
        search::find_network(survey.network, read, held_out ? &*held_out : nullptr, options.searching);
    text = network_source(found.network);
    driver::Json::print(report, [&](driver::Json& json) { driver::write_search(json, found, survey); });
  });
  return nb::make_tuple(text, report.str(), interruption);
}

nb::object predict(const Model& model, const Source& data, const Words& flags) {
  Command command("predict", flags);
  const driver::Options& options = command.options;
  std::vector<double> by_record;
  command.run([&] {
    const Dataset read =
        data.read(model.network, {.job = options.engine.job}, Purpose::Predict, options.impute);
    const std::vector<double> values = bmc::predict(model.network, read, options.map, options.engine).values;
    const std::size_t width = read.format.output_count();
    by_record.assign(read.record_count * width, NAN);
    for (std::size_t record = 0; record < read.record_count; ++record) {
      if (const std::size_t row = read.row_of_record[record]; row != kNone)
        std::ranges::copy(std::span(values).subspan(row * width, width), &by_record[record * width]);
    }
  });
  return to_array(std::move(by_record));
}

// Returns the inputs, the outputs and the weights of the distinct rows, or of all in their order.
nb::tuple arrays(const Model& model, const Source& data, bool with_outputs, bool merged) {
  Command command;
  std::vector<double> cells;
  std::vector<double> weights;
  std::size_t rows = 0;
  command.run([&] {
    const Dataset read = data.read(model.network, {.job = command.options.engine.job},
                                   merged ? Purpose::Fit : Purpose::Predict, with_outputs);
    rows = merged ? read.size() : read.record_count;
    for (std::size_t index = 0; index < rows; ++index)
      std::ranges::copy(read.cells(merged ? index : read.row_of_record[index]), std::back_inserter(cells));
    weights = read.weights;
  });
  return nb::make_tuple(rows, to_array(std::move(cells)), to_array(std::move(weights)));
}

nb::object sample(const Model& model, const Words& flags) {
  Command command("sample", flags);
  const driver::Options& options = command.options;
  std::vector<double> states;
  command.run([&] {
    const std::vector<double> clamps = clamps_of(command, model);
    states.reserve(options.count * clamps.size());
    StateQueries(model.network, clamps, options.engine)
        .sample(clamps, options.count, [&](const std::vector<double>& state) {
          options.engine.job.throw_if_cancelled();
          states.insert(states.end(), state.begin(), state.end());
        });
  });
  return to_array(std::move(states));
}

nb::dict map(const Model& model, const Words& flags) {
  Command command("map", flags);
  LeastEnergy least;
  bool exact = true;
  command.run([&] {
    const std::vector<double> clamps = clamps_of(command, model);
    const StateQueries queries(model.network, clamps, command.options.engine);
    least = queries.least_energy(clamps);
    exact = queries.exact();
  });
  return dict_of("exact"_a = exact, "energy"_a = least.energy, "state"_a = least.found.state,
                 "ground_states"_a = least.found.count);
}

}  // namespace

void bind_queries(nb::module_& module) {
  module.def("check", check)
      .def("infer", infer)
      .def("score", score)
      .def("train", train)
      .def("search", find_network);
  module.def("predict", predict).def("arrays", arrays).def("sample", sample).def("map", map);
}

}  // namespace bmc::python
