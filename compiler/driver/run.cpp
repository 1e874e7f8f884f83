#include "compiler/driver/run.hpp"

#include <fmt/core.h>
#include <tbb/global_control.h>

#include <algorithm>
#include <fstream>
#include <optional>

#include "compiler/driver/cluster.hpp"
#include "compiler/driver/command_line.hpp"
#include "compiler/driver/flags.hpp"
#include "compiler/driver/outputs.hpp"
#include "compiler/query/long_job.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/option_names.hpp"

namespace bmc::driver {
namespace {

struct Failure {
  ExitStatus status;
  std::string message;
};

std::optional<Failure> attempt(const std::function<void()>& work) {
  const auto failure = [](ExitStatus status, std::string_view cause) {
    return Failure{status, fmt::format("bmc: error: {}\n", cause)};
  };
  try {
    work();
    return std::nullopt;
  } catch (const InputError& error) {
    return Failure{kBadInput, error.what()};
  } catch (const UsageError& error) {
    return failure(kBadUsage, error.what());
  } catch (const NoAnswer& error) {
    return failure(kNoAnswer, error.what());
  } catch (const std::bad_alloc&) {
    return failure(kNoAnswer, "this job needs more memory than the process is allowed");
  } catch (const std::exception& error) {
    return Failure{kInternalError,
                   fmt::format("bmc: internal error: {}\nThis is a bug in bmc, not a mistake of yours.\n",
                               error.what())};
  }
}

void invoke(std::vector<std::string> arguments, const Ranks* ranks, const Console& console) {
  if (std::optional<Invocation> invocation = parse_command_line(std::move(arguments), console)) {
    Options& options = invocation->options;
    if (ranks != nullptr) share_machines(*ranks, options);
    std::optional<tbb::global_control> limit;
    if (options.threads > 0) limit.emplace(tbb::global_control::max_allowed_parallelism, options.threads);
    check_files(options);
    const Console reporter(result_takes_standard_output(options) ? console.err : console.out, console.err,
                           console.is_interactive());
    options.engine.on_note = [&](const std::string& text) { reporter.note(text); };
    options.engine.on_estimate = [&](double seconds) {
      if (const std::optional<LongJob> job = as_long_job(seconds, options.engine.job)) {
        reporter.note(job->note);
        reporter.expect(job->seconds);
      }
    };
    options.engine.on_progress = [&](double fraction) {
      if (fraction <= 1) reporter.progress([&] { return fmt::format("tables: {:.0f}%", 100 * fraction); });
    };
    invocation->command(options, reporter);
  }
  if (!console.out.flush()) throw InputError("cannot write to standard output");
}

}  // namespace

int run(std::vector<std::string> arguments, std::ostream& out, std::ostream& err, bool interactive) {
  spell_options_with(as_flag);
  std::unique_ptr<Ranks> ranks;
  const std::optional<Failure> failure = attempt([&] {
    // Before parsing, so that even a mistake in the options is told only once.
    if (std::ranges::find(arguments, "--mpi") != arguments.end()) ranks = join_ranks();
    if (!ranks || ranks->rank() == 0)
      return invoke(std::move(arguments), ranks.get(), {out, err, interactive});
    std::ofstream nowhere("/dev/null");
    invoke(std::move(arguments), ranks.get(), {nowhere, nowhere, false});
  });
  if (!failure) return kDone;
  if (!ranks || ranks->rank() == 0) err << failure->message << std::flush;
  if (ranks && !ranks->all_have_failed()) {
    if (ranks->rank() != 0) err << fmt::format("rank {}: {}", ranks->rank(), failure->message) << std::flush;
    ranks->abort(failure->status);
  }
  return failure->status;
}

}  // namespace bmc::driver
