// The instruction sets that code on a Grid is compiled for. Include this before Highway.
#pragma once

// Rows are padded to 256 bits, so wider vectors would add nothing.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
