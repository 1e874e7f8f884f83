#include "runtime/data/labels.hpp"

#include <algorithm>

#include "runtime/support/error.hpp"
#include "runtime/support/option_names.hpp"

namespace bmc {

std::optional<std::size_t> value_named(const Tally& tally, std::string_view label) {
  const auto found = std::ranges::find_if(tally.values, [&](const Tally::Value& value) {
    return spells(value.text, read_number(value.text), label);
  });
  return found == tally.values.end() ? std::nullopt
                                     : std::optional<std::size_t>(found - tally.values.begin());
}

Labels choose_labels(const std::string& name, const Tally& tally, const std::vector<std::string>& on_labels,
                     const std::vector<std::string>& order) {
  if (tally.values.size() < 2)
    return tally.is_plain() ? Labels{} : Labels{Spelling{{"0", tally.values[0].text}}};
  std::optional<std::size_t> on;
  for (const std::string& label : on_labels) {
    const std::optional<std::size_t> named = value_named(tally, label);
    if (named && on && named != on) {
      throw UsageError(fmt::format("{} names both values of the column '{}': '{}' and '{}'", option("on"),
                                   name, tally.values[0].text, tally.values[1].text));
    }
    if (named) on = named;
  }
  for (auto label = order.rbegin(); label != order.rend() && !on; ++label) on = value_named(tally, *label);
  if (tally.is_plain() && (!on || read_state(tally.values[*on].text, nullptr) == Reading::On)) return {};
  if (on) return {Spelling{{tally.values[1 - *on].text, tally.values[*on].text}}};
  return {tally.spelling(), tally.texts.count > 0};
}

Spelling categories_of(const Tally& tally, const std::vector<std::string>& order) {
  Spelling spelling;
  for (const Tally::Value& value : tally.values) spelling.labels.push_back(value.text);
  std::ranges::sort(spelling.labels, {}, [&](const std::string& label) {
    return std::tuple(std::ranges::find(order, label) - order.begin(), read_number(label).value_or(INFINITY),
                      folded(label));
  });
  return spelling;
}

}  // namespace bmc
