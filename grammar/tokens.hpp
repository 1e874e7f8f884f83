// The token level of the Spirit X3 grammar. Only parser.cpp includes this.
//
// There is no skipper. Each token takes the blanks and comments behind it, so that a failed expectation
// points at the offending token, and so that line ends can be blank inside brackets only.
#pragma once

#include <boost/spirit/home/x3.hpp>
#include <charconv>

#include "grammar/parser.hpp"
#include "grammar/words.hpp"

namespace bmc::syntax::grammar {

namespace x3 = boost::spirit::x3;
using Iterator = const char*;

struct State {
  Iterator start = nullptr;
  Iterator token_end = nullptr;  // where the last token ended, before its blanks
  int brackets = 0;
  int blocks = 0;
  std::optional<Span> new_form;  // the statement's first that format 1 lacks

  [[nodiscard]] Span span(Iterator first, Iterator last) const {
    return {static_cast<std::size_t>(first - start), static_cast<std::size_t>(last - start)};
  }
};

State& state_of(const auto& context) {
  return x3::get<State>(context);
}

Span matched_span(const auto& context) {
  return state_of(context).span(x3::_attr(context).begin(), x3::_attr(context).end());
}

// Sets the `span` of the rule's attribute to what `parser` matched, without the blanks behind it.
auto spanned(const auto& parser) {
  return x3::raw[parser][([](auto& context) {
    const State& state = state_of(context);
    x3::_val(context).span = state.span(x3::_attr(context).begin(), state.token_end);
  })];
}

// Actions that move what was just parsed into the rule's attribute.
inline const auto take = [](auto& context) { x3::_val(context) = std::move(x3::_attr(context)); };
inline const auto push = [](auto& context) { x3::_val(context).push_back(std::move(x3::_attr(context))); };

auto into(auto member) {
  return [member](auto& context) { x3::_val(context).*member = std::move(x3::_attr(context)); };
}

auto onto(auto member) {
  return [member](auto& context) { (x3::_val(context).*member).push_back(std::move(x3::_attr(context))); };
}

auto raise(auto flag) {
  return [flag](auto& context) { x3::_val(context).*flag = true; };
}

// Characters are matched by range: X3's character classes depend on the locale.
inline const auto digit = x3::char_('0', '9');
inline const auto letter = x3::char_('a', 'z') | x3::char_('A', 'Z') | x3::char_('_');
inline const auto blank = x3::lit(' ') | '\t' | ('#' >> *(x3::char_ - x3::eol));
inline const auto blank_lines = x3::omit[*(blank | x3::eol)];

inline const auto end_token = [](auto& context) {
  state_of(context).token_end = x3::_where(context).begin();
};
inline const auto if_bracketed = [](auto& context) { x3::_pass(context) = state_of(context).brackets > 0; };

inline const x3::rule<struct Gap> gap = "a blank";
inline const auto gap_def = x3::eps[end_token] >> x3::omit[*(blank | x3::eol[if_bracketed])];

// Gives a parser the description that "expected ..." shows.
auto called(const char* description, const auto& parser) {
  return x3::rule<struct Called>{description} = x3::omit[parser];
}

inline auto whole_word(const char* word) {
  return x3::lit(word) >> !(letter | digit);
}

inline auto keyword(const char* word) {
  return whole_word(word) >> gap;
}

// A token that format 1 lacks.
auto new_form(const auto& token) {
  return x3::raw[token][([](auto& context) {
           State& state = state_of(context);
           if (!state.new_form) state.new_form = matched_span(context);
         })] >>
         gap;
}

// Moves a nesting counter; X3 itself would recurse until the stack ran out.
inline auto nest(int State::* depth, int change) {
  return [=](auto& context) {
    State& state = state_of(context);
    state.*depth += change;
    if (state.*depth <= kMaxNesting) return;
    const Iterator after = x3::_where(context).begin();
    fail(state.span(after - 1, after), "this passes the limit of nesting {} deep", kMaxNesting);
  };
}

inline auto opening(const char* description) {
  return called(description, x3::lit(description[1])[nest(&State::brackets, 1)] >> gap);
}

inline auto closing(const char* description) {
  return called(description, x3::lit(description[1])[nest(&State::brackets, -1)] >> gap);
}

inline const auto comma = called("','", ',' >> gap >> blank_lines);
inline const auto equals = called("'='", '=' >> gap);
inline const auto dots = called("'..'", ".." >> gap);
inline const auto dashes = called("'--'", "--" >> gap);

// x3::double_ misrounds, takes "nan" and reads "1." out of "1..5", so only the extent is matched here.
inline const auto read_number = [](auto& context) {
  const auto& text = x3::_attr(context);
  if (std::from_chars(text.begin(), text.end(), x3::_val(context).number).ec != std::errc{}) {
    fail(matched_span(context), "this number is outside the range of a double");
  }
};
inline const x3::rule<struct NumberTag, Token> number = "a number";
inline const auto number_def =
    spanned(x3::raw[((+digit >> -('.' >> !x3::lit('.') >> *digit)) | ('.' >> +digit)) >>
                    -((x3::lit('e') | 'E') >> -(x3::lit('+') | '-') >> +digit)][read_number] >>
            gap);

inline const auto read_word = [](auto& context) {
  x3::_val(context).text.assign(x3::_attr(context).begin(), x3::_attr(context).end());
};
inline const x3::rule<struct WordTag, Name> word = "a word";
inline const auto word_def = spanned(x3::raw[letter >> *(letter | digit)][read_word] >> gap);

inline const auto add_character = [](auto& context) { x3::_val(context).text += x3::_attr(context); };
inline const auto bad_escape = [](auto& context) {
  fail(matched_span(context), R"(the only escapes are \" and \\)");
};
inline const x3::rule<struct QuotedTag, Name> quoted = "quoted text";
inline const auto quoted_def = spanned(
    '"' > *(('\\' >> x3::char_(R"("\)")[add_character]) | x3::raw[x3::lit('\\')][bad_escape] |
            (x3::char_ - '"' - x3::eol)[add_character]) > called("a closing '\"'", x3::lit('"')) > gap);

inline const auto take_unreserved = [](auto& context) {
  x3::_pass(context) = !is_keyword(x3::_attr(context).text);
  take(context);
};
inline const x3::rule<struct NameTag, Name> name = "a name";
inline const auto name_def = word[take_unreserved] | quoted[take];

BOOST_SPIRIT_DEFINE(gap, number, word, quoted, name)

}  // namespace bmc::syntax::grammar
