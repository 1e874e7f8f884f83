// What the parts of bmc._native share. The package's Python code is its only caller.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "compiler/driver/commands.hpp"

namespace bmc::python {

namespace nb = nanobind;

using Words = std::vector<std::string>;
using Numbers = nb::ndarray<const double, nb::c_contig, nb::device::cpu>;

nb::object to_array(std::vector<double> numbers);

// One command's work. Options are read as the command reads them, so both check and word them alike.
class Command {
 public:
  Command();
  Command(const std::string& name, const Words& flags);

  // Runs the work without the GIL, on another thread so that this one can see Ctrl-C. Then it issues the
  // notes.
  void run(const std::function<void()>& work);

  // The same, but the first Ctrl-C only asks the work to finish. Returns that exception, or None.
  nb::object run_to_best_so_far(const std::function<void()>& work);

  [[nodiscard]] std::function<bool()> asked_to_finish() {
    return [this] { return finishing_.load(); };
  }

  driver::Options options;

 private:
  nb::object wait_for(const std::function<void()>& work, bool may_finish);

  std::atomic<bool> finishing_ = false;
  std::atomic<bool> cancelled_ = false;
  Words notes_;
};

// A file, or columns in Python's arrays, and how to read it.
struct Source {
  using Column = nb::ndarray<const double, nb::ndim<1>, nb::device::cpu>;

  Table table;
  bool is_file = false;  // then the table has only its name
  ReadOptions reading;
  std::vector<Column> kept_alive;

  [[nodiscard]] Dataset read(const Network& network, const EngineOptions& engine, Purpose purpose,
                             bool with_outputs = true) const;
  [[nodiscard]] Dataset read(const Network& network, const EngineOptions& engine, ReadOptions how) const;
};

void bind_source(nb::module_& module);
void bind_network(nb::module_& module);
void bind_queries(nb::module_& module);
void bind_kernel(nb::module_& module);

}  // namespace bmc::python
