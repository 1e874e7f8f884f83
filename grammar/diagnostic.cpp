#include "grammar/diagnostic.hpp"

#include <utf8.h>

#include <algorithm>

namespace bmc::syntax {
namespace {

constexpr std::size_t kContextBytes = 100;  // shown on each side of the caret

bool continues_character(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U;
}

std::size_t count_characters(std::string_view text) {
  return text.size() - std::ranges::count_if(text, continues_character);
}

struct Line {
  std::size_t number = 1;
  std::size_t begin = 0;
  std::size_t end = 0;
};

Line line_at(std::string_view text, std::size_t offset) {
  Line line;
  if (utf8::starts_with_bom(text.begin(), text.end())) line.begin = std::min<std::size_t>(3, offset);
  for (std::size_t at = 0; at < offset; ++at) {
    if (text[at] == '\n' || (text[at] == '\r' && !text.substr(at + 1).starts_with('\n'))) {
      ++line.number;
      line.begin = at + 1;
    }
  }
  line.end = std::min(text.find_first_of("\r\n", offset), text.size());
  return line;
}

// Control characters would move the caret or drive the terminal.
std::string printable(std::string_view text) {
  std::string shown = utf8::replace_invalid(std::string(text));
  std::ranges::replace_if(shown, [](unsigned char byte) { return byte < ' ' || byte == 0x7F; }, ' ');
  return shown;
}

std::string excerpt(std::string_view text, Span span) {
  const Line line = line_at(text, span.begin);
  std::size_t from = span.begin - std::min(span.begin - line.begin, kContextBytes);
  std::size_t to = std::min(line.end, span.begin + kContextBytes);
  while (from < span.begin && continues_character(text[from])) ++from;
  while (to < line.end && to > span.begin && continues_character(text[to])) --to;

  const std::string before =
      (from > line.begin ? "..." : "") + printable(text.substr(from, span.begin - from));
  const std::size_t marked =
      count_characters(text.substr(span.begin, std::clamp(span.end, span.begin, to) - span.begin));
  return fmt::format("{:5} | {}{}{}\n      | {:{}}{:~<{}}\n", line.number, before,
                     printable(text.substr(span.begin, to - span.begin)), to < line.end ? "..." : "", "",
                     count_characters(before), "^", marked);
}

}  // namespace

std::string place(const Source& source, Span span) {
  const Line line = line_at(source.text, span.begin);
  return fmt::format("{}:{}:{}", source.name, line.number,
                     1 + count_characters(source.text.substr(line.begin, span.begin - line.begin)));
}

std::string illustrate(const Source& source, const SourceError& error) {
  std::string text = excerpt(source.text, error.span);
  for (const Note& note : error.notes) {
    text += note.span ? fmt::format("{}: note: {}\n{}", place(source, *note.span), note.text,
                                    excerpt(source.text, *note.span))
                      : fmt::format("note: {}\n", note.text);
  }
  return text;
}

}  // namespace bmc::syntax
