#pragma once

#include <optional>
#include <vector>

#include "runtime/learn/likelihood.hpp"

namespace bmc::learn {

// What the data say of each unit. A hidden unit counts as equally often in each state.
struct Column {
  double mean = 0;
  double deviation = 1;
  bool constant = false;  // one value in every row where it is known
  bool unseen = false;    // missing in every row
  double known = 1;       // the share of the rows in which it is not missing

  // For a real input whose deviation is mostly due to a few far values: the centre and spread of the rest.
  struct Bulk {
    double centre;
    double spread;
  };
  std::optional<Bulk> bulk;

  std::vector<double> shares;  // of a categorical unit's states; empty where they count as equal
};

std::vector<Column> describe_columns(const Loss& loss);

// How often a literal with a state holds.
double share_of(Literal literal, const Network& network, const std::vector<Column>& columns);

}  // namespace bmc::learn
