#include "runtime/solve/engine.hpp"

#include <sys/mman.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <array>

#include "runtime/support/error.hpp"
#include "runtime/support/option_names.hpp"

namespace bmc {

std::string_view name_of(EngineKind kind) {
  constexpr std::array kNames{"decimation", "table", "planar", "gibbs"};
  return kNames[static_cast<std::size_t>(kind)];
}

void Engine::evaluate(Quantity quantity, bmc_call call, const Job& cancellable,
                      const Examples& examples) const {
  std::pair context(this, &cancellable);
  call.parallel_context = &context;
  // No exception may pass through a kernel, so a cancelled one runs to its end without its tasks.
  call.parallel_for = [](void* given, std::size_t count, void (*task)(void*, std::size_t), void* data) {
    const auto [engine, watched] = *static_cast<decltype(context)*>(given);
    if (watched->is_cancelled()) return;
    tbb::parallel_for(std::size_t{0}, count, [&, job = watched](std::size_t index) {
      if (!job->is_cancelled()) task(data, index);
    });
    if (engine->on_tasks) engine->on_tasks(count);
  };
  cancellable.throw_if_cancelled();
  // A thread that waits for its own tasks must not take on another call, which could wait for this one's
  // workspace.
  const int code =
      tbb::this_task_arena::isolate([&] { return try_within(cancellable, quantity, call, examples); });
  cancellable.throw_if_cancelled();
  throw_if_failed(code);
}

Workspace::Workspace(std::size_t bytes) : bytes_(::operator new(bytes)) {
#ifdef MADV_HUGEPAGE
  // Page faults would otherwise take longer than a first pass over wide tables.
  constexpr std::size_t kHugePage = std::size_t{1} << 21U;
  void* first = get();
  if (std::align(kHugePage, kHugePage, first, bytes) != nullptr) madvise(first, bytes, MADV_HUGEPAGE);
#endif
}

void throw_if_failed(int code) {
  if (code <= BMC_ERROR_PARAMS && code >= BMC_ERROR_RANGE) throw InputError(bmc_error_text(code));
  if (code == BMC_ERROR_FORBIDDEN)
    throw ForbiddenError("the network forbids every state, or every one that agrees with the clamps");
  if (code == BMC_ERROR_DISAGREEMENT) {
    throw NoAnswer(
        fmt::format("independent sampling runs disagree with each other or with a bound on log Z, or meet "
                    "only forbidden states, so no estimate can be trusted; raise {}, or the temperature",
                    option("samples")));
  }
  if (code == BMC_ERROR_TOO_COLD)
    throw NoAnswer(std::string(bmc_error_text(code)) + "; `map` seeks the ground state");
  if (code != BMC_OK) throw std::logic_error(bmc_error_text(code));
}

bmc_call default_call(const Network& network, const Workspace& workspace) {
  return {.size = sizeof(bmc_call),
          .params = network.values.data(),
          .temperature = network.temperature,
          .rows = 1,
          .workspace = workspace.get()};
}

}  // namespace bmc
