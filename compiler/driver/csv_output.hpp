#pragma once

#include <fmt/format.h>

#include "compiler/driver/console.hpp"
#include "runtime/data/csv.hpp"
#include "runtime/model/spelling.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"

namespace bmc::driver {

// Writes CSV row by row.
class CsvOutput {
 public:
  explicit CsvOutput(std::string& text) : write_([&text](std::string_view rows) { text += rows; }) {}

  // To a file, which the caller commits, or with none to standard output.
  CsvOutput(AtomicFile* file, const Console& console)
      : write_([file, &console](std::string_view rows) {
          if (file != nullptr) return file->write(rows);
          console.end_progress();
          if (!(console.out << rows)) throw InputError("cannot write to standard output");
        }) {}

  void text(std::string_view cell) { buffer_.append(csv_text(cell)).push_back(','); }

  void header(const std::vector<std::string>& names) {
    for (const std::string& name : names) text(name);
    end_row();
  }

  // Empty if there is none.
  void number(std::optional<double> cell) {
    if (cell) fmt::format_to(std::back_inserter(buffer_), "{}", *cell + 0.0);
    buffer_.push_back(',');
  }

  // As the data reader takes it back: in the unit's own spelling if it has one.
  void state(const Network& network, UnitId unit, double value) {
    if (network.roles[unit] == Role::RealInput) return number(value);
    if (const Spelling* own = own_spelling(network, unit)) return text(own->labels[Network::state_of(value)]);
    if (value > 1) return number(value);
    if (value < 0) buffer_.push_back('-');
    buffer_.push_back(value == 0 ? '0' : '1');
    buffer_.push_back(',');
  }

  void end_row() {
    buffer_.back() = '\n';
    if (buffer_.size() > std::size_t{1} << 16U) flush();
  }

  void flush() {
    write_(buffer_);
    buffer_.clear();
  }

 private:
  std::function<void(std::string_view)> write_;
  std::string buffer_;
};

}  // namespace bmc::driver
