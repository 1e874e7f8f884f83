#pragma once

namespace bmc {

// The most that the magnitudes of the terms of H/T may add up to: S, in docs/exact.md.
inline constexpr double kLargestSize = 1e300;

}  // namespace bmc
