// What the user has said about a table, and what it is read for.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "runtime/data/dataset.hpp"
#include "runtime/model/spelling.hpp"
#include "runtime/parallel/job.hpp"

namespace bmc {

enum class Purpose : std::uint8_t {
  Fit,
  Validate,  // a second table, which need not have the columns that the options name
  Score,     // keeps empty records, so that results line up with the table
  Predict    // likewise, and weights do not matter
};

enum class EmptyCell : std::uint8_t { Missing, Off };

struct ReadOptions {
  std::optional<std::string> weight_column;
  std::vector<std::string> ignored_columns;
  std::optional<WeightKind> weight_kind;
  std::vector<std::string> missing;  // more spellings of a missing cell
  std::optional<EmptyCell> empty;
  std::set<std::size_t> skipped_rows;

  Purpose purpose = Purpose::Fit;
  bool with_outputs = true;  // false to need only the inputs, and read every output as missing
  Job job;                   // each of its ranks keeps only its share of the rows

  [[nodiscard]] ReadOptions to(Purpose other) const;

  [[nodiscard]] bool is_missing(std::string_view cell, bool decimal_comma = false) const;
  // read_state, under these options.
  [[nodiscard]] Reading read(std::string_view cell, const Spelling* own, bool decimal_comma) const;
  // Whether --missing '' has said that what only looks like a missing code is a value.
  [[nodiscard]] bool lists_every_code() const;
};

}  // namespace bmc
