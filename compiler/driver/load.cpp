#include "compiler/driver/commands.hpp"
#include "compiler/sema/arguments.hpp"
#include "runtime/support/files.hpp"
#include "runtime/support/text.hpp"

namespace bmc::driver {

sema::Model load_model(const Options& options) {
  const sema::Overrides overrides = sema::read_overrides(options.defines);
  sema::Model model = sema::elaborate({options.network, read_file(options.network)}, overrides);
  model.network.temperature = options.temperature.value_or(model.network.temperature);
  return model;
}

Dataset load_data(const std::string& file, const Network& network, const ReadOptions& reading,
                  const Console& console) {
  DataFile read = read_data(file, network, reading);
  if (!read.unused_columns.empty()) {
    console.err << fmt::format("{}: note: ignoring {}: {}\n", file,
                               counted(read.unused_columns.size(), "column"),
                               listed(read.unused_columns, std::identity{}, 100));
  }
  return std::move(read.data);
}

}  // namespace bmc::driver
