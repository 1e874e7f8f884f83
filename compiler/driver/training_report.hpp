// Everything that `bmc train` says of a finished training.
#pragma once

#include "compiler/driver/commands.hpp"
#include "compiler/driver/csv_output.hpp"

namespace bmc::driver {

// Their kind, and how many observations they are worth.
std::vector<std::string> row_of_weights(WeightKind kind, double observations);

// Which label of each visible unit is on.
std::vector<std::string> row_of_on_states(const Network& network);

void print_training(std::ostream& out, const TrainedModel& model, const Options& options);

void write_parameter_table(CsvOutput csv, const TrainedModel& model, const Options& options);
void write_trace(CsvOutput csv, const learn::Training& training);
std::string learning_curves(const TrainedModel& model);

}  // namespace bmc::driver
