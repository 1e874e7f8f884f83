// Errors that point into source text, and their clang-style rendering.
#pragma once

#include <fmt/core.h>

#include <cstddef>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace bmc::syntax {

// Byte offsets into the source; `end` is one past the last byte.
struct Span {
  std::size_t begin = 0;
  std::size_t end = 0;
};

struct Note {
  std::optional<Span> span;
  std::string text;
};

// A mistake in the user's text. what() is its cause.
class SourceError : public std::runtime_error {
 public:
  SourceError(Span where, const std::string& cause, std::vector<Note> remarks = {})
      : std::runtime_error(cause), span(where), notes(std::move(remarks)) {}

  Span span;
  std::vector<Note> notes;
};

template <typename... Args>
[[noreturn]] void fail(Span span, fmt::format_string<Args...> cause, Args&&... args) {
  throw SourceError(span, fmt::format(cause, std::forward<Args>(args)...));
}

struct Source {
  std::string_view name;
  std::string_view text;
};

// "file:line:column". Columns count characters from 1.
std::string place(const Source& source, Span span);

// What follows the first line of a diagnostic: the source line, the caret and the notes.
std::string illustrate(const Source& source, const SourceError& error);

}  // namespace bmc::syntax
