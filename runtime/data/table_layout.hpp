// Finds out, from the top of a data file, how it is separated, where its data start, and what each column is.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/data/table.hpp"
#include "runtime/network/network.hpp"
#include "runtime/parallel/job.hpp"

namespace bmc {

struct ReadOptions {
  std::optional<std::string> weight_column;
  std::vector<std::string> ignored_columns;
  bool named_columns_optional =
      false;                 // for a second file, which may have single rows where the first has counts
  bool weighted = true;      // false where weights would not matter, so that a count column is no ambiguity
  bool with_outputs = true;  // false to need only the inputs, and read every output as missing
  Job job;                   // each of its ranks keeps only its share of the rows
};

struct TableLayout {
  char separator = ',';
  std::size_t first_record = 1;
  std::size_t cell_count = 0;
  std::vector<std::string> header;                  // empty if there is none
  std::vector<std::optional<std::size_t>> cell_of;  // for each input and then each output
  std::optional<std::size_t> weight_cell;
  std::vector<std::string> unused_columns;  // that the options do not mention
};

bool is_named_like_a_count(std::string_view column);

TableLayout find_layout(const std::string& file, std::string_view top, const Network& network,
                        const ReadOptions& options);

TableLayout find_layout(const std::string& name, const Frame& frame, const Network& network,
                        const ReadOptions& options);

}  // namespace bmc
