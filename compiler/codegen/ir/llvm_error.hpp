// LLVM's errors as exceptions. No input of a user's should cause one.
#pragma once

#include <llvm/Support/Error.h>

#include <stdexcept>

namespace bmc::codegen {

inline void unwrap(llvm::Error error) {
  if (error) throw std::logic_error("LLVM: " + llvm::toString(std::move(error)));
}

template <typename T>
T unwrap(llvm::Expected<T> result) {
  unwrap(result.takeError());
  return std::move(*result);
}

}  // namespace bmc::codegen
