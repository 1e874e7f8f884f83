#include "compiler/codegen/link/jit.hpp"

#include <llvm/ExecutionEngine/Orc/LLJIT.h>

#include "compiler/codegen/ir/llvm_error.hpp"
#include "compiler/codegen/link/backend.hpp"

namespace bmc::codegen {

LoadedObject::LoadedObject(const std::string& object) {
  initialise_llvm();
  jit_ = unwrap(llvm::orc::LLJITBuilder().setPlatformSetUp(llvm::orc::setUpInactivePlatform).create());
  jit_->getMainJITDylib().addToLinkOrder(*jit_->getProcessSymbolsJITDylib());
  unwrap(jit_->addObjectFile(llvm::MemoryBuffer::getMemBufferCopy(object)));
}

LoadedObject::~LoadedObject() = default;

void* LoadedObject::address(const std::string& name) const {
  return unwrap(jit_->lookup(name)).toPtr<void*>();
}

}  // namespace bmc::codegen
