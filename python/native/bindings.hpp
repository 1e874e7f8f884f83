// What the parts of bmc._native share. The package's Python code is its only caller.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "compiler/query/request.hpp"

namespace bmc::python {

namespace nb = nanobind;

using Words = std::vector<std::string>;
using Numbers = nb::ndarray<const double, nb::c_contig, nb::device::cpu>;

nb::object to_array(std::vector<double> numbers);

// Refuses a NUL, which would cut the path short.
std::string path_of(const nb::bytes& bytes);

// Options by name, with each value as text. A name may come more than once.
using Settings = std::vector<std::pair<std::string, std::string>>;

// The work on one request.
class Call {
 public:
  explicit Call(const Settings& settings = {}, KeptPlans* kept = nullptr);

  // The model at the temperature that the request asks for.
  const sema::Model& adjusted(const sema::Model& model);
  const sema::Model& adjusted(sema::Model&& model) = delete;

  // Runs the work without the GIL, on another thread so that this one can see Ctrl-C. Notes are issued
  // as they come.
  void run(const std::function<void()>& work);

  // The same on this thread, for work that is too short to pay for another.
  void run_here(const std::function<void()>& work);

  // As run, but the first Ctrl-C only asks the work to finish. Returns that exception, or None.
  nb::object run_to_best_so_far(const std::function<void()>& work);

  [[nodiscard]] std::function<bool()> asked_to_finish() {
    return [this] { return finishing_.load(); };
  }

  // The Python thread calls `report`, which may be None, with the latest progress whenever there is some.
  void watch(nb::handle report);

  Request request;

 private:
  // The fields of bmc.Progress.
  struct Progress {
    std::size_t iteration = 0;
    std::optional<double> loss;
    std::optional<double> validation_loss;
    std::optional<std::size_t> restart;
    std::optional<std::size_t> edges;
    std::optional<std::size_t> hidden;
  };

  void issue_notes();
  [[nodiscard]] bool report_progress(const std::function<void()>& abandon = {});
  nb::object wait_for(const std::function<void()>& work, bool may_finish);

  std::atomic<bool> finishing_ = false;
  std::atomic<bool> cancelled_ = false;
  std::mutex notes_mutex_;
  Words notes_;
  std::optional<Progress> progress_;  // not yet reported; the notes' mutex guards it too
  nb::handle report_;
  std::optional<sema::Model> adjusted_;
};

// Runs a call on rows without the GIL. A long one, or one that limits its threads, goes through Call::run.
void run_rows(unsigned threads, bool takes_long, const std::function<void(const Job&)>& work);

// A file, or columns in Python's arrays.
struct Source {
  DataSource table;
  std::vector<nb::ndarray<>> kept_alive;
};

void bind_source(nb::module_& module);
void bind_network(nb::module_& module);
void bind_views(nb::module_& module);
void bind_queries(nb::module_& module);
void bind_kernel(nb::module_& module);
void bind_layer(nb::module_& module);

}  // namespace bmc::python
