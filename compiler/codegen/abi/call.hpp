// The fields of a bmc_call and other structs, as generated code reaches them.
#pragma once

#include <cstddef>

#include "compiler/codegen/ir/ir.hpp"
#include "runtime/abi/bmc_call.h"

namespace bmc::codegen {

// The fields of a struct in memory. Each has 8 bytes, or is a 32-bit word that can only be read.
template <typename Struct>
class Fields {
 public:
  explicit Fields(ir::Value address) : address_(address) {}

  [[nodiscard]] ir::Value address() const { return address_; }

  template <typename Field>
  ir::Value operator[](Field Struct::* field) const {
    if constexpr (std::is_same_v<Field, std::uint32_t>) {
      return table_entry(address_of(field), 0);
    } else {
      return at(field).get();
    }
  }

  template <typename Field>
  [[nodiscard]] ir::Value has(Field Struct::* field) const {
    return at(field).get() != 0;
  }

  template <typename Field>
  [[nodiscard]] ir::Value lacks(Field Struct::* field) const {
    return at(field).get() == 0;
  }

  template <typename Field>
  [[nodiscard]] ir::Variable at(Field Struct::* field) const {
    static_assert(sizeof(Field) == 8);
    if constexpr (std::is_pointer_v<Field>) return {address_of(field), ir::kPointer};
    return {address_of(field), std::is_floating_point_v<Field> ? ir::kReal : ir::kInt};
  }

 private:
  template <typename Field>
  [[nodiscard]] ir::Value address_of(Field Struct::* field) const {
    static constexpr Struct kSample{};
    return address_ +
           (reinterpret_cast<const char*>(&(kSample.*field)) - reinterpret_cast<const char*>(&kSample));
  }

  ir::Value address_;
};

class Call : public Fields<bmc_call> {
 public:
  using Fields::Fields;

  [[nodiscard]] ir::Value wants_means() const { return has(&bmc_call::means) | has(&bmc_call::marginals); }
  [[nodiscard]] ir::Value wants_moments() const { return wants_means() | has(&bmc_call::correlations); }

  // A kernel's own copy of a call is followed by the floating-point environment of its caller.
  static constexpr std::size_t kCopyBytes = sizeof(bmc_call) + 8;
  [[nodiscard]] ir::Variable callers_environment() const {
    return {address() + sizeof(bmc_call), ir::kInt32};
  }
};

// The address of element `index` of an array of doubles.
inline ir::Value element(ir::Value array, ir::Value index) {
  return array + (array.builder().integer(index) * sizeof(double));
}

inline void add_to(ir::Value address, ir::Value amount) {
  store(address, load(amount.type(), address) + amount);
}

}  // namespace bmc::codegen
