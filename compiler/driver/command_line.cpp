#include "compiler/driver/command_line.hpp"

#include <CLI/CLI.hpp>

#include "grammar/words.hpp"
#include "runtime/network/spelling.hpp"
#include "runtime/support/error.hpp"

namespace bmc::driver {
namespace {

// CLI11 reads numbers through long double, which rounds twice, and takes "nan".
template <typename Target>
CLI::Option* add_number(CLI::App& app, const std::string& name, Target& target, const std::string& help,
                        bool zero_allowed = false) {
  const auto read = [&target, name, zero_allowed](const std::string& text) {
    const std::optional<double> number = read_number(text);
    if (!number || *number < 0 || (*number == 0 && !zero_allowed)) {
      throw UsageError(fmt::format("{} needs a number {}, not '{}'", name,
                                   zero_allowed ? "of 0 or more" : "above 0", text));
    }
    target = *number;
  };
  return app.add_option_function<std::string>(name, read, help)->type_name("X");
}

template <typename Choice>
CLI::Option* add_choice(CLI::App& app, const std::string& name, Choice& target,
                        std::vector<std::string> words, const std::string& help) {
  const auto read = [&target, words](const std::string& word) {
    target = static_cast<Choice>(std::ranges::find(words, word) - words.begin());
  };
  return app.add_option_function<std::string>(name, read, help)->check(CLI::IsMember(words))->type_name("");
}

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "bmc " BMC_VERSION);
    app_.require_subcommand(0, 1);
    app_.footer("Run 'bmc COMMAND --help' for a command's options.");

    add_json(add_command("check", "Validate a network, and say whether it is decimatable", check));

    add_command("explain", "Show the elimination order and each step's formulas", explain)
        .add_flag("--dot", options_.dot, "Draw the network and its order for Graphviz instead");

    CLI::App& compiling = add_command("compile", "Write NAME.h and libNAME.a", compile);
    auto* directory =
        compiling.add_option("-o,--output", options_.output, "The directory to write to")->type_name("DIR");
    auto* shared = compiling.add_flag("--shared", options_.shared, "Also write libNAME.so");
    std::vector<std::string> cpus{"any", "native"};
    for (const codegen::Variant& variant : codegen::all_variants()) cpus.emplace_back(variant.name);
    compiling.add_option("--cpu", options_.cpu, "Build one vector variant instead of all")
        ->check(CLI::IsMember(cpus))
        ->type_name("");
    compiling.add_option("--emit", options_.emit, "Print the code instead of writing files")
        ->check(CLI::IsMember({"llvm", "asm"}))
        ->type_name("")
        ->excludes(directory, shared);

    CLI::App& inferring =
        add_command("infer", "Give log Z, the means, the correlations and the gradient", infer);
    add_clamps(inferring);
    add_json(inferring);

    CLI::App& scoring = add_command("score", "Say how well a network fits data", score);
    add_data(scoring);
    add_json(scoring);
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
  CLI::App& add_command(std::string_view name, const std::string& help,
                        void (*command)(const Options&, const Console&)) {
    commands_.push_back(name);
    CLI::App& app = *app_.add_subcommand(std::string(name), help);
    app.callback([this, command] { invocation_.command = command; });
    app.add_option("NET", options_.network, "The network, a .bm file")->required()->type_name("");
    app.add_option("-D", options_.defines, "Override a const")
        ->type_name("NAME=VALUE")
        ->allow_extra_args(false);
    add_number(app, "--temperature", options_.temperature, "Override the file's temperature");
    add_choice(app, "--engine", options_.engine.choice, {"auto", "exact", "decimation", "table", "gibbs"},
               "How to solve the network");
    app.add_option("--threads", options_.threads, "How many threads to use; results do not depend on it")
        ->check(CLI::Range(1, 4096).description(""))
        ->type_name("N");
    return app;
  }

  void add_json(CLI::App& app) { app.add_flag("--json", options_.json, "Print one JSON object"); }

  void add_clamps(CLI::App& app) {
    app.add_option("--clamp", options_.clamps, "Hold units at values")
        ->type_name("a=1,b=-1")
        ->allow_extra_args(false);
  }

  void add_data(CLI::App& app) {
    app.add_option("DATA", options_.data, "A table with a column for each visible unit")
        ->required()
        ->type_name("");
    app.add_option("--weight-column", options_.reading.weight_column, "The column of row counts or weights")
        ->type_name("NAME");
    app.add_option("--ignore", options_.reading.ignored_columns, "Columns to leave out")
        ->type_name("NAME,...")
        ->delimiter(',')
        ->allow_extra_args(false);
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
