// Splits a model file at white space, keeping each word's place for messages.
#pragma once

#include <algorithm>
#include <utility>

#include "grammar/diagnostic.hpp"
#include "runtime/model/spelling.hpp"

namespace bmc::formats {

class Words {
 public:
  explicit Words(std::string_view text) : text_(text), at_(text.starts_with("\xEF\xBB\xBF") ? 3 : 0) {}

  // Passes blanks, line ends and # comments, and tells whether anything is left.
  bool more() {
    while (!more_on_line() && at_ < text_.size()) ++at_;
    return at_ < text_.size();
  }

  bool more_on_line() {
    while (at_ < text_.size() && (text_[at_] == ' ' || text_[at_] == '\t')) ++at_;
    if (text_.substr(at_).starts_with('#')) take_comment();
    return at_ < text_.size() && text_[at_] != '\n' && text_[at_] != '\r';
  }

  std::string_view word(std::string_view what) {
    if (!(within_line ? more_on_line() : more())) {
      syntax::fail({at_, at_}, "expected {}, but the {} ends here", what,
                   at_ == text_.size() ? "file" : "line");
    }
    last.begin = at_;
    while (at_ < text_.size() && !ends_word(text_[at_])) ++at_;
    last.end = at_;
    return text_.substr(last.begin, last.end - last.begin);
  }

  double number(std::string_view what) {
    const std::string_view text = word(what);
    const std::optional<double> value = read_number(text);
    if (!value) fail_found(what);
    return *value;
  }

  std::size_t whole(std::string_view what, std::size_t least = 0, std::size_t most = std::size_t{1} << 53U) {
    const double value = number(what);
    if (value < static_cast<double>(least) || value > static_cast<double>(most) ||
        value != static_cast<double>(static_cast<std::size_t>(value))) {
      fail_found(most == std::size_t{1} << 53U ? std::string(what)
                                               : fmt::format("{} from {} to {}", what, least, most));
    }
    return static_cast<std::size_t>(value);
  }

  // Passes the rest of a line whose next word starts with one of the marks, and keeps it as a comment.
  bool skip_comment(std::string_view marks) {
    if (!more_on_line() || marks.find(text_[at_]) == std::string_view::npos) return false;
    take_comment();
    return true;
  }

  void end_line() {
    if (!more_on_line()) return;
    word("");
    fail_found("the end of the line");
  }

  void end_file(std::string_view where) {
    if (!more()) return;
    word("");
    fail_found(fmt::format("the end of the file {}", where));
  }

  [[noreturn]] void fail_found(std::string_view what) const {
    std::string found(text_.substr(last.begin, std::min<std::size_t>(last.end - last.begin, 40)));
    std::ranges::replace_if(found, [](char byte) { return byte < ' ' || byte > '~'; }, '?');
    syntax::fail(last, "expected {}, but found '{}'", what, found);
  }

  bool within_line = false;  // whether a word must be on the line of the one before
  syntax::Span last;
  std::vector<syntax::Span> comments;

 private:
  static bool ends_word(char byte) {
    return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n' || byte == '#';
  }

  void take_comment() {
    const std::size_t start = std::exchange(at_, std::min(text_.find_first_of("\r\n", at_), text_.size()));
    comments.push_back({start, at_});
  }

  std::string_view text_;
  std::size_t at_;
};

}  // namespace bmc::formats
