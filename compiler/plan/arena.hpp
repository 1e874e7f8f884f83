#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>

namespace bmc::plan {

// Hands out places, in lines, for a schedule in the making. A place is free again when its last holder lets
// go.
class Arena {
 public:
  using Place = std::shared_ptr<const std::uint64_t>;

  Place take(std::uint64_t lines) {
    auto gap =
        std::ranges::find_if(gaps_, [&](const auto& entry) { return entry.second - entry.first >= lines; });
    const auto [start, end] = *gap;
    gaps_.erase(gap);
    if (start + lines < end) gaps_[start + lines] = end;
    peak_ = std::max(peak_, start + lines);
    return {new std::uint64_t(start), [this, lines](const std::uint64_t* place) {
              release(*place, *place + lines);
              delete place;
            }};
  }

  [[nodiscard]] std::uint64_t peak() const { return peak_; }

 private:
  void release(std::uint64_t start, std::uint64_t end) {
    if (const auto after = gaps_.extract(end)) end = after.mapped();
    const auto next = gaps_.lower_bound(start);
    if (next != gaps_.begin() && std::prev(next)->second == start) start = std::prev(next)->first;
    gaps_[start] = end;
  }

  std::map<std::uint64_t, std::uint64_t> gaps_{{0, UINT64_MAX}};  // start -> end
  std::uint64_t peak_ = 0;
};

}  // namespace bmc::plan
