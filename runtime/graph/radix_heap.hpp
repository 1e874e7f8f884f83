#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <vector>

namespace bmc {

// A priority queue whose keys are never below the last one taken. Each entry waits in the bucket of the
// highest bit in which it differs from that (Ahuja, Mehlhorn, Orlin and Tarjan).
class RadixHeap {
 public:
  struct Entry {
    std::int64_t key;  // at least 0
    std::size_t value;
  };

  [[nodiscard]] bool empty() const { return size_ == 0; }

  void push(Entry entry) {
    file(entry);
    ++size_;
  }

  Entry pop() {
    if (buckets_[0].empty()) {
      std::vector<Entry>& nearest = *std::ranges::find_if_not(buckets_, std::ranges::empty);
      last_ = std::ranges::min(nearest, {}, &Entry::key).key;
      for (const Entry entry : nearest) file(entry);
      nearest.clear();
    }
    const Entry least = buckets_[0].back();
    buckets_[0].pop_back();
    --size_;
    return least;
  }

 private:
  void file(Entry entry) {
    buckets_[std::bit_width(static_cast<std::uint64_t>(entry.key ^ last_))].push_back(entry);
  }

  std::array<std::vector<Entry>, 64> buckets_;
  std::int64_t last_ = 0;
  std::size_t size_ = 0;
};

}  // namespace bmc
