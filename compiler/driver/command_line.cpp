#include "compiler/driver/command_line.hpp"

#include "compiler/driver/option_types.hpp"
#include "grammar/words.hpp"

namespace bmc::driver {
namespace {

using Command = void (*)(const Options&, const Console&);

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "bmc " BMC_VERSION);
    app_.require_subcommand(0, 1);
    app_.footer("Run 'bmc COMMAND --help' for a command's options.");

    add_json(add_solver("check", "Validate a network, and say how it can be solved", check));
    add_solver("explain", "Show the elimination order and each step's formulas", explain)
        .add_flag("--dot", options_.dot, "Draw the network and its order for Graphviz instead");
    define_compile(add_solver("compile", "Write NAME.h and libNAME.a", compile));
    define_infer(
        add_mpi(add_solver("infer", "Give log Z, the means, the correlations and the gradient", infer)));
    add_file(add_json(add_data(add_spread(add_solver("score", "Say how well a network fits data", score)))),
             "--per-row", options_.per_row, "Write each row's log p as CSV");
    define_train(
        add_json(add_data(add_spread(add_solver("train", "Learn the parameters from data", train)))));
    define_predict(
        add_data(add_solver("predict", "Give each output's P(on) for rows of inputs, as CSV", predict)));
    define_sample(add_clamps(add_mpi(add_solver("sample", "Draw states, as CSV", sample))));
    add_json(add_clamps(add_mpi(add_solver("map", "Find a state of least energy", map))));

    define_search(add_json(
        add_data(add_subcommand("search", "Find an architecture for a table, and train it", search))));

    CLI::App& converting = add_command("convert", "Convert between .bm and other model formats", convert,
                                       "IN", "--from,--format");
    add_file(converting, "OUT", options_.output, "The file to write")->required()->type_name("");
    add_choice<formats::Format>(converting, "--to", options_.target_format, formats::kFormatNames,
                                "OUT's format, if its extension does not say");

