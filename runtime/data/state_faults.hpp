// Explains why a table's cells do not fit a network's two-state units.
#pragma once

#include "runtime/data/table_layout.hpp"
#include "runtime/data/tally.hpp"

namespace bmc {

// There is a tally for each cell of a row. Throws InputError for the first value that is no state of its
// unit, with what would mend the table.
void require_states(const std::string& file, const Network& network, const TableLayout& layout,
                    const std::vector<Tally>& tallies, std::size_t rows, const ReadOptions& options);

}  // namespace bmc
