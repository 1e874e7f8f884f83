// The module, its errors, and running commands so that Python stays responsive.
#include <tbb/task_arena.h>

#include <cfenv>
#include <future>
#include <sstream>

#include "bindings.hpp"
#include "compiler/driver/command_line.hpp"
#include "runtime/support/error.hpp"
#include "shutdown.hpp"

namespace bmc::python {
namespace {

// A diagnostic may quote bytes that are not UTF-8.
nb::object decoded(std::string_view text) {
  return nb::bytes(text.data(), text.size()).attr("decode")("utf-8", "replace").attr("rstrip")();
}

nb::object error_class(const char* name) {
  return nb::module_::import_("bmc.errors").attr(name);
}

void warn(const std::string& note) {
  const nb::object text = decoded(note);
  const nb::object category = error_class("Note");
  int outcome = 0;
  call_interpreter([&] { outcome = PyErr_WarnFormat(category.ptr(), 2, "%U", text.ptr()); });
  if (outcome != 0) throw nb::python_error();
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  const auto raise = [](const char* name, std::string_view text) {
    if (constexpr std::string_view kPrefix = "bmc: error: "; text.starts_with(kPrefix))
      text.remove_prefix(kPrefix.size());
    PyErr_SetObject(error_class(name).ptr(), decoded(text).ptr());
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    raise("InputError", error.what());
  } catch (const UsageError& error) {
    const std::string_view text = error.what();
    raise("UsageError", text.substr(0, text.find("\nRun with --help")));
  } catch (const NoAnswer& error) {
    raise("NoAnswer", error.what());
  }
}

}  // namespace

nb::object to_array(std::vector<double> numbers) {
  numbers.reserve(1);  // so that even an empty array has an address
  auto* kept = new std::vector(std::move(numbers));
  const nb::capsule owner(kept,
                          [](void* vector) noexcept { delete static_cast<std::vector<double>*>(vector); });
  return nb::ndarray<nb::numpy, double>(kept->data(), {kept->size()}, owner).cast();
}

Command::Command() {
  options.engine.job.cancelled = &cancelled_;
  options.engine.on_note = [this](const std::string& note) { notes_.push_back(note); };
}

Command::Command(const std::string& name, const Words& flags) : Command() {
  Words arguments{name, "first"};
  if (name == "score" || name == "train" || name == "predict") arguments.emplace_back("second");
  if (name == "train" || name == "search") arguments.emplace_back("--output=unused");
  arguments.insert(arguments.end(), flags.begin(), flags.end());
  std::ostringstream unused;
  const EngineOptions own =
      std::exchange(options, driver::parse_command_line(arguments, {unused, unused, false}).value().options)
          .engine;
  options.engine.job = own.job;
  options.engine.on_note = own.on_note;
}

nb::object Command::wait_for(const std::function<void()>& work, bool may_finish) {
  std::future<void> done = std::async(std::launch::async, [&] {
    std::fesetenv(FE_DFL_ENV);  // this thread began with the caller's, and the arena hands it to the others
    const int all = tbb::this_task_arena::max_concurrency();
    tbb::task_arena(options.threads > 0 ? std::min(static_cast<int>(options.threads), all) : all)
        .execute(work);
  });
  const auto is_done = [&] {
    bool ready = false;
    without_gil([&] { ready = done.wait_for(std::chrono::milliseconds(20)) == std::future_status::ready; },
                [&] {
                  cancelled_ = true;
                  done.wait();
                });
    return ready;
  };
  std::optional<nb::python_error> interruption;
  while (!is_done()) {
    if (PyErr_CheckSignals() == 0) continue;
    cancelled_ = finishing_.exchange(true) || !may_finish;
    interruption.emplace();
  }
  if (cancelled_) throw std::move(*interruption);
  done.get();
  for (const std::string& note : notes_) warn(note);
  return interruption ? nb::borrow(interruption->value()) : nb::none();
}

void Command::run(const std::function<void()>& work) {
  wait_for(work, false);
}

nb::object Command::run_to_best_so_far(const std::function<void()>& work) {
  return wait_for(work, true);
}

}  // namespace bmc::python

NB_MODULE(_native, module) {
  using namespace bmc::python;
  nb::set_leak_warnings(false);
  prepare_for_shutdown();
  nb::register_exception_translator(translate);
  bind_source(module);
  bind_network(module);
  bind_queries(module);
  bind_kernel(module);
}
