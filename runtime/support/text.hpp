// Small pieces of wording that messages share.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <string_view>

namespace bmc {

// "1 unit", "3 units".
inline std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

// "310 kB", "1.5 GB".
inline std::string shown_bytes(double bytes) {
  std::size_t prefix = 0;
  for (; bytes >= 999.5 && prefix < 5; ++prefix) bytes /= 1000;
  return fmt::format("{:.3g} {}B", bytes, std::string_view(" kMGTP").substr(prefix, prefix > 0 ? 1 : 0));
}

// "40 seconds", "3 hours".
inline std::string shown_time(double seconds) {
  for (const auto& [length, unit] : {std::pair{86400.0, "days"}, {3600, "hours"}, {60, "minutes"}}) {
    if (seconds >= 2 * length) return fmt::format("{:.0f} {}", seconds / length, unit);
  }
  return fmt::format("{:.0f} seconds", seconds);
}

// "a, b, c and 12 more".
std::string listed(const auto& items, const auto& name_of, std::size_t most = 12) {
  std::string text;
  for (std::size_t i = 0; i < std::min(items.size(), most); ++i) {
    text += fmt::format("{}{}", i == 0 ? "" : ", ", name_of(items[i]));
  }
  return items.size() > most ? fmt::format("{} and {} more", text, items.size() - most) : text;
}

}  // namespace bmc
