// The passes of one semiring, compiled for this process. They serve any contractions.
#pragma once

#include "compiler/codegen/contract/job.hpp"
#include "compiler/codegen/link/jit.hpp"

namespace bmc::codegen {

class ContractionModule {
  LoadedObject object_;

 public:
  explicit ContractionModule(const Semiring& semiring);

  // As in PassFunctions, without the instructions of probabilities.
  void (*tile)(const ContractionJob*, std::size_t tile, std::size_t task);
  void (*task)(const ContractionJob*, std::size_t task);
  int (*finish)(ContractionJob*);
  unsigned parts;
};

}  // namespace bmc::codegen
