// The language's keywords, how names are written, and guesses at misspelt ones.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>

namespace bmc::syntax {

inline constexpr auto kKeywords = std::to_array<std::string_view>(
    {"format", "network", "units", "temperature", "objective", "offset", "const", "param", "input", "real",
     "output", "visible", "hidden", "states", "bias", "fixed", "for", "in"});

bool is_keyword(std::string_view word);
bool is_word_character(char character);

// Letters, digits and underscores, not starting with a digit: a bare name, and a C identifier.
bool is_identifier(std::string_view word);

// A file's stem, made into one.
std::string identifier_from(std::string stem);

bool is_utf8(std::string_view text);

// With a backslash before each of the special characters.
std::string escaped(std::string_view text, std::string_view special);

std::string quote(std::string_view text, std::string_view also = "");

// The name as source text: bare where it can be, quoted otherwise.
std::string spell(std::string_view name);

// "; did you mean 'x'?" for the candidate nearest to `word`, or nothing if none is near.
std::string suggestion(std::string_view word, std::span<const std::string_view> candidates);

}  // namespace bmc::syntax
