// The module, its errors, and running work so that Python stays responsive.
#include <tbb/task_arena.h>

#include <cfenv>
#include <future>

#include "bindings.hpp"
#include "compiler/query/long_job.hpp"
#include "compiler/query/options.hpp"
#include "runtime/parallel/float_environment.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/option_names.hpp"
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

std::string as_keyword(std::string_view name, std::string_view value) {
  const bool is_quoted = value.empty() || value.starts_with('\'') || value.starts_with('"');
  return fmt::format("{0}={1}{2}{1}", name == "weight_column" ? "weights" : name, is_quoted ? "" : "\"",
                     value);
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
    raise("UsageError", error.what());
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

Call::Call(const Settings& settings, KeptPlans* kept) {
  request.engine.job.cancelled = request.reading.job.cancelled = &cancelled_;
  request.engine.on_note = [this](const std::string& note) {
    const std::scoped_lock lock(notes_mutex_);
    notes_.push_back(note);
  };
  request.engine.on_estimate = [this](double seconds) {
    if (const std::optional<LongJob> job = as_long_job(seconds, request.engine.job))
      request.engine.on_note(job->note);
  };
  request.engine.kept = kept;
  if (settings.empty()) return;
  const ScopedEnvironment environment(FE_DFL_ENV);
  const RequestOptions options(request);
  for (const auto& [name, value] : settings) options[name].set(value);
}

const sema::Model& Call::adjusted(const sema::Model& model) {
  if (!request.temperature) return model;
  adjusted_.emplace(model).network.temperature = *request.temperature;
  return *adjusted_;
}

void Call::issue_notes() {
  std::unique_lock lock(notes_mutex_);
  const Words notes = std::exchange(notes_, {});
  lock.unlock();
  std::ranges::for_each(notes, warn);
}

void Call::watch(nb::handle report) {
  if (report.is_none()) return;
  report_ = report;
  request.training.on_progress = [this](std::size_t restart, const learn::TracePoint& point) {
    const std::scoped_lock lock(notes_mutex_);
    progress_ = {point.iteration, point.loss, point.validation_loss, restart + 1};
  };
  request.searching.on_progress = [this](const search::Stage& best, std::size_t moves) {
    const std::scoped_lock lock(notes_mutex_);
    progress_ = {moves, {}, best.validation_loss, {}, best.edges, best.hidden};
  };
}

// Python raises KeyboardInterrupt in whatever code it is running. If that is the report, this returns false
// with the error set, as a check for signals would.
bool Call::report_progress(const std::function<void()>& abandon) {
  std::unique_lock lock(notes_mutex_);
  const std::optional<Progress> latest = std::exchange(progress_, {});
  lock.unlock();
  if (!latest) return true;
  const nb::tuple fields = nb::make_tuple(latest->iteration, latest->loss, latest->validation_loss,
                                          latest->restart, latest->edges, latest->hidden);
  PyObject* result = nullptr;
  call_interpreter([&] { result = PyObject_CallObject(report_.ptr(), fields.ptr()); }, abandon);
  if (nb::steal(result).is_valid()) return true;
  if (PyErr_ExceptionMatches(PyExc_KeyboardInterrupt) == 0) throw nb::python_error();
  return false;
}

nb::object Call::wait_for(const std::function<void()>& work, bool may_finish) {
  std::future<void> done = std::async(std::launch::async, [&] {
    std::fesetenv(FE_DFL_ENV);  // this thread began with the caller's, and the arena hands it to the others
    const int all = tbb::this_task_arena::max_concurrency();
    tbb::task_arena(request.threads > 0 ? std::min(static_cast<int>(request.threads), all) : all)
        .execute(work);
  });
  const auto abandon = [&] {
    cancelled_ = true;
    done.wait();
  };
  const auto is_done = [&] {
    bool ready = false;
    without_gil([&] { ready = done.wait_for(std::chrono::milliseconds(20)) == std::future_status::ready; },
                abandon);
    return ready;
  };
  std::optional<nb::python_error> interruption;
  while (!is_done()) {
    bool goes_on = true;
    try {
      issue_notes();
      goes_on = finishing_ || report_progress(abandon);
    } catch (const nb::python_error&) {  // warnings are errors, or the report failed
      cancelled_ = true;
      while (!is_done()) continue;
      throw;
    }
    if (goes_on && PyErr_CheckSignals() == 0) continue;
    cancelled_ = finishing_.exchange(true) || !may_finish;
    interruption.emplace();
  }
  if (cancelled_) throw std::move(*interruption);
  done.get();
  issue_notes();
  if (!finishing_ && !report_progress()) interruption.emplace();
  return interruption ? nb::borrow(interruption->value()) : nb::none();
}

void Call::run(const std::function<void()>& work) {
  wait_for(work, false);
}

void Call::run_here(const std::function<void()>& work) {
  without_gil([&] {
    const ScopedEnvironment environment(FE_DFL_ENV);
    work();
  });
  issue_notes();
}

nb::object Call::run_to_best_so_far(const std::function<void()>& work) {
  return wait_for(work, true);
}

void run_rows(unsigned threads, bool takes_long, const std::function<void(const Job&)>& work) {
  if (threads == 0 && !takes_long) return without_gil([&] { work({}); });
  Call watched;
  watched.request.threads = threads;
  watched.run([&] { work(watched.request.engine.job); });
}

}  // namespace bmc::python

NB_MODULE(_native, module) {
  using namespace bmc::python;
  nb::set_leak_warnings(false);
  prepare_for_shutdown();
  bmc::spell_options_with(as_keyword);
  nb::register_exception_translator(translate);
  bind_source(module);
  bind_network(module);
  bind_views(module);
  bind_queries(module);
  bind_kernel(module);
  bind_layer(module);
}
