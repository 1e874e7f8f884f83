#pragma once

#include <vector>

#include "runtime/learn/likelihood.hpp"

namespace bmc::learn {

// What the data say of each unit. A hidden unit counts as equally often off and on.
struct Column {
  double mean = 0;
  double deviation = 1;
  bool constant = false;  // one value in every row where it is known
  bool unseen = false;    // missing in every row
};

std::vector<Column> describe_columns(const Likelihood& likelihood);

}  // namespace bmc::learn
