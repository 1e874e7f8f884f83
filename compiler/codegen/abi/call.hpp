// The fields of a bmc_call, as generated code reaches them.
#pragma once

#include <cstddef>

#include "compiler/codegen/ir/ir.hpp"
#include "runtime/abi/bmc_call.h"

namespace bmc::codegen {

class Call {
 public:
  explicit Call(ir::Value address) : address_(address) {}

  [[nodiscard]] ir::Value address() const { return address_; }

  template <typename Field>
  ir::Value operator[](Field bmc_call::* field) const {
    return at(field).get();
  }

  template <typename Field>
  [[nodiscard]] ir::Value has(Field bmc_call::* field) const {
    return at(field).get() != 0;
  }

  template <typename Field>
  [[nodiscard]] ir::Value lacks(Field bmc_call::* field) const {
    return at(field).get() == 0;
  }

  template <typename Field>
  [[nodiscard]] ir::Variable at(Field bmc_call::* field) const {
    static_assert(sizeof(Field) == 8);
    static constexpr bmc_call kSample{};
    const auto offset =
        reinterpret_cast<const char*>(&(kSample.*field)) - reinterpret_cast<const char*>(&kSample);
    if constexpr (std::is_pointer_v<Field>) return {address_ + offset, ir::kPointer};
    return {address_ + offset, std::is_floating_point_v<Field> ? ir::kReal : ir::kInt};
  }

  // A kernel's own copy of a call is followed by the floating-point environment of its caller.
  static constexpr std::size_t kCopyBytes = sizeof(bmc_call) + 8;
  [[nodiscard]] ir::Variable callers_environment() const { return {address_ + sizeof(bmc_call), ir::kInt32}; }

 private:
  ir::Value address_;
};

// The address of element `index` of an array of doubles.
inline ir::Value element(ir::Value array, ir::Value index) {
  return array + (array.builder().integer(index) * sizeof(double));
}

inline void add_to(ir::Value address, ir::Value amount) {
  store(address, load(amount.type(), address) + amount);
}

}  // namespace bmc::codegen
