// The LLVM side of ir.hpp, for the files that implement it.
#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include "compiler/codegen/ir/ir.hpp"

namespace bmc::ir {

struct Builder::State {
  llvm::LLVMContext context;
  llvm::Module module{"bmc", context};
  llvm::IRBuilder<> code{context};
  std::string features;
};

struct Access {
  static llvm::IRBuilder<>& code(Builder& builder) { return builder.state_->code; }
  static const std::string& features(Builder& builder) { return builder.state_->features; }
  static bool is_literal(const Value& value) { return value.value_ == nullptr; }
  static llvm::Value* raw(const Value& value) { return value.value_; }
  static llvm::Type* raw(Builder& builder, Type type);

  // Gives a literal this type, and broadcasts a scalar to it.
  static llvm::Value* as(Builder& builder, llvm::Type* type, const Value& value);
};

}  // namespace bmc::ir
