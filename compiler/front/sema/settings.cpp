#include "compiler/front/sema/settings.hpp"

#include "compiler/front/sema/evaluate.hpp"
#include "grammar/words.hpp"

namespace bmc::sema {
namespace {

// Whether the word is the second of two choices.
bool choose(const syntax::Name& word, const std::array<std::string_view, 2>& choices) {
  if (word.text != choices[0] && word.text != choices[1]) {
    fail(word.span, "expected '{}' or '{}', but found '{}'{}", choices[0], choices[1], word.text,
         syntax::suggestion(word.text, choices));
  }
  return word.text == choices[1];
}

}  // namespace

int read_format(const syntax::Setting& setting, const Scope& scope) {
  const double format = evaluate_number(setting.number, scope);
  if (format != 1 && format != 2)
    fail(setting.number.span, "this bmc reads formats 1 and 2, not format {}", format);
  return static_cast<int>(format);
}

void apply_setting(const syntax::Setting& setting, const Scope& scope, Network& network) {
  const std::string& keyword = setting.keyword.text;
  const auto number = [&] { return evaluate_number(setting.number, scope); };
  if (keyword == "network") {
    if (!syntax::is_identifier(setting.word.text)) {
      fail(setting.word.span,
           "a network's name prefixes C functions, so it must be a C identifier, such as '{}'",
           syntax::identifier_from(setting.word.text));
    }
    network.name = setting.word.text;
  } else if (keyword == "units") {
    network.coding = choose(setting.word, {"bipolar", "binary"}) ? Coding::Binary : Coding::Bipolar;
  } else if (keyword == "objective") {
    network.objective =
        choose(setting.word, {"conditional", "joint"}) ? Objective::Joint : Objective::Conditional;
  } else if (keyword == "temperature") {
    network.temperature = number();
    if (network.temperature <= 0) fail(setting.number.span, "the temperature must be above 0");
  } else {
    network.offset = number();
  }
}

}  // namespace bmc::sema
