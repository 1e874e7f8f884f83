#include "compiler/driver/outputs.hpp"
#include "compiler/driver/report.hpp"
#include "compiler/driver/signals.hpp"
#include "compiler/driver/training_report.hpp"
#include "runtime/model/source_text.hpp"

namespace bmc::driver {
namespace {

std::string source_of(const Network& network, std::string_view how, const learn::Fit& fit) {
  if (fit.is_unjudged) return network_source(network, fmt::format("{} by bmc.", how));
  return network_source(network, fmt::format("{} by bmc to a loss of {}.", how, shown(fit.best.loss)));
}

void save(const TrainedModel& model, const Options& options) {
  const learn::Fit& fit = model.training.fit();
  const bool is_whole = !fit.is_unjudged || fit.stop_reason != learn::StopReason::Interrupted;
  std::string table;
  std::string trace;
  if (!options.table.empty()) write_parameter_table(CsvOutput(table), model, options);
  if (!options.trace.empty()) write_trace(CsvOutput(trace), model.training);
  save_outputs({{options.output, source_of(model.network, is_whole ? "Trained" : "Partly trained", fit)},
                {options.table, std::move(table)},
                {options.trace, std::move(trace)},
                {options.plot, options.plot.empty() ? "" : learning_curves(model, options)}},
               options);
}

}  // namespace

void train(const Options& options, const Console& console) {
  const Network network = load_model(options).network;
  learn::TrainOptions training = options.training;
  EngineOptions engine = options.engine;
  ReadOptions reading = options.reading;
  const Sharing sharing = choose_sharing(options, network);
  if (sharing == Sharing::Rows) reading.job = engine.job;
  if (sharing == Sharing::Restarts) std::swap(training.restart_ranks, engine.job.ranks);
  const Dataset data = load_data(options.data, network, reading, engine);
  std::optional<Dataset> validation;
  if (!options.validation.empty())
    validation = load_data(options.validation, network, reading.to(Purpose::Validate), engine);

  std::optional<Interruption> interruption(std::in_place, learn::kInterruptedTooEarly);
  training.interrupted = Interruption::raised;
  training.on_checkpoint = [&](const learn::Fit& fit) {
    Network so_far = network;
    so_far.set_values(fit.params);
    // A disk that is full for a while is no reason to give up the run.
    try {
      const auto file = open_output(options.output, options);
      file->write(source_of(so_far, "A checkpoint, partly trained", fit));
      file->commit();
    } catch (const InputError& error) {
      console.note(fmt::format("a checkpoint was not saved, and training goes on:\n{}", error.what()),
                   "warning");
    }
  };
  training.keep_trace = !options.trace.empty() || !options.plot.empty();
  training.on_progress = [&](std::size_t restart, const learn::TracePoint& point) {
    console.progress([&] {
      return fmt::format("restart {}, iteration {}{} (Ctrl-C saves the best so far)", restart + 1,
                         point.iteration,
                         std::isnan(point.loss) ? "" : fmt::format(": loss {:.6f}", point.loss));
    });
  };
  training.on_resample = progress_of_resamples(console, training.bootstrap);
  const TrainedModel model = bmc::train(network, data, validation ? &*validation : nullptr, training, engine);
  console.end_progress();

  save(model, options);
  interruption.reset();

  for (const std::string& warning : model.training.warnings) console.note(warning, "warning");
  if (model.training.fit().stop_reason == learn::StopReason::Iterations && !training.iterations &&
      model.training.method == learn::Method::Lbfgs) {
    console.note("the loss was still falling, if slowly; raise --iterations, or train the saved model again");
  }
  if (options.json) {
    print_json(options, console, [&](Fields& fields) { write_training(fields, model, options); });
  } else {
    print_training(console.out, model, options);
  }
  if (training.standard_errors && !model.training.information &&
      model.training.fit().stop_reason != learn::StopReason::Interrupted) {
    const bool cut_short = model.training.fit().stop_reason == learn::StopReason::Iterations;
    throw NoAnswer(
        fmt::format("the model is saved, but its weights are not at a minimum of the loss, so they have no "
                    "standard errors{}",
                    cut_short ? "; raise --iterations" : ""));
  }
}

}  // namespace bmc::driver
