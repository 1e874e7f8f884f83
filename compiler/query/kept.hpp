// Keeps plans and kernels from one query to the next.
#pragma once

#include <list>
#include <mutex>

#include "compiler/query/contractor.hpp"
#include "compiler/query/engines.hpp"

namespace bmc {

// What a workload needs before its first call. Calls must bring their own parameters and temperature.
struct Prepared {
  BuiltEngine built;                                 // for derivatives
  plan::Strategy strategy;                           // for states and moments
  std::shared_ptr<const Contractions> contractions;  // if that is to contract them
};

// Afresh, or on loan from the options' KeptPlans. The network must outlive the result.
std::shared_ptr<const Prepared> prepare(const Network& network, const plan::Workload& workload,
                                        const EngineOptions& options);

// What was prepared serves again for the same kind of workload, as long as the options that shape plans, the
// network's structure and the set of weights that are 0 stay the same. Threads may share this, since each
// thing is lent to one of them at a time.
class KeptPlans {
 public:
  // The notes of the first time are given again.
  std::shared_ptr<const Prepared> lend(const Network& network, const plan::Workload& workload,
                                       const EngineOptions& options);

  // How long the workload should take with an exact plan that is at hand. Infinite if there is none.
  double exact_seconds(const Network& network, const plan::Workload& workload, const EngineOptions& options);

 private:
  struct Entry {
    std::string key;
    plan::Workload workload;
    double exact_seconds = 0;
    std::vector<std::string> notes;
    Network network;  // an engine refers to it, and the caller's may be gone before the next query
    Prepared prepared;

    [[nodiscard]] double exact_seconds_for(const plan::Workload& other) const;
  };

  std::list<Entry>::iterator find(const std::string& key, const plan::Workload& workload);

  std::mutex mutex_;
  std::list<Entry> idle_;  // the last used first
};

}  // namespace bmc
