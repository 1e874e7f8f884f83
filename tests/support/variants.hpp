#pragma once

#include "compiler/codegen/ir/variant.hpp"

namespace bmc::test {

// Those that this CPU runs. If none has 8 lanes, its widest comes again with 8, and LLVM splits the vectors.
inline std::vector<codegen::Variant> variants_to_test() {
  std::vector<codegen::Variant> variants = codegen::host_variants();
  if (const codegen::Variant widest = variants.back(); widest.lanes < 8)
    variants.push_back({"split", widest.features, 8, widest.level});
  return variants;
}

}  // namespace bmc::test
