// The one interface that queries and learning are written against.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

#include "runtime/abi/bmc_call.h"
#include "runtime/model/network.hpp"
#include "runtime/parallel/job.hpp"

namespace bmc {

// In order of generality; a job reports the last one that any of its phases needs.
enum class EngineKind : std::uint8_t { Decimation, Table, Planar, Gibbs };

std::string_view name_of(EngineKind kind);

enum class Quantity : std::uint8_t { LogZ, Loss };

// Which units the rows of a call clamp. With Any, each row clamps its own choice of visible units.
enum class Clamping : std::uint8_t { Nothing, Inputs, Visible, Any };

// Rows of data, laid out as in a call, near which a sampler should look for modes. The first are the call's
// own.
struct Examples {
  std::size_t rows = 0;
  const double* inputs = nullptr;
  const double* outputs = nullptr;
};

// Evaluates calls of the C ABI for one network. Threads may share an engine, but not a workspace.
class Engine {
 public:
  Engine() = default;
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  virtual ~Engine() = default;

  [[nodiscard]] virtual std::size_t workspace_size() const = 0;

  [[nodiscard]] virtual bool is_exact(Clamping /*clamping*/) const { return true; }

  // In any unit, for choosing between ways to the same number. Infinite where it would be sampled.
  [[nodiscard]] virtual double row_cost(Clamping /*clamping*/) const { return 1; }

  // Returns BMC_OK or an error code.
  [[nodiscard]] virtual int try_evaluate(Quantity quantity, const bmc_call& call) const = 0;

  // Lends the engine this process's threads. Throws InputError for a call that is wrong or out of range, and
  // NoAnswer if sampling fails.
  void evaluate(Quantity quantity, const bmc_call& call) const { evaluate(quantity, call, job); }
  void evaluate(Quantity quantity, bmc_call call, const Job& cancellable,
                const Examples& examples = {}) const;

  // With several ranks, a call is collective if it is sampled in more than one run, or is the only row that
  // its phase can have.
  Job job;

  std::size_t most_workspaces = SIZE_MAX;     // at once, within the memory budget
  std::function<void(std::size_t)> on_tasks;  // told of each batch of wide-table tasks that is done

 private:
  // For an engine that samples.
  [[nodiscard]] virtual int try_within(const Job& /*job*/, Quantity quantity, const bmc_call& call,
                                       const Examples& /*examples*/) const {
    return try_evaluate(quantity, call);
  }
};

// Uninitialised, so that pages an engine never touches cost nothing.
class Workspace {
 public:
  explicit Workspace(std::size_t bytes);
  explicit Workspace(const Engine& engine) : Workspace(engine.workspace_size()) {}
  [[nodiscard]] void* get() const { return bytes_.get(); }

 private:
  struct Release {
    void operator()(void* bytes) const { ::operator delete(bytes); }
  };
  std::unique_ptr<void, Release> bytes_;
};

// Throws what Engine::evaluate does, unless the code is BMC_OK.
void throw_if_failed(int code);

// One row, with the network's own values and temperature.
bmc_call default_call(const Network& network, const Workspace& workspace);

}  // namespace bmc
