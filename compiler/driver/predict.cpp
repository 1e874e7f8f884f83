#include "compiler/query/predict.hpp"

#include "compiler/driver/csv_output.hpp"
#include "compiler/driver/outputs.hpp"

namespace bmc::driver {

void predict(const Options& options, const Console& console) {
  const Network network = load_model(options).network;
  const std::vector<UnitId> outputs = network.outputs();
  if (outputs.empty()) throw InputError(fmt::format("'{}' has no outputs to predict", network.name));
  ReadOptions reading = options.reading;
  reading.weighted = false;
  reading.with_outputs = options.impute;
  const Dataset data = load_data(options.data, network, reading, console);
  const learn::Prediction prediction = bmc::predict(network, data, options.map, options.engine);
  if (prediction.largest_error > 0)
    console.note(
        fmt::format("the largest standard error of these estimates is {:.2g}", prediction.largest_error));

  const auto file = open_output(options.output, options);
  CsvOutput csv(file.get(), console);
  for (const UnitId unit : outputs) csv.text(network.unit_name(unit));
  csv.end_row();
  for (const std::size_t row : data.row_of_record) {
    for (std::size_t index = 0; index < outputs.size(); ++index) {
      const double value = prediction.values[(row * outputs.size()) + index];
      options.map ? csv.state(network, outputs[index], value) : csv.number(value);
    }
    csv.end_row();
  }
  csv.flush();
  if (file) file->commit();
}

}  // namespace bmc::driver
