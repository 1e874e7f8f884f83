// Keeps plans and kernels from one query to the next.
#pragma once

#include <bit>
#include <list>
#include <mutex>

#include "compiler/query/engines.hpp"

namespace bmc {

// A thing serves again if its use, the options that shape plans, the network's structure and the set of
// weights that are 0 are all the same. Threads may share this: each thing is lent to one of them at a time.
class KeptPlans {
 public:
  using Make = std::function<std::shared_ptr<void>(const EngineOptions&)>;

  // `use` must tell apart whatever else `make` depends on. The notes that `make` gives are given again each
  // time. With no `make`, the result is null unless the thing is at hand, and there are no notes.
  std::shared_ptr<void> borrow(std::string_view use, const Network& network, const EngineOptions& options,
                               const Make& make = {});

 private:
  struct Entry {
    std::string key;
    std::vector<std::string> notes;
    std::shared_ptr<void> thing;
  };

  std::mutex mutex_;
  std::list<Entry> idle_;  // the last used first
};

// The number of rows can change the strategy, so a use must name its class.
inline std::size_t size_class(std::size_t rows) {
  return std::bit_width(rows / 128);
}

using BuildEngine = std::function<BuiltEngine(const Network&, const EngineOptions&)>;

// The engine that `build` makes, or one that the options have kept. Calls must bring their own parameters and
// temperature. With no `build`, it is null unless one is kept.
std::shared_ptr<const BuiltEngine> engine_for(std::string_view use, const Network& network,
                                              const EngineOptions& options, const BuildEngine& build = {});

}  // namespace bmc
