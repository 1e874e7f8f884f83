#include "compiler/codegen/ir/variant.hpp"

namespace bmc::codegen {

using ir::Value;

#if defined(__x86_64__)

std::vector<Variant> all_variants() {
  return {
      {"baseline", "", 2, 1}, {"avx2", "+avx2,+fma", 4, 2}, {"avx512", "+avx512f,+avx512dq,+avx512vl", 8, 3}};
}

std::vector<Variant> host_variants() {
  std::vector<Variant> variants = all_variants();
  if (!__builtin_cpu_supports("avx512dq") || !__builtin_cpu_supports("avx512vl")) variants.resize(2);
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) variants.resize(1);
  return variants;
}

Value emit_cpu_level(ir::Builder& builder) {
  const auto cpuid = [&](int leaf) {
    return builder.assembly("cpuid", "={ax},={bx},={cx},={dx},{ax},{cx}", 4, {leaf, 0});
  };
  const auto has = [](Value word, std::uint32_t bits) { return (word & bits) == bits; };
  constexpr std::uint32_t kFmaXsaveAvx = 1U << 12U | 1U << 27U | 1U << 28U;
  constexpr std::uint32_t kAvx2 = 1U << 5U;
  constexpr std::uint32_t kAvx512 = 1U << 16U | 1U << 17U | 1U << 31U;
  constexpr std::uint32_t kSavesYmm = 0x06;
  constexpr std::uint32_t kSavesZmm = 0xE6;

  // Remembered because cpuid traps in a virtual machine, and then costs more than a whole call.
  return builder.computed_once("cpu_level", [&] {
    const ir::Variable level = builder.variable(builder.constant(ir::kInt32, 1));
    builder.when((cpuid(0)[0] >= 7) & has(cpuid(1)[2], kFmaXsaveAvx), [&] {
      const Value saved = builder.assembly("xgetbv", "={ax},={dx},{cx}", 2, {0})[0];
      const Value extended = cpuid(7)[1];
      level.set(select(has(saved, kSavesYmm) & has(extended, kAvx2), 2, level.get()));
      level.set(select(has(saved, kSavesZmm) & has(extended, kAvx2 | kAvx512), 3, level.get()));
    });
    return level.get();
  });
}

#else

std::vector<Variant> all_variants() {
  return {{"baseline", "", 2, 1}};
}

std::vector<Variant> host_variants() {
  return all_variants();
}

Value emit_cpu_level(ir::Builder& builder) {
  return builder.constant(ir::kInt32, 1);
}

#endif

}  // namespace bmc::codegen
