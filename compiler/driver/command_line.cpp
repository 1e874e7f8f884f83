#include "compiler/driver/command_line.hpp"

#include <CLI/CLI.hpp>
#include <utility>

#include "compiler/driver/flags.hpp"
#include "compiler/driver/manual.hpp"
#include "compiler/query/options.hpp"
#include "grammar/words.hpp"
#include "runtime/support/error.hpp"

namespace bmc::driver {
namespace {

using Command = void (*)(const Options&, const Console&);

std::vector<CommandHelp> describe(const CLI::App& app) {
  std::vector<CommandHelp> commands;
  for (const CLI::App* command : app.get_subcommands({})) {
    commands.push_back({command->get_name(), command->get_description()});
    for (const CLI::Option* option : command->get_options()) {
      OptionHelp help{CLI::detail::split(option->get_name(true, true), ','),
                      option->get_type_name(),
                      {},
                      option->get_description()};
      if (help.value.starts_with(':')) help.value.erase(0, 1);  // before CLI11's own lists of choices
      if (help.value.starts_with('{'))
        help.choices = CLI::detail::split(CLI::detail::trim_copy(std::exchange(help.value, ""), "{}"), ',');
      commands.back().options.push_back(std::move(help));
    }
  }
  return commands;
}

CLI::Option* add_text(CLI::App& app, const std::string& flags, const std::string& kind,
                      const std::string& help, const std::function<void(const std::string&)>& read) {
  return app.add_option_function<std::string>(flags, read, help)->type_name(kind);
}

CLI::Option* add_file(CLI::App& app, const std::string& flags, std::string& file, const std::string& help) {
  return add_text(app, flags, "FILE", help, [flags, &file](const std::string& text) {
    if (text.empty()) throw UsageError(flags + " needs a file's name");
    file = text;
  });
}

CLI::Option* add_option(CLI::App& app, const Option& option, const std::string& help,
                        std::string flags = "") {
  if (flags.empty()) flags = as_flag(option.name);
  if (option.kind == Option::Kind::Switch)
    return app.add_flag_callback(flags, [set = option.set] { set("1"); }, help);
  if (option.kind == Option::Kind::Single) return add_text(app, flags, option.value, help, option.set);
  const auto set_each = [set = option.set](const std::vector<std::string>& all) {
    std::ranges::for_each(all, set);
  };
  CLI::Option* added = app.add_option_function<std::vector<std::string>>(flags, set_each, help);
  if (option.kind == Option::Kind::Names) added->delimiter(',');
  return added->type_name(option.value)->allow_extra_args(false);
}

Option word_option(std::string_view name, const std::vector<std::string>& words, std::string& target) {
  return choice_option(name, words, [words, &target](int index) { target = words[index]; });
}

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "bmc " BMC_VERSION);
    app_.require_subcommand(0, 1);
    app_.footer("Run 'bmc COMMAND --help' for a command's options.");

    add_json(add_solver("check", "Validate a network, and say how it can be solved", check));
    define_explain(add_solver("explain", "Show the elimination order and each step's formulas", explain));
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
    define_map(add_json(add_clamps(add_mpi(add_solver("map", "Find a state of least energy", map)))));
    define_scan(add_json(add_clamps(
        add_mpi(add_solver("scan", "Give thermodynamic curves over a range of temperatures", scan)))));

    define_search(add_json(add_mpi(
        add_data(add_subcommand("search", "Find an architecture for a table, and train it", search)))));

