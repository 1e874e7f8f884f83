#include "compiler/driver/commands.hpp"
#include "compiler/sema/arguments.hpp"
#include "runtime/network/spelling.hpp"
#include "runtime/support/error.hpp"

namespace bmc::driver {

formats::Format format_of_network(const Options& options) {
  return options.format.value_or(formats::format_of_extension(options.network).value_or(formats::Format::Bm));
}

void require_bm_output(const Options& options) {
  if (formats::format_of_extension(options.output).value_or(formats::Format::Bm) != formats::Format::Bm)
    throw UsageError("a trained model is saved as a .bm file; `bmc convert` makes other formats of it");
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

std::unique_ptr<AtomicFile> open_output(const std::string& file, const Options& options) {
  if (file.empty()) return nullptr;
  const std::string extension = std::filesystem::path(file).extension();
  if (&file == &options.plot && !extension.empty() && !equal_ignoring_case(extension, ".svg"))
    throw UsageError(fmt::format("--plot draws SVG, so '{}' should end in .svg", file));
  // Training may save a .bm file over the one that it started from.
  const bool continues =
      &file == &options.output && options.saves_model && format_of_network(options) == formats::Format::Bm;
  for (const std::string* input : {&options.network, &options.data, &options.validation, &options.evidence}) {
    std::error_code absent;
    if (std::filesystem::equivalent(file, *input, absent) && (!continues || input != &options.network)) {
      throw UsageError(fmt::format("'{}' is read by this command, so it cannot be written too", file));
    }
  }
  for (const std::string* other : {&options.output, &options.table, &options.trace, &options.plot,
                                   &options.partition_file, &options.marginal_file}) {
    if (other != &file && *other == file && !file.starts_with("/dev/"))
      throw UsageError(fmt::format("two results cannot both be written to '{}'", file));
  }
  return std::make_unique<AtomicFile>(options.engine.job.ranks->rank() == 0 ? file : "/dev/null");
}

Dataset load_data(const std::string& file, const Network& network, const ReadOptions& reading,
                  const Console& console) {
  DataFile read = read_data(file, network, reading);
  if (!read.unused_columns.empty()) console.note(read.note_of_unused_columns(file));
  return std::move(read.data);
}

}  // namespace bmc::driver
