#include "runtime/support/memory.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <fstream>

namespace bmc {
namespace {

double page_bytes() {
  return static_cast<double>(sysconf(_SC_PAGESIZE));
}

// Slurm may enforce this by watching the job, with no control group. A variable that is 0 sets no limit.
double slurm_memory() {
  const auto number = [](const char* name) {
    const char* text = std::getenv(name);
    const double value = text != nullptr ? std::strtod(text, nullptr) : 0;
    return value > 0 ? value : HUGE_VAL;
  };
  return 0x1p20 *
         std::min(number("SLURM_MEM_PER_NODE"), number("SLURM_MEM_PER_CPU") * number("SLURM_CPUS_ON_NODE"));
}

// These limits count what is mapped, and libraries have mapped some already.
double ulimit_memory() {
  static const auto pages = [] {
    std::array<double, 6> fields{};
    std::ifstream file("/proc/self/statm");
    for (double& field : fields) file >> field;
    return fields;
  }();
  double bytes = HUGE_VAL;
  for (const auto& [resource, taken] : {std::pair{RLIMIT_AS, pages[0]}, {RLIMIT_DATA, pages[5]}}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
      bytes = std::min(bytes, static_cast<double>(limit.rlim_cur) - (taken * page_bytes()));
  }
  return std::max(bytes, 0.0);
}

}  // namespace

double control_group_memory(const std::filesystem::path& root) {
  double bytes = HUGE_VAL;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string id, controllers, group; std::getline(groups, id, ':') &&
                                           std::getline(groups, controllers, ':') &&
                                           std::getline(groups, group);) {
    if (!controllers.empty() && controllers.find("memory") == std::string::npos) continue;
    // A container may see only the end of its path, or none of it, so missing folders are passed over.
    for (auto path = std::filesystem::path(group).relative_path();; path = path.parent_path()) {
      for (const char* file : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
        if (double limit = 0; std::ifstream(root / "sys/fs/cgroup" / controllers / path / file) >> limit)
          bytes = std::min(bytes, limit);
      }
      if (path.empty()) break;
    }
  }
  return bytes;
}

double allowed_memory() {
  static const double lasting = std::min(
      {static_cast<double>(sysconf(_SC_PHYS_PAGES)) * page_bytes(), control_group_memory(), slurm_memory()});
  return std::min(lasting, ulimit_memory());
}

}  // namespace bmc