    CLI::App& converting = add_command("convert", "Convert between .bm and other model formats", convert,
                                       "IN", "--from,--format");
    add_file(converting, "OUT", options_.output, "The file to write")->required()->type_name("");
    const auto set_target = [this](int index) {
      options_.target_format = static_cast<formats::Format>(index);
    };
    add_option(converting, choice_option("to", formats::kFormatNames, set_target),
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

  void add(CLI::App& app, std::string_view name, const std::string& help) const {
    add_option(app, shared_[name], help);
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
    add_option(app, shared_["format"], file + "'s format, if its extension does not say", format);
    add(app, "units", "The coding of a COO file with no vartype line");
    add(app, "defines", "Override a const");
    if (command != scan) add(app, "temperature", "Override the file's temperature");
    return app;
  }

  CLI::App& add_solver(std::string_view name, const std::string& help, Command command) {
    CLI::App& app = add_command(name, help, command, "NET", "--format");
    app.option_defaults()->group("Engine");
    add(app, "engine", "How to solve the network");
    add(app, "max_memory", "The memory to stay within, such as 3G (default: half of the machine's)");
    add_threads_and_seed(app);
    add(app, "samples",
        command == train
            ? fmt::format("Gibbs chains for each phase and update (default: {})", gibbs::kLeastSamples)
            : "Gibbs chains for each row");
    add(app, "schedule", "How chains cool; the paper's has 22 steps from 10 T");
    app.option_defaults()->group("Options");
    return app;
  }

  void add_threads_and_seed(CLI::App& app) const {
    add(app, "threads", "How many threads to use; only a time limit makes results depend on it");
    add(app, "seed", "The seed of all random choices (default: 0)");
  }

  CLI::App& add_mpi(CLI::App& app) {
    app.add_flag("--mpi", options_.mpi, "Share the job among the ranks that mpirun started")
        ->group("Engine")
        ->disable_flag_override();
    return app;
  }

  CLI::App& add_spread(CLI::App& app) {
    const auto set = [this](int index) { options_.sharing = static_cast<Sharing>(index); };
    add_option(add_mpi(app), choice_option("spread", {"rows", "chunks", "restarts"}, set),
               "What ranks divide: the rows, the work on rows that all keep, or the restarts");
    return app;
  }

  CLI::App& add_json(CLI::App& app) {
    app.add_flag("--json", options_.json, "Print one JSON object");
    return app;
  }

  CLI::App& add_clamps(CLI::App& app) {
    add(app, "clamp", "Hold units at values");
    add_file(app, "--evidence", options_.evidence, "Hold the units that a UAI evidence file names");
    return app;
  }

  CLI::App& add_data(CLI::App& app) {
    add_file(app, "DATA", options_.data, "A table with a column for each visible unit")
        ->required()
        ->type_name("");
    app.option_defaults()->group("Table");
    add(app, "weight_column", "The column of row counts or weights");
    add(app, "weight_kind", "What the weights are (default: counts if all are whole, and else survey)");
    add(app, "ignore", "Columns to leave out");
    add(app, "missing", "More spellings of a missing cell, as in --missing=-99,9");
    add(app, "empty", "What an empty cell is; off is a box that was not ticked");
    add(app, "skip_rows", "Rows of the file to pass over; its first row is 1");
    app.option_defaults()->group("Options");
    return app;
  }

  void define_explain(CLI::App& app) {
    auto* dot = app.add_flag("--dot", options_.dot, "Draw the network and its order for Graphviz instead");
    add_file(app, "--plot", options_.plot, "Draw the network and its weights as SVG instead")->excludes(dot);
  }

  void define_map(CLI::App& app) {
    add(app, "best", "List the N states of least energy, in order");
    add(app, "time_limit", "End an inexact search after so many seconds, or a time such as 10m or 2h");
    add(app, "target", "End an inexact search once the energy is at most this, as in --target=-1094");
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
    add_option(app, word_option("cpu", cpus, options_.cpu), "Build one vector variant instead of all");
    add_option(app, word_option("emit", {"llvm", "asm"}, options_.emit),
               "Print the code instead of writing files")
        ->excludes(directory, shared);
  }

  void define_infer(CLI::App& app) {
    add_json(add_clamps(app));
    add(app, "pairs", "Add the correlations of any pairs");
    add(app, "moments", "Add the mean and variance of the energy and the magnetization");
    add_file(app, "--pr", options_.partition_file, "Write log10 Z as a UAI .PR file");
    add_file(app, "--mar", options_.marginal_file, "Write the marginals as a UAI .MAR file");
  }

  void define_predict(CLI::App& app) {
    add_file(app, "-o,--output", options_.output, "Write to a file instead of standard output");
    add(app, "impute", "Condition on every known cell, not only the inputs");
    add(app, "map", "Give the likeliest joint state of the outputs");
  }

  void define_sample(CLI::App& app) {
    add(app, "n", "How many states (default: 1)");
    add_file(app, "-o,--output", options_.output, "Write to a file instead of standard output");
    app.add_flag("--energy", options_.energy, "Add a column with H");
  }

  void define_scan(CLI::App& app) {
    add_option(app, shared_["temperatures"],
               "N evenly spaced temperatures with both ends, or a list such as 1,2.5")
        ->required();
    add_file(app, "-o,--output", options_.output, "Write the points as CSV instead of printing them");
    add_file(app, "--plot", options_.plot, "Draw the curves as SVG");
  }

  void define_search(CLI::App& app) {
    add_file(app, "-o,--output", options_.output, "The .bm file to write")->required();
    add(app, "inputs", "Columns to condition on");
    add(app, "outputs", "Columns to model; alone, it makes the rest inputs");
    add(app, "on", "Labels that mean on, as in --on Checked,Ja");
    add(app, "header", "The table's first row names its columns");
    add(app, "no_header", "It is data; by default bmc tells which");
    add_file(app, "--validation", options_.validation, "Judge by this table, instead of by a fifth of DATA");
    add_file(app, "--plot", options_.plot, "Draw the network, and the validation loss against size, as SVG");

    app.option_defaults()->group("Sparse networks");
    add(app, "lasso", "Choose among all pairs of columns by a path of L1 penalties, with no hidden units");
    add(app, "ebic_gamma", "How much --lasso shuns edges (default: 0.75)");
    add(app, "bootstrap", "Repeat --lasso on this many resamples, for intervals and each edge's stability");
    add_file(app, "--table", options_.table, "Write the parameters of --lasso as CSV");

    app.option_defaults()->group("Limits");
    add(app, "max_cost", "The most joint states that summing one row may visit (default: 2000000)");
    add(app, "max_width", "The greatest width, in place of that default");
    add(app, "decimatable", "Keep the network decimatable");
    add(app, "max_hidden", "The most hidden units");
    add(app, "max_hidden_states",
        "The most states of a hidden unit (default: 255, or 2 under a limit on width)");
    add(app, "time_limit", "Stop after so many seconds, or a time such as 10m or 2h");
    add(app, "effort", "Search this many times as long (default: 1)");
    add_threads_and_seed(app);
  }

  void define_train(CLI::App& app) {
    add_file(app, "-o,--output", options_.output, "The trained .bm file")->required();
    add_file(app, "--table", options_.table, "Write the parameters as CSV");
    add_file(app, "--trace", options_.trace, "Write each iteration's loss and gain as CSV");
    add_file(app, "--plot", options_.plot, "Draw the learning curves as SVG");
    add(app, "checkpoint_every", "Save the best model so far after this many iterations");

    app.option_defaults()->group("Optimiser");
    add(app, "method", "Default: lbfgs, or persistent where exact gradients would be slow");
    add(app, "batch_size", "Rows for each persistent update");
    add(app, "iterations", "The most steps or line searches");
    add(app, "restarts", "Runs from different starts; the best is kept");
    add(app, "init_scale", "The standard deviation of random starting values");
    add(app, "step", "The step of gd, sign, adam or persistent");
    add(app, "noise",
        "Flip clamped cells in each update: on to off with probability P, off to on with Q or P");

    app.option_defaults()->group("Sparsity and errors");
    add(app, "l1", "L1 penalties on edges");
    add(app, "l2", "L2 penalties on edges");
    add(app, "select", "How to choose among penalties; with none given, among a path of L1 penalties");
    add(app, "folds", "For --select cv (default: 5)");
    add(app, "ebic_gamma", "For --select ebic (default: 0.5)");
    add(app, "refit", "Fit the surviving edges again without penalty");
    add(app, "standard_errors", "From the observed information");
    add(app, "bootstrap", "Fit this many resamples too, for intervals and each edge's stability");

    app.option_defaults()->group("Stopping");
    add_file(app, "--validation", options_.validation, "Keep the weights that score best on this table");
    add(app, "stop_gain", "Stop when the information gain is below this, and keep the best gain");
    add(app, "check_every", "Iterations between checks of the loss and gain");
    add(app, "stop_frozen",
        "Freeze a weight once its two phases agree within this; stop when all are frozen");
    add(app, "freeze_after", "Iterations in a row that they must agree (default: 5)");
    add(app, "stop_annealing", "Stop when this many anneals of each input pattern all answer rightly");
  }

  CLI::App app_{"bmc, the Boltzmann machine compiler: exact partition sums and gradients", "bmc"};
  std::vector<std::string_view> commands_;
  Invocation invocation_;
  Options& options_ = invocation_.options;
  RequestOptions shared_{options_};
};

}  // namespace

std::optional<Invocation> parse_command_line(std::vector<std::string> arguments, const Console& console) {
  return CommandLine().parse(std::move(arguments), console);
}

}  // namespace bmc::driver
