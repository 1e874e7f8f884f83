// What the generated code of contractions is given, and how it reads the words of a program.
#pragma once

#include "compiler/codegen/abi/call.hpp"
#include "compiler/codegen/contract/semiring.hpp"
#include "compiler/lower/contractions.hpp"

namespace bmc::codegen {

using plan::kLineBytes;

struct TaskReport {
  double least = 0;  // of all weights that it made
  double least_result = 0;
  double total_result = 0;
};

struct ContractionJob {
  const std::uint32_t* words = nullptr;
  const std::uint32_t* action = nullptr;
  double* arena = nullptr;
  std::size_t plane_bytes = 0;
  const double* clamps = nullptr;
  std::size_t threaded = 0;  // with 0, all tasks use the first one's scratch space

  // Of plain weights.
  double scale_exponent = 0;      // the power of 2 that has been taken out of the results so far
  TaskReport* reports = nullptr;  // for each task
};

class JobView : public Fields<ContractionJob> {
 public:
  using Fields::Fields;

  [[nodiscard]] Value words(Value start) const { return (*this)[&ContractionJob::words] + (start * 4); }
  [[nodiscard]] Fields<lower::ActionWords> action() const {
    return Fields<lower::ActionWords>((*this)[&ContractionJob::action]);
  }
  [[nodiscard]] Fields<lower::InputWords> input(Value index) const {
    return Fields<lower::InputWords>(action().address() + sizeof(lower::ActionWords) +
                                     (index * sizeof(lower::InputWords)));
  }

  [[nodiscard]] Fields<TaskReport> report(Value task) const {
    return Fields<TaskReport>((*this)[&ContractionJob::reports] + (task * sizeof(TaskReport)));
  }

  [[nodiscard]] Value scale_at(Value place) const {
    return (*this)[&ContractionJob::arena] + (place * kLineBytes);
  }
  [[nodiscard]] Value entries_at(Value place) const { return scale_at(place) + kLineBytes; }
};

// Loads and stores the parts of entries, a plane apart.
class Planes {
 public:
  Planes(const JobView& job, const Semiring& semiring)
      : bytes_(job[&ContractionJob::plane_bytes]), parts_(semiring.parts) {}

  [[nodiscard]] Entry map(Value address, const std::function<Value(Value address)>& read) const {
    Entry entry;
    for (unsigned part = 0; part < parts_; ++part) entry.push_back(read(address + (bytes_ * part)));
    return entry;
  }
  [[nodiscard]] Entry get(Value address, unsigned lanes) const {
    return map(address, [&](Value part) { return load(ir::reals(lanes), part); });
  }
  void set(Value address, const Entry& entry) const {
    for (unsigned part = 0; part < parts_; ++part) store(address + (bytes_ * part), entry[part]);
  }

 private:
  Value bytes_;
  unsigned parts_;
};

}  // namespace bmc::codegen
