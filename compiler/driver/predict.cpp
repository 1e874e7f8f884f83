#include "compiler/query/predict.hpp"

#include "compiler/driver/csv_output.hpp"
#include "compiler/driver/outputs.hpp"

namespace bmc::driver {

void predict(const Options& options, const Console& console) {
  const Network network = load_model(options).network;
  const std::vector<UnitId> outputs = network.outputs();
  const Dataset data = load_rows_to_predict(options.data, network, options, options.engine);
  const learn::Prediction prediction = bmc::predict(network, data, options.map, options.engine);

  if (const std::string labels = on_labels(network, outputs); !labels.empty() && !options.map)
    console.note("these are the chances of " + labels);

  const auto file = open_output(options.output, options);
  CsvOutput csv(file.get(), console);
  const std::vector<std::string> names = prediction_names(network, options.map);
  csv.header(names);
  for (const std::size_t row : data.row_of_record) {
    for (std::size_t index = 0; index < names.size(); ++index) {
      if (row == kNone) {  // an empty record gives no inputs
        csv.text("NA");
        continue;
      }
      const double value = prediction.values[(row * names.size()) + index];
      options.map ? csv.state(network, outputs[index], value) : csv.number(value);
    }
    csv.end_row();
  }
  csv.flush();
  if (file) file->commit();
}

}  // namespace bmc::driver
