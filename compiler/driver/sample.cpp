#include "compiler/driver/csv_output.hpp"
#include "compiler/driver/outputs.hpp"

namespace bmc::driver {

void sample(const Options& options, const Console& console) {
  const sema::Model model = load_model(options);
  const Network& network = model.network;
  const std::vector<double> clamps = load_clamps(options, model);
  const auto file = open_output(options.output, options);
  const StateQueries queries(network, clamps, options.engine);

  CsvOutput csv(file.get(), console);
  for (UnitId unit = 0; unit < network.unit_count(); ++unit) csv.text(network.unit_name(unit));
  std::string energy_column = "energy";
  while (model.scope.find(energy_column) != nullptr) energy_column += '_';
  if (options.energy) csv.text(energy_column);
  csv.end_row();
  std::size_t written = 0;
  queries.sample(clamps, options.count, [&](const std::vector<double>& state) {
    for (UnitId unit = 0; unit < state.size(); ++unit) csv.state(network, unit, state[unit]);
    if (options.energy) csv.number(network.energy(state.data()));
    csv.end_row();
    if (++written % 1024 == 0 && file)
      console.progress([&] { return fmt::format("{} of {} states", written, options.count); });
  });
  csv.flush();
  if (file) file->commit();
}

}  // namespace bmc::driver
