#include "compiler/codegen/abi/float_environment.hpp"

namespace bmc::codegen {

using ir::Value;

#if defined(__x86_64__)

namespace {

// Kernels use no x87 instruction, so the register MXCSR is all that they depend on or change.
class StatusRegister {
 public:
  explicit StatusRegister(ir::Builder& builder) : builder_(builder), cell_(builder.stack_bytes(4)) {}

  [[nodiscard]] Value read() const {
    builder_.call_intrinsic("llvm.x86.sse.stmxcsr", cell_);
    return load(ir::kInt32, cell_);
  }

  // Writing is slow, and most callers need none: they keep the defaults, and have long since had an inexact
  // result.
  void change(Value from, Value to) const {
    builder_.when(from != to, [&] {
      store(cell_, to);
      builder_.call_intrinsic("llvm.x86.sse.ldmxcsr", cell_);
    });
  }

 private:
  ir::Builder& builder_;
  Value cell_;
};

}  // namespace

void in_default_environment(ir::Builder& builder, const std::function<void(Value)>& work) {
  constexpr std::uint32_t kFlags = 0x3F;
  constexpr std::uint32_t kDefaultControls = 0x1F80;
  const StatusRegister status(builder);
  const Value found = status.read();
  status.change(found, (found & kFlags) | kDefaultControls);
  work(found);
  status.change(status.read(), found);
}

void in_environment(ir::Builder& builder, Value environment, const ir::Builder::Block& work) {
  const StatusRegister status(builder);
  const Value found = status.read();
  status.change(found, environment);
  work();
  status.change(status.read(), found);
}

#else

void in_default_environment(ir::Builder& builder, const std::function<void(Value)>& work) {
  work(builder.constant(ir::kInt32, 0));
}

void in_environment(ir::Builder& /*builder*/, Value /*environment*/, const ir::Builder::Block& work) {
  work();
}

#endif

}  // namespace bmc::codegen
