// Explains why a table's cells do not fit the states of a network's units.
#pragma once

#include "runtime/data/categories.hpp"
#include "runtime/data/table_layout.hpp"

namespace bmc {

// There is a tally for each cell of a row. Throws InputError for the first value that is no state of its
// unit, with what would mend the table.
void require_states(const std::string& file, const Network& network, const TableLayout& layout,
                    const std::vector<Tally>& tallies, std::span<const CategoryColumn> categories,
                    std::size_t rows, const ReadOptions& options);

// Numbers of states among which there is no 0 may count from 1. That is an InputError in a fit, unless
// another column counts from 0. In other tables, which may well be short, it is a note.
void ask_about_numbering(const std::string& file, const Network& network,
                         std::span<const CategoryColumn> categories, Purpose purpose,
                         std::vector<std::string>& notes);

}  // namespace bmc
