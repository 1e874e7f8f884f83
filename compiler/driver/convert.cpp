#include "compiler/driver/commands.hpp"
#include "runtime/support/error.hpp"

namespace bmc::driver {

void convert(const Options& options, const Console& console) {
  const std::optional<formats::Format> target =
      options.target_format ? options.target_format : formats::format_of_extension(options.output);
  if (!target)
    throw UsageError(fmt::format("the extension of '{}' names no format; say --to", options.output));
  const formats::Export result = formats::write_model(load_model(options).network, *target);
  write_file(options.output, result.text);
  for (const std::string& note : result.notes) console.note(note);
}

}  // namespace bmc::driver
