#include "compiler/driver/outputs.hpp"

#include <algorithm>

#include "runtime/model/spelling.hpp"
#include "runtime/support/error.hpp"

namespace bmc::driver {
namespace {

using Names = std::vector<const std::string*>;

Names given(Names names) {
  std::erase_if(names, [](const std::string* name) { return name->empty(); });
  return names;
}

Names inputs_of(const Options& options) {
  return given({&options.network, &options.data, &options.validation, &options.evidence});
}

Names outputs_of(const Options& options) {
  return given({&options.output, &options.table, &options.trace, &options.plot, &options.per_row,
                &options.partition_file, &options.marginal_file});
}

std::ptrdiff_t standard_streams_in(const Names& names) {
  return std::ranges::count_if(names, [](const std::string* name) { return *name == kStandardStream; });
}

bool writes(const Options& options) {
  return options.engine.job.ranks->rank() == 0;
}

void check_formats(const Options& options) {
  const std::string extension = std::filesystem::path(options.plot).extension();
  if (!extension.empty() && !equal_ignoring_case(extension, ".svg"))
    throw UsageError(fmt::format("--plot draws SVG, so '{}' should end in .svg", options.plot));
  if (options.saves_model &&
      formats::format_of_extension(options.output).value_or(formats::Format::Bm) != formats::Format::Bm)
    throw UsageError("a trained model is saved as a .bm file; `bmc convert` makes other formats of it");
}

void check_streams(const Options& options) {
  if (standard_streams_in(inputs_of(options)) > (options.mpi ? 0 : 1)) {
    throw UsageError(options.mpi ? "every rank reads the files, so with --mpi none can be standard input"
                                 : "only one file can be read from standard input");
  }
  if (standard_streams_in(outputs_of(options)) + (options.json ? 1 : 0) > 1)
    throw UsageError("only one result can be written to standard output, and --json is one");
  if (options.training.checkpoint_every > 0 && is_stream(options.output) && options.output != "/dev/null") {
    throw UsageError(fmt::format("--checkpoint-every needs a file that it can replace, which '{}' is not",
                                 options.output));
  }
}

}  // namespace

void check_files(const Options& options) {
  check_formats(options);
  check_streams(options);
  const Names outputs = outputs_of(options);
  for (const std::string* output : outputs) {
    // Training may save a .bm file over the one that it started from.
    const bool continues = output == &options.output && options.saves_model && !is_stream(*output) &&
                           format_of_network(options) == formats::Format::Bm;
    for (const std::string* input : inputs_of(options)) {
      if (same_file(*input == kStandardStream ? "/dev/stdin" : *input, *output) &&
          (!continues || input != &options.network))
        throw UsageError(fmt::format("'{}' is read by this command, so it cannot be written too", *output));
    }
    if (!is_stream(*output)) {
      for (const std::string* other : outputs) {
        if (other != output && same_file(*output, *other))
          throw UsageError(fmt::format("two results cannot both be written to '{}'", *output));
      }
      if (same_file(*output, kStandardStream))
        throw UsageError(fmt::format("standard output goes to '{}', so a result cannot replace it", *output));
    }
    if (writes(options)) require_writable(*output);
  }
}

bool result_takes_standard_output(const Options& options) {
  return standard_streams_in(outputs_of(options)) > 0;
}

std::unique_ptr<AtomicFile> open_output(const std::string& file, const Options& options) {
  return file.empty() ? nullptr : std::make_unique<AtomicFile>(writes(options) ? file : "/dev/null");
}

void save_outputs(std::vector<FileContents> results, const Options& options) {
  std::erase_if(results, [](const FileContents& result) { return result.path.empty(); });
  if (writes(options)) save_results(results);
}

}  // namespace bmc::driver
