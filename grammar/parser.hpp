// Text to syntax trees. Every function throws SourceError at the first mistake.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "grammar/syntax.hpp"

namespace bmc::syntax {

inline constexpr int kMaxNesting = 64;

// Hands over one top-level statement at a time, so a saved model of any size needs no tree of its own size.
// With it comes the first of its tokens that format 1 lacks, if any.
void parse_file(std::string_view text,
                const std::function<void(const Statement&, std::optional<Span>)>& consume);

// `a=1, s[0..3]=-1`
std::vector<Assignment> parse_assignments(std::string_view text);

// `a--b, hub--s`
std::vector<Terms> parse_pairs(std::string_view text);

}  // namespace bmc::syntax
