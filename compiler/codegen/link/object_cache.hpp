// Keeps object files between runs, in $XDG_CACHE_HOME/bmc. Setting BMC_NO_CACHE turns it off.
//
// The cache is only ever a shortcut: an entry that is damaged, or a directory that cannot be written, costs a
// compilation and nothing else.
#pragma once

#include <cstddef>
#include <functional>
#include <string>

namespace bmc::codegen {

inline constexpr std::size_t kCacheBytes = std::size_t{256} << 20U;

// `recipe` must hold everything that `make` depends on.
std::string cached_object(const std::string& recipe, const std::function<std::string()>& make,
                          std::size_t most_bytes = kCacheBytes);

}  // namespace bmc::codegen
