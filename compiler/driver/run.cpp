#include "compiler/driver/run.hpp"

#include <tbb/global_control.h>

#include <optional>
#include <ostream>

#include "compiler/driver/command_line.hpp"
#include "runtime/support/error.hpp"

namespace bmc::driver {

int run(std::vector<std::string> arguments, std::ostream& out, std::ostream& err, bool interactive) {
  const auto report = [&](ExitStatus status, std::string_view cause) {
    err << "bmc: error: " << cause << '\n';
    return status;
  };
  try {
    const Console console(out, err, interactive);
    if (std::optional<Invocation> invocation = parse_command_line(std::move(arguments), console)) {
      std::optional<tbb::global_control> limit;
      if (invocation->options.threads > 0)
        limit.emplace(tbb::global_control::max_allowed_parallelism, invocation->options.threads);
      invocation->options.engine.on_note = [&](const std::string& text) { console.note(text); };
      invocation->options.engine.on_progress = [&](double fraction) {
        if (fraction <= 1) console.progress([&] { return fmt::format("tables: {:.0f}%", 100 * fraction); });
      };
      invocation->command(invocation->options, console);
    }
    return out.flush() ? kDone : report(kBadInput, "cannot write to standard output");
  } catch (const InputError& error) {
    err << error.what();
    return kBadInput;
  } catch (const UsageError& error) {
    return report(kBadUsage, error.what());
  } catch (const NoAnswer& error) {
    return report(kNoAnswer, error.what());
  } catch (const std::bad_alloc&) {
    return report(kNoAnswer, "this job needs more memory than the machine has");
  } catch (const std::exception& error) {
    err << "bmc: internal error: " << error.what() << "\nThis is a bug in bmc, not a mistake of yours.\n";
    return kInternalError;
  }
}

}  // namespace bmc::driver
