#include <csignal>

#include "compiler/driver/report.hpp"
#include "compiler/driver/training_report.hpp"
#include "runtime/network/source_text.hpp"

namespace bmc::driver {
namespace {

// While this lives, a first Ctrl-C or termination request only raises a flag. A second ends the process.
class Interruption {
 public:
  Interruption() {
    raised = false;
    struct sigaction action{};
    action.sa_handler = [](int /*signal*/) { raised = true; };
    action.sa_flags = SA_RESETHAND | SA_RESTART;
    for (std::size_t index = 0; index < kSignals.size(); ++index)
      sigaction(kSignals.at(index), &action, &previous_.at(index));
  }
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;
  ~Interruption() {
    for (std::size_t index = 0; index < kSignals.size(); ++index)
      sigaction(kSignals.at(index), &previous_.at(index), nullptr);
  }

  static inline std::atomic<bool> raised;

 private:
  static constexpr std::array kSignals{SIGINT, SIGTERM};
  std::array<struct sigaction, 2> previous_{};
};

}  // namespace

void train(const Options& options, const Console& console) {
  const Network network = load_model(options).network;
  const std::array paths{&options.output, &options.table, &options.trace, &options.plot};
  // Tried now and opened again later, so that a killed run leaves no drafts behind.
  for (const std::string* path : paths) open_output(*path, options);
  if (formats::format_of_extension(options.output).value_or(formats::Format::Bm) != formats::Format::Bm) {
    throw UsageError("a trained model is saved as a .bm file; `bmc convert` makes other formats of it");
  }
  const Dataset data = load_data(options.data, network, options.reading, console);
  std::optional<Dataset> validation;
  if (!options.validation.empty()) {
    ReadOptions reading = options.reading;
    reading.named_columns_optional = true;
    validation = load_data(options.validation, network, reading, console);
  }

  const Interruption interruption;
  learn::TrainOptions training = options.training;
  training.interrupted = &Interruption::raised;
  training.keep_trace = !options.trace.empty() || !options.plot.empty();
  training.on_progress = [&](std::size_t restart, const learn::TracePoint& point) {
    console.progress([&] {
      return fmt::format("restart {}, iteration {}: loss {:.6f} (Ctrl-C saves the best so far)", restart + 1,
                         point.iteration, point.loss);
    });
  };
  const TrainedModel model =
      bmc::train(network, data, validation ? &*validation : nullptr, training, options.engine);
  console.end_progress();

  const auto saved = open_output(options.output, options);
  saved->write(network_source(
      model.network, fmt::format("Trained by bmc to a loss of {}.", shown(model.training.fit().best.loss))));
  saved->commit();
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
  if (training.standard_errors && !model.training.information && !training.is_interrupted()) {
    const bool cut_short = model.training.fit().stop_reason == learn::StopReason::Iterations;
    throw NoAnswer(
        fmt::format("the model is saved, but its weights are not at a minimum of the loss, so they have no "
                    "standard errors{}",
                    cut_short ? "; raise --iterations" : ""));
  }
}

}  // namespace bmc::driver
