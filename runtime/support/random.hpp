// Counter-based random numbers (Philox). A stream depends only on its seed, never on threads or platform.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace bmc {

// The seed of an independent part of a job.
std::uint64_t derive_seed(std::uint64_t seed, std::uint64_t part);

class RandomStream {
 public:
  explicit RandomStream(std::uint64_t seed) : seed_(seed) {}

  // In [0, 1).
  double uniform() {
    if (next_ == bits_.size()) refill();
    return static_cast<double>(bits_[next_++] >> 11U) * 0x1p-53;
  }

  std::size_t below(std::size_t end) {
    return static_cast<std::size_t>(uniform() * static_cast<double>(end));
  }

  double normal();

 private:
  void refill();

  std::uint64_t seed_;
  std::uint64_t counter_ = 0;
  std::array<std::uint64_t, 4> bits_{};
  std::size_t next_ = 4;
};

}  // namespace bmc
