#include "grammar/parser.hpp"

#include <utf8.h>

#include <utility>

#include "grammar/rules.hpp"

namespace bmc::syntax {
namespace {

namespace x3 = boost::spirit::x3;
using grammar::Iterator;

std::string_view word_at(std::string_view text, std::size_t offset) {
  const std::string_view rest = text.substr(offset);
  return {rest.begin(), std::ranges::find_if_not(rest, is_word_character)};
}

std::string_view word_before(std::string_view text, std::size_t offset) {
  std::size_t begin = offset;
  while (begin > 0 && (text[begin - 1] == ' ' || text[begin - 1] == '\t')) --begin;
  while (begin > 0 && is_word_character(text[begin - 1])) --begin;
  return word_at(text, begin);
}

[[noreturn]] void fail_expecting(std::string_view text, std::size_t offset, const std::string& expected) {
  if (offset == text.size()) fail({offset, offset}, "expected {}, but the text ends here", expected);
  if (text[offset] == '\n' || text[offset] == '\r')
    fail({offset, offset}, "expected {}, but the line ends here", expected);
  if (text[offset] < ' ' || text[offset] > '~') {
    fail({offset, offset + 1}, "expected {}; the character U+{:04X} may appear only in quotes or a comment",
         expected, utf8::peek_next(text.begin() + offset, text.end()));
  }
  const std::string_view word = word_at(text, offset);
  const std::string_view found = word.empty() ? text.substr(offset, 1) : word.substr(0, 40);
  const Span span{offset, offset + found.size()};
  if (is_keyword(word) && !expected.starts_with('\'') && !expected.starts_with("the end")) {
    fail(span, "expected {}, but '{}' is a keyword; write \"{}\" to use it as a name", expected, word, word);
  }
  // A misspelt keyword reads as the first unit of an edge.
  if (const std::string_view first = word_before(text, offset); expected == "'--'" && text[offset] != '-') {
    const auto begin = static_cast<std::size_t>(first.data() - text.data());
    const Span start{begin, begin + first.size()};
    if (first == "else") fail(start, "'else' must follow the '}}' of an 'if', and go on with '{{' or 'if'");
    std::vector<std::string_view> words(kKeywords.begin(), kKeywords.end());
    if (first != "forbid") words.emplace_back("forbid");
    if (const std::string hint = suggestion(first, words); !hint.empty())
      fail(start, "unknown statement '{}'{}", first, hint);
  }
  fail(span, "expected {}, but found '{}'{}", expected, found,
       word.size() > 3 ? suggestion(word, kKeywords) : "");
}

// Runs grammar rules one after another over a text.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : text_(text), at_(text.data()), state_{.start = at_} {
    // Passing over ASCII is much quicker than decoding it.
    const Iterator past_ascii = std::ranges::find_if(text, [](unsigned char byte) { return byte > 0x7F; });
    if (const std::size_t bad = utf8::find_invalid(past_ascii, text.end()) - text.begin();
        bad < text.size()) {
      fail({bad, bad}, "invalid UTF-8; save the file with the UTF-8 encoding");
    }
    if (const std::size_t bad = text.find('\0'); bad != std::string_view::npos) {
      fail({bad, bad}, "a NUL byte is not text; save the file with the UTF-8 encoding");
    }
    if (utf8::starts_with_bom(text.begin(), text.end())) at_ += 3;
  }

  [[nodiscard]] bool done() const { return at_ == text_.data() + text_.size(); }

  std::optional<Span> take_new_form() { return std::exchange(state_.new_form, {}); }

  void expect(const auto& parser, auto&... attribute) {
    try {
      x3::parse(at_, text_.data() + text_.size(), x3::with<grammar::State>(state_)[x3::expect[parser]],
                attribute...);
    } catch (const x3::expectation_failure<Iterator>& failure) {
      fail_expecting(text_, failure.where() - text_.data(), failure.which());
    }
  }

 private:
  std::string_view text_;
  Iterator at_;
  grammar::State state_;
};

template <typename Node>
std::vector<Node> parse_list(std::string_view text, const auto& rule) {
  Cursor cursor(text);
  std::vector<Node> nodes;
  cursor.expect(grammar::blank_lines);
  while (true) {
    cursor.expect(rule, nodes.emplace_back());
    if (cursor.done()) return nodes;
    cursor.expect(grammar::comma);
  }
}

}  // namespace

void parse_file(std::string_view text,
                const std::function<void(const Statement&, std::optional<Span>)>& consume) {
  Cursor cursor(text);
  for (cursor.expect(grammar::separators); !cursor.done(); cursor.expect(grammar::separators)) {
    Statement statement;
    cursor.expect(grammar::statement, statement);
    consume(statement, cursor.take_new_form());
  }
}

std::vector<Assignment> parse_assignments(std::string_view text) {
  return parse_list<Assignment>(text, grammar::assignment);
}

std::vector<Terms> parse_pairs(std::string_view text) {
  return parse_list<Terms>(text, grammar::terms);
}

}  // namespace bmc::syntax
