#include "runtime/data/categories.hpp"

#include "runtime/data/csv.hpp"

namespace bmc {

const CategoryColumn::Seen& CategoryColumn::read(std::string_view text, std::size_t row) {
  auto found = seen_.find(text);
  if (found == seen_.end()) found = seen_.emplace(text, Seen{decide(without_text_guard(text))}).first;
  Seen& seen = found->second;
  ++seen.count;
  if (!seen.cell && unknown_.count == 0) unknown_ = {std::string(text), 0, {row}};
  if (!seen.cell && text == unknown_.text) unknown_.count = seen.count;
  return seen;
}

std::optional<Category> CategoryColumn::decide(std::string_view text) {
  if (const Spelling* own = own_spelling(*network_, unit_)) {
    if (const auto state = labelled_state(text, *own, decimal_comma_)) return static_cast<Category>(*state);
  }
  if (options_->is_missing(text, decimal_comma_)) return Category::Missing;
  const std::optional<std::uint32_t> state = read_category(text, *network_, unit_, decimal_comma_);
  if (!state) return std::nullopt;
  least_number_ = std::min(least_number_.value_or(*state), *state);
  return static_cast<Category>(*state);
}

}  // namespace bmc
