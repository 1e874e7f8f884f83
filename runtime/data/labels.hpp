// Decides which of a column's two values is on, and the order of more.
#pragma once

#include "runtime/data/tally.hpp"

namespace bmc {

struct Labels {
  std::optional<Spelling> states;  // none if the common spellings will do
  bool by_alphabet = false;        // nothing better told which is on
};

// The index of the value that the label spells.
std::optional<std::size_t> value_named(const Tally& tally, std::string_view label);

// For a column of at most two values: by --on, else by `order` if that lists them, else by their meaning,
// size or spelling. A lone value is a tick. Throws UsageError if --on names both.
Labels choose_labels(const std::string& name, const Tally& tally, const std::vector<std::string>& on_labels,
                     const std::vector<std::string>& order);

// The column's values as the states of a categorical unit: as `order` lists them, else numbers by size and
// then words by the alphabet.
Spelling categories_of(const Tally& tally, const std::vector<std::string>& order = {});

}  // namespace bmc
