// Everything that `bmc train` and `bmc search --lasso` say of a finished training.
#pragma once

#include "compiler/driver/commands.hpp"
#include "compiler/driver/csv_output.hpp"
#include "compiler/plot/chart.hpp"

namespace bmc::driver {

// Their kind, and how many observations they are worth.
std::vector<std::string> row_of_weights(WeightKind kind, double observations);

// Which label of each visible unit is on.
std::vector<std::string> row_of_on_states(const Network& network);

std::vector<std::string> row_of_loss(const TrainedModel& model);

std::function<void(std::size_t)> progress_of_resamples(const Console& console, std::size_t count);

void print_candidates(std::ostream& out, const learn::Training& training, const Options& options);
// With their standard errors and intervals, if there are any.
void print_parameters(std::ostream& out, const TrainedModel& model, const Options& options);
void print_training(std::ostream& out, const TrainedModel& model, const Options& options);

void write_parameter_table(CsvOutput csv, const TrainedModel& model, const Options& options);
void write_trace(CsvOutput csv, const learn::Training& training);

// The criterion against the penalty.
plot::Panel panel_of_path(const learn::Training& training, const Options& options);
std::string learning_curves(const TrainedModel& model, const Options& options);

}  // namespace bmc::driver