    CLI::App& describing =
        add_subcommand("manual", "Print the man page, or completions for a shell", print_manual);
    describing.add_option("KIND", options_.manual_kind, "What to print")
        ->check(CLI::IsMember(kManualKinds))
        ->type_name("")
        ->required();
  }

  std::optional<Invocation> parse(std::vector<std::string> arguments, const Console& console) {
    if (arguments.empty()) throw UsageError("a command is needed\n" + app_.help());
    if (!arguments[0].starts_with('-') && std::ranges::find(commands_, arguments[0]) == commands_.end()) {
      throw UsageError(
          fmt::format("unknown command '{}'{}", arguments[0], syntax::suggestion(arguments[0], commands_)));
    }
    try {
      std::ranges::reverse(arguments);
      app_.parse(arguments);
    } catch (const CLI::Success& request) {
      app_.exit(request, console.out, console.err);
      return std::nullopt;
    } catch (const CLI::ParseError& error) {
      throw UsageError(fmt::format("{}\nRun with --help for the options.", error.what()));
    }
    if (invocation_.command == nullptr) throw UsageError("a command is needed");
    return std::move(invocation_);
  }

 private:
  static void print_manual(const Options& options, const Console& console) {
    console.out << manual(options.manual_kind, BMC_VERSION, describe(CommandLine().app_));
  }

  static CLI::Option* add_file(CLI::App& app, const std::string& name, std::string& file,
                               const std::string& help) {
    return add_text(app, name, "FILE", help, [name, &file](const std::string& text) {
      if (text.empty()) throw UsageError(name + " needs a file's name");
      file = text;
    });
  }

  static CLI::Option* add_repeated(CLI::App& app, const std::string& name, std::vector<std::string>& values,
                                   const std::string& kind, const std::string& help) {
    return app.add_option(name, values, help)->type_name(kind)->allow_extra_args(false);
  }

  CLI::App& add_subcommand(std::string_view name, const std::string& help, Command command) {
    commands_.push_back(name);
    CLI::App& app = *app_.add_subcommand(std::string(name), help);
    app.callback([this, command] {
      invocation_.command = command;
      options_.saves_model = command == train || command == search;
    });
    return app;
  }

  CLI::App& add_command(std::string_view name, const std::string& help, Command command,
                        const std::string& file, const std::string& format) {
    CLI::App& app = add_subcommand(name, help, command);
    add_file(app, file, options_.network, "The network: a .bm, .uai, .coo, .json, .mc or .qubo file")
        ->required()
        ->type_name("");
    add_choice<formats::Format>(app, format, options_.format, formats::kFormatNames,
                                file + "'s format, if its extension does not say");
    add_choice<Coding>(app, "--units", options_.units, {"bipolar", "binary"},
                       "The coding of a COO file with no vartype line");
    add_repeated(app, "-D", options_.defines, "NAME=VALUE", "Override a const");
    add_number(app, "--temperature", options_.temperature, "Override the file's temperature");
    return app;
  }

  CLI::App& add_solver(std::string_view name, const std::string& help, Command command) {
    CLI::App& app = add_command(name, help, command, "NET", "--format");
    EngineOptions& engine = options_.engine;
    app.option_defaults()->group("Engine");
    add_choice<EngineChoice>(app, "--engine", engine.choice,
                             {"auto", "exact", "decimation", "table", "gibbs"}, "How to solve the network");
    add_text(app, "--max-memory", "SIZE",
             "The memory to stay within, such as 3G (default: half of the machine's)",
             [&engine](const std::string& text) { engine.max_memory = bytes_for("--max-memory", text); });
    add_threads_and_seed(app, engine.seed);
    add_count(app, "--samples", engine.samples,
              command == train ? "Gibbs chains for each phase and update (default: 1024)"
                               : "Gibbs chains for each row",
              1, 1'000'000'000);
    add_choice<gibbs::Schedule>(app, "--schedule", engine.schedule, {"adaptive", "paper"},
                                "How chains cool; the paper's has 22 steps from 10 T");
    app.option_defaults()->group("Options");
    return app;
  }

  void add_threads_and_seed(CLI::App& app, std::uint64_t& seed) {
    add_count(app, "--threads", options_.threads, "How many threads to use; results do not depend on it", 1,
              4096);
    add_count(app, "--seed", seed, "The seed of all random choices (default: 0)", 0, UINT64_MAX);
  }

  CLI::App& add_mpi(CLI::App& app) {
    app.add_flag("--mpi", options_.mpi, "Share the job among the ranks that mpirun started")
        ->group("Engine")
        ->disable_flag_override();
    return app;
  }

  CLI::App& add_spread(CLI::App& app) {
    add_choice<Sharing>(add_mpi(app), "--spread", options_.sharing, {"rows", "chunks", "restarts"},
                        "What ranks divide: the rows, the work on rows that all keep, or the restarts");
    return app;
  }

  CLI::App& add_json(CLI::App& app) {
    app.add_flag("--json", options_.json, "Print one JSON object");
    return app;
  }

  CLI::App& add_clamps(CLI::App& app) {
    add_repeated(app, "--clamp", options_.clamps, "a=1,b=-1", "Hold units at values");
    add_file(app, "--evidence", options_.evidence, "Hold the units that a UAI evidence file names");
    return app;
  }

  CLI::App& add_data(CLI::App& app) {
    add_file(app, "DATA", options_.data, "A table with a column for each visible unit")
        ->required()
        ->type_name("");
    ReadOptions& reading = options_.reading;
    app.option_defaults()->group("Table");
    add_text(app, "--weight-column", "NAME", "The column of row counts or weights",
             [&reading](const std::string& name) { reading.weight_column = name; });
    add_choice<WeightKind>(app, "--weight-kind", reading.weight_kind, {"counts", "survey", "distribution"},
                           "What the weights are (default: counts if all are whole, and else survey)");
    add_repeated(app, "--ignore", reading.ignored_columns, "NAME,...", "Columns to leave out")
        ->delimiter(',');
    add_list(app, "--missing", "CODE,...", "More spellings of a missing cell, as in --missing=-99,9",
             [&reading](const std::string& code) { reading.missing.push_back(code); });
    add_choice<EmptyCell>(app, "--empty", reading.empty, {"missing", "off"},
                          "What an empty cell is; off is a box that was not ticked");
    add_list(app, "--skip-rows", "N,...", "Rows of the file to pass over; its first row is 1",
             [&reading](const std::string& row) {
               reading.skipped_rows.insert(count_for("--skip-rows", row, 1, kNone));
             });
    app.option_defaults()->group("Options");
    return app;
  }

  void define_compile(CLI::App& app) {
    auto* directory =
        add_file(app, "-o,--output", options_.directory, "The directory to write to")->type_name("DIR");
    add_text(app, "--name", "NAME", "The prefix of the files and functions (default: the network's name)",
             [this](const std::string& name) {
               if (!syntax::is_identifier(name))
                 throw UsageError(fmt::format("--name needs a C identifier, not '{}'", name));
               options_.name = name;
             });
    auto* shared = app.add_flag("--shared", options_.shared, "Also write libNAME.so");
    std::vector<std::string> cpus{"any", "native"};
    for (const codegen::Variant& variant : codegen::all_variants()) cpus.emplace_back(variant.name);
    app.add_option("--cpu", options_.cpu, "Build one vector variant instead of all")
        ->check(CLI::IsMember(cpus))
        ->type_name("");
    app.add_option("--emit", options_.emit, "Print the code instead of writing files")
        ->check(CLI::IsMember({"llvm", "asm"}))
        ->type_name("")
        ->excludes(directory, shared);
  }

  void define_infer(CLI::App& app) {
    add_json(add_clamps(app));
    add_repeated(app, "--pairs", options_.pairs, "a--b,...", "Add the correlations of any pairs");
    app.add_flag("--moments", options_.moments,
                 "Add the mean and variance of the energy and the magnetization");
    add_file(app, "--pr", options_.partition_file, "Write log10 Z as a UAI .PR file");
    add_file(app, "--mar", options_.marginal_file, "Write the marginals as a UAI .MAR file");
  }

  void define_predict(CLI::App& app) {
    add_file(app, "-o,--output", options_.output, "Write to a file instead of standard output");
    app.add_flag("--impute", options_.impute, "Condition on every known cell, not only the inputs");
    app.add_flag("--map", options_.map, "Give the likeliest joint state of the outputs");
  }

  void define_sample(CLI::App& app) {
    add_count(app, "-n", options_.count, "How many states (default: 1)", 0);
    add_file(app, "-o,--output", options_.output, "Write to a file instead of standard output");
    app.add_flag("--energy", options_.energy, "Add a column with H");
  }

  void define_search(CLI::App& app) {
    search::SearchOptions& searching = options_.searching;
    add_file(app, "-o,--output", options_.output, "The .bm file to write")->required();
    add_repeated(app, "--inputs", options_.roles.inputs, "NAME,...", "Columns to condition on")
        ->delimiter(',');
    add_repeated(app, "--outputs", options_.roles.outputs, "NAME,...",
                 "Columns to model; alone, it makes the rest inputs")
        ->delimiter(',');
    add_list(app, "--on", "LABEL,...", "Labels that mean on, as in --on Checked,Ja",
             [this](const std::string& label) { options_.roles.on_labels.push_back(label); });
    for (const bool header : {true, false}) {
      app.add_flag_callback(
          header ? "--header" : "--no-header", [this, header] { options_.roles.has_header = header; },
          header ? "The table's first row names its columns" : "It is data; by default bmc tells which");
    }
    add_file(app, "--validation", options_.validation, "Judge by this table, instead of by a fifth of DATA");
    add_file(app, "--plot", options_.plot, "Draw the network, and the validation loss against size, as SVG");

    app.option_defaults()->group("Limits");
    auto* width = add_count(app, "--max-width", searching.max_width, "The greatest width (default: 8)", 0,
                            search::kWidest);
    app.add_flag_callback(
           "--decimatable", [&searching] { searching.max_width = search::kDecimatableWidth; },
           "Keep the network decimatable")
        ->excludes(width);
    add_count(app, "--max-hidden", searching.max_hidden, "The most hidden units", 0);
    add_text(
        app, "--time-limit", "TIME", "Stop after so many seconds, or a time such as 10m or 2h",
        [&searching](const std::string& text) { searching.seconds = seconds_for("--time-limit", text); });
    add_number(app, "--effort", searching.effort, "Search this many times as long (default: 1)");
    add_threads_and_seed(app, searching.seed);
  }

  void define_train(CLI::App& app) {
    learn::TrainOptions& training = options_.training;
    add_file(app, "-o,--output", options_.output, "The trained .bm file")->required();
    add_file(app, "--table", options_.table, "Write the parameters as CSV");
    add_file(app, "--trace", options_.trace, "Write each iteration's loss and gain as CSV");
    add_file(app, "--plot", options_.plot, "Draw the learning curves as SVG");
    add_count(app, "--checkpoint-every", training.checkpoint_every,
              "Save the best model so far after this many iterations");

    app.option_defaults()->group("Optimiser");
    add_choice<learn::Method>(app, "--method", training.method, {"lbfgs", "cg", "gd", "sign", "adam"},
                              "Default: lbfgs, or adam for sampled gradients", 1);
    add_count(app, "--iterations", training.iterations, "The most steps or line searches", 0);
    add_count(app, "--restarts", training.restarts, "Runs from different starts; the best is kept", 1,
              100'000);
    add_number(app, "--init-scale", training.init_scale, "The deviation of random starting values", true);
    add_number(app, "--step", training.step, "The step of gd, sign or adam");
    add_text(app, "--noise", "P[,Q]",
             "Flip clamped cells in each update: on to off with chance P, off to on with Q or P",
             [&training](const std::string& text) {
               const std::vector<double> chances = numbers_for("--noise", text);
               if (chances.size() > 2 || std::ranges::max(chances) > 1)
                 throw UsageError("--noise needs one or two chances from 0 to 1");
               training.noise_off = chances.front();
               training.noise_on = chances.back();
             });

    app.option_defaults()->group("Sparsity and errors");
    add_text(app, "--l1", "X,...", "L1 penalties on edges",
             [&training](const std::string& text) { training.l1 = numbers_for("--l1", text); });
    add_text(app, "--l2", "X,...", "L2 penalties on edges",
             [&training](const std::string& text) { training.l2 = numbers_for("--l2", text); });
    add_choice<learn::Selection>(app, "--select", training.selection, {"bic", "ebic", "cv"},
                                 "How to choose among penalties", 1);
    add_count(app, "--folds", training.folds, "For --select cv (default: 5)", 2, 1000);
    add_number(app, "--ebic-gamma", training.ebic_gamma, "For --select ebic (default: 0.5)", true);
    app.add_flag("--refit", training.refit, "Fit the surviving edges again without penalty");
    app.add_flag("--standard-errors", training.standard_errors, "From the observed information");

    app.option_defaults()->group("Stopping");
    add_file(app, "--validation", options_.validation, "Keep the weights that score best on this table");
    add_number(app, "--stop-gain", training.stop_gain,
               "Stop when the information gain is below this, and keep the best gain", true);
    add_count(app, "--check-every", training.check_every, "Iterations between checks of the loss and gain");
    add_number(app, "--stop-frozen", training.stop_frozen,
               "Freeze a weight once its two phases agree within this; stop when all are frozen");
    add_count(app, "--freeze-after", training.freeze_after,
              "Iterations in a row that they must agree (default: 5)");
    add_count(app, "--stop-annealing", training.stop_annealing,
              "Stop when this many anneals of each input pattern all answer rightly", 1, 1'000'000);
  }

  CLI::App app_{"bmc, the Boltzmann machine compiler: exact partition sums and gradients", "bmc"};
  std::vector<std::string_view> commands_;
  Invocation invocation_;
  Options& options_ = invocation_.options;
};

}  // namespace

std::optional<Invocation> parse_command_line(std::vector<std::string> arguments, const Console& console) {
  return CommandLine().parse(std::move(arguments), console);
}

}  // namespace bmc::driver
