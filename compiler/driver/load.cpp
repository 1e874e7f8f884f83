#include "compiler/driver/commands.hpp"
#include "compiler/sema/arguments.hpp"
#include "runtime/support/error.hpp"

namespace bmc::driver {

formats::Format format_of_network(const Options& options) {
  return options.format.value_or(formats::format_of_extension(options.network).value_or(formats::Format::Bm));
}

sema::Model load_model(const Options& options) {
  return read_model(options, read_file(options.network));
}

sema::Model read_model(const Options& options, std::string_view text) {
  const formats::Format format = format_of_network(options);
  if (options.units && format != formats::Format::Coo)
    throw UsageError("--units is only for COO files, since other formats state their coding");
  const sema::Overrides overrides = sema::read_overrides(options.defines);
  sema::Model model = formats::read_model({options.network, text}, format, options.units, overrides);
  model.network.temperature = options.temperature.value_or(model.network.temperature);
  if (!options.name.empty()) model.network.name = options.name;
  return model;
}

std::vector<double> load_clamps(const Options& options, const sema::Model& model, const Console& console) {
  std::vector<double> clamps = sema::read_clamps(options.clamps, model);
  if (!options.evidence.empty()) {
    for (const std::string& note :
         formats::read_evidence({options.evidence, read_file(options.evidence)}, model.network, clamps))
      console.note(note);
  }
  sema::require_inputs(model.network, clamps);
  return clamps;
}

Dataset load_data(const std::string& file, const Network& network, const ReadOptions& reading,
                  const Console& console) {
  DataFile read = read_data(file, network, reading);
  for (const std::string& note : read.notes) console.note(note);
  return std::move(read.data);
}

}  // namespace bmc::driver
