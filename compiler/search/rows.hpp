// Weighted rows of a table, in the forms that every fit and assessment needs. They are made once.
#pragma once

#include <Eigen/Core>

#include "runtime/learn/lone_hidden.hpp"
#include "runtime/learn/row_evaluator.hpp"

namespace bmc::search {

// Moments are numbered by slot, after a first that is always 1. These are where each unit's start, and last
// their number.
std::vector<UnitId> moment_starts(const Network& network);

// The weighted means of products, with the later moment as the row. The first column holds the plain means.
using Products = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

// Adds those of some rows of values. `products` has rows for only the last moments, if it has fewer.
void add_products(const Products& values, std::span<const double> weights, Eigen::Ref<Products> products);

struct Rows {
  // `weights` has one entry for each row of the data.
  Rows(const Network& visible, const Dataset& table, std::span<const double> weights);

  const Dataset& data;
  RowSet complete;  // with their shares of the total weight, as in all of these
  RowSet incomplete;
  RowSet patterns;  // of the inputs, if there are any

  Products products;                    // of the complete rows
  Eigen::ArrayXX<std::uint8_t> states;  // of each complete row and visible unit; 0 for a real input
  learn::SparseRows sparse;             // the complete rows by moment, unless there is a real input
};

// One of `count` runs of about equal length.
RowSet part_of(const RowSet& set, std::size_t index, std::size_t count);

}  // namespace bmc::search
