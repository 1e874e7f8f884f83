#include "compiler/driver/interruption.hpp"
#include "compiler/driver/report.hpp"
#include "compiler/driver/training_report.hpp"
#include "runtime/network/source_text.hpp"

namespace bmc::driver {
namespace {

void save(const Network& network, std::string_view how, double loss, const Options& options) {
  const auto file = open_output(options.output, options);
  file->write(network_source(network, fmt::format("{} by bmc to a loss of {}.", how, shown(loss))));
  file->commit();
}

}  // namespace

void train(const Options& options, const Console& console) {
  const Network network = load_model(options).network;
  const std::array paths{&options.output, &options.table, &options.trace, &options.plot};
  // Tried now and opened again later, so that a killed run leaves no drafts behind.
  for (const std::string* path : paths) open_output(*path, options);
  require_bm_output(options);
  learn::TrainOptions training = options.training;
  EngineOptions engine = options.engine;
  ReadOptions reading = options.reading;
  const Sharing sharing = choose_sharing(options, network);
  if (sharing == Sharing::Rows) reading.job = engine.job;
  if (sharing == Sharing::Restarts) std::swap(training.restart_ranks, engine.job.ranks);
  const Dataset data = load_data(options.data, network, reading, console);
  std::optional<Dataset> validation;
  if (!options.validation.empty()) {
    reading.named_columns_optional = true;
    validation = load_data(options.validation, network, reading, console);
  }

  const Interruption interruption;
  training.interrupted = [] { return Interruption::raised.load(); };
  training.on_checkpoint = [&](const learn::Fit& fit) {
    Network so_far = network;
    so_far.set_values(fit.params);
    save(so_far, "A checkpoint, partly trained", fit.best.loss, options);
  };
  training.keep_trace = !options.trace.empty() || !options.plot.empty();
  training.on_progress = [&](std::size_t restart, const learn::TracePoint& point) {
    console.progress([&] {
      return fmt::format("restart {}, iteration {}: loss {:.6f} (Ctrl-C saves the best so far)", restart + 1,
                         point.iteration, point.loss);
    });
  };
  const TrainedModel model = bmc::train(network, data, validation ? &*validation : nullptr, training, engine);
  console.end_progress();

  save(model.network, "Trained", model.training.fit().best.loss, options);
  const auto table = open_output(options.table, options);
  const auto trace = open_output(options.trace, options);
  const auto plot = open_output(options.plot, options);
  if (table) write_parameter_table({table.get(), console}, model, options);
  if (trace) write_trace({trace.get(), console}, model.training);
  if (plot) plot->write(learning_curves(model));
  commit_together({table.get(), trace.get(), plot.get()});

  for (const std::string& warning : model.training.warnings) console.note(warning, "warning");
  if (model.training.fit().stop_reason == learn::StopReason::Iterations && !training.iterations &&
      model.training.method == learn::Method::Lbfgs) {
    console.note("the loss was still falling, if slowly; raise --iterations, or train the saved model again");
  }
  (options.json ? print_training_json : print_training)(console.out, model, options);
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
