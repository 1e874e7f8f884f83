// Lists where each joint state of some indices lies in several tables at once.
#pragma once

#include <cstdint>
#include <vector>

namespace bmc {

// `offsets` has one number for each of `tables` tables and each joint state so far. This adds a slower index
// of `size` states, whose stride in each table is `stride_in(table)`.
void add_slower_index(std::vector<std::uint32_t>& offsets, std::size_t tables, std::size_t size,
                      const auto& stride_in) {
  const std::size_t before = offsets.size();
  offsets.resize(before * size);
  for (std::size_t table = 0; table < tables; ++table) {
    const std::size_t stride = stride_in(table);
    for (std::size_t at = before + table; at < offsets.size(); at += tables)
      offsets[at] = offsets[at - before] + stride;
  }
}

}  // namespace bmc
