#include "compiler/query/request.hpp"

#include "compiler/front/sema/arguments.hpp"
#include "runtime/model/propagation.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"
#include "runtime/support/option_names.hpp"

namespace bmc {
namespace {

void tell(const EngineOptions& engine, const std::vector<std::string>& notes) {
  if (engine.on_note) std::ranges::for_each(notes, engine.on_note);
}

}  // namespace

formats::Format format_of_network(const Request& request) {
  return request.format.value_or(formats::format_of_extension(request.network).value_or(formats::Format::Bm));
}

sema::Model load_model(const Request& request) {
  return read_model(request, read_file(request.network));
}

sema::Model read_model(const Request& request, std::string_view text) {
  const formats::Format format = format_of_network(request);
  if (request.units && format != formats::Format::Coo)
    throw UsageError(option("units") + " is only for COO files, since other formats state their coding");
  const sema::Overrides overrides = sema::read_overrides(request.defines);
  sema::Model model = formats::read_model({request.network, text}, format, request.units, overrides);
  model.network.temperature = request.temperature.value_or(model.network.temperature);
  return model;
}

std::vector<double> load_clamps(const Request& request, const sema::Model& model) {
  std::vector<double> clamps = sema::read_clamps(request.clamps, model);
  if (!request.evidence.empty()) {
    tell(request.engine,
         formats::read_evidence({request.evidence, read_file(request.evidence)}, model.network, clamps));
  }
  sema::require_inputs(model.network, clamps);
  return with_forced_units(model.network, clamps);
}

Dataset load_data(const DataSource& source, const Network& network, const ReadOptions& reading,
                  const EngineOptions& engine) {
  DataFile read = std::visit([&](const auto& table) { return read_data(table, network, reading); }, source);
  tell(engine, read.notes);
  const bool models_inputs = network.objective == Objective::Joint && !network.inputs().empty();
  if (reading.purpose == Purpose::Validate && !models_inputs &&
      sum_over(*read.data.holders, read.data.has_known_outputs() ? 1 : 0) == 0)
    throw InputError(read.data.source, "every output is missing, so these rows cannot validate a model");
  return std::move(read.data);
}

Dataset load_rows_to_predict(const DataSource& source, const Network& network, const Request& request,
                             const EngineOptions& engine) {
  if (network.outputs().empty())
    throw InputError(fmt::format("'{}' has no outputs to predict", network.name));
  ReadOptions reading = request.reading.to(Purpose::Predict);
  reading.with_outputs = request.impute;
  return load_data(source, network, reading, engine);
}

}  // namespace bmc
