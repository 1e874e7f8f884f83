// Finds a table's separator and header where no network's names can point them out.
#pragma once

#include "runtime/data/table_layout.hpp"

namespace bmc {

// Sets only the separator, the first record, the count of cells, the header and has_row_numbers. Throws
// InputError if the first row could well be either a header or data, and `has_header` does not say.
TableLayout guess_layout(const std::string& file, std::string_view text, const ReadOptions& options,
                         std::optional<bool> has_header);

}  // namespace bmc
