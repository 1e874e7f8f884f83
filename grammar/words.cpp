#include "grammar/words.hpp"

#include <fmt/core.h>

#include <utf8.h>

#include <algorithm>
#include <cctype>
#include <functional>
#include <optional>
#include <vector>

namespace bmc::syntax {
namespace {

constexpr std::size_t kLongestGuessed = 64;  // keeps the quadratic distance cheap

// Insertions, deletions, replacements and swaps of neighbours; letter case is free.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  const auto same = [&](std::size_t i, std::size_t j) {
    return std::tolower(static_cast<unsigned char>(a[i - 1])) ==
           std::tolower(static_cast<unsigned char>(b[j - 1]));
  };
  std::vector<std::size_t> table((a.size() + 1) * (b.size() + 1));
  const auto cost = [&](std::size_t i, std::size_t j) -> std::size_t& {
    return table[(i * (b.size() + 1)) + j];
  };
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      cost(i, j) = i + j;
      if (i == 0 || j == 0) continue;
      cost(i, j) =
          std::min({cost(i - 1, j) + 1, cost(i, j - 1) + 1, cost(i - 1, j - 1) + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) {
        cost(i, j) = std::min(cost(i, j), cost(i - 2, j - 2) + 1);
      }
    }
  }
  return table.back();
}

}  // namespace

bool is_keyword(std::string_view word) {
  return std::ranges::find(kKeywords, word) != kKeywords.end();
}

bool is_word_character(char character) {
  return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z') ||
         (character >= '0' && character <= '9') || character == '_';
}

bool is_identifier(std::string_view word) {
  return !word.empty() && (word[0] < '0' || word[0] > '9') && std::ranges::all_of(word, is_word_character);
}

std::string identifier_from(std::string stem) {
  std::ranges::replace_if(stem, std::not_fn(is_word_character), '_');
  return is_identifier(stem) ? stem : "net_" + stem;
}

bool is_utf8(std::string_view text) {
  return utf8::is_valid(text.begin(), text.end());
}

std::string escaped(std::string_view text, std::string_view special) {
  std::string result;
  for (const char character : text) {
    if (special.find(character) != std::string_view::npos) result += '\\';
    result += character;
  }
  return result;
}

std::string quote(std::string_view text, std::string_view also) {
  return '"' + escaped(text, std::string("\"\\").append(also)) + '"';
}

std::string spell(std::string_view name) {
  return is_identifier(name) && !is_keyword(name) ? std::string(name) : quote(name);
}

std::string suggestion(std::string_view word, std::span<const std::string_view> candidates) {
  if (word.size() > kLongestGuessed) return "";
  std::size_t least = (word.size() + 1) / 3;
  std::optional<std::string_view> nearest;
  for (const std::string_view candidate : candidates) {
    if (candidate.size() > word.size() + least || candidate.size() + least < word.size()) continue;
    const std::size_t distance = edit_distance(word, candidate);
    if (distance < least || (distance == least && (!nearest || candidate < *nearest))) {
      least = distance;
      nearest = candidate;
    }
  }
  return nearest ? fmt::format("; did you mean '{}'?", *nearest) : "";
}

}  // namespace bmc::syntax
