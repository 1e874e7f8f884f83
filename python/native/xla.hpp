// Layers as a custom call of XLA, which runs them without Python.
#pragma once

#include "compiler/layer/layer.hpp"

namespace bmc::python {

// The number by which a compiled program names a layer. A program that outlives it gets an error.
class XlaHandle {
 public:
  explicit XlaHandle(std::shared_ptr<const layer::Layer> layer);
  XlaHandle(const XlaHandle&) = delete;
  XlaHandle& operator=(const XlaHandle&) = delete;
  ~XlaHandle();

  [[nodiscard]] std::int64_t number() const { return number_; }

 private:
  std::int64_t number_;
};

// Its operands and results are layer::Arrays, and its attributes are `handle`, `task` and `temperature`. Null
// if bmc was built without XLA's header.
void* xla_handler();

}  // namespace bmc::python
