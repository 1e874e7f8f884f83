#include "compiler/driver/cluster.hpp"

#include <dlfcn.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <thread>

#include "compiler/codegen/link/library.hpp"
#include "runtime/learn/persistent/dense_model.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/memory.hpp"

namespace bmc::driver {

std::unique_ptr<Ranks> join_ranks() {
  const std::optional<std::filesystem::path> library = codegen::find_own_library("libbmc_mpi.so");
  if (!library) throw UsageError("this bmc was built without MPI; install libopenmpi-dev and build it again");
  // Open MPI's own plug-ins look for its symbols globally.
  void* handle = dlopen(library->c_str(), RTLD_NOW | RTLD_GLOBAL);
  if (handle == nullptr) throw UsageError(fmt::format("--mpi needs the package openmpi-bin: {}", dlerror()));
  return std::unique_ptr<Ranks>(reinterpret_cast<Ranks* (*)()>(dlsym(handle, "bmc_join_ranks"))());
}

void share_machines(const Ranks& ranks, Options& options) {
  const std::size_t neighbours = ranks.size_on_this_machine();
  if (options.threads == 0) {
    options.threads = std::clamp<std::size_t>(std::thread::hardware_concurrency() / neighbours, 1,
                                              tbb::this_task_arena::max_concurrency());
  }
  // All ranks must make the same plan, so all take the least budget.
  const double own =
      options.engine.max_memory.value_or(allowed_memory() / 2 / static_cast<double>(neighbours));
  options.engine.max_memory = std::ranges::min(gathered(ranks, std::vector{own}));
  options.engine.job.ranks = &ranks;
}

Sharing choose_sharing(const Options& options, const Network& network) {
  if (options.sharing && !options.mpi) throw UsageError("--spread needs --mpi");
  if (options.sharing == Sharing::Rows && options.training.needs_all_rows())
    throw UsageError(
        "--noise, --stop-annealing, --bootstrap, --select cv and --method persistent need all rows on every "
        "rank; say --spread chunks");
  const std::size_t ranks = options.engine.job.ranks->size();
  if (options.sharing || ranks == 1) return options.sharing.value_or(Sharing::Rows);
  if (std::max(options.training.restarts, options.training.bootstrap) >= ranks) return Sharing::Restarts;
  const bool sampled = !choose_strategy(network, {}, options.engine.budget()).exact();
  // Whether persistent chains train these depends on the rows, which have not been read yet.
  const bool may_take_chains =
      options.saves_model && network.has(Role::Hidden) && !learn::obstacle_to_dense_form(network);
  return sampled || may_take_chains || options.training.needs_all_rows() ? Sharing::Chunks : Sharing::Rows;
}

}  // namespace bmc::driver
