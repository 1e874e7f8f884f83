#pragma once

#include <optional>
#include <vector>

#include "runtime/learn/likelihood.hpp"

namespace bmc::learn {

// What the data say of each unit. A hidden unit counts as equally often off and on.
struct Column {
  double mean = 0;
  double deviation = 1;
  bool constant = false;  // one value in every row where it is known
  bool unseen = false;    // missing in every row

  // For a real input whose deviation is mostly due to a few far values: the centre and spread of the rest.
  struct Bulk {
    double centre;
    double spread;
  };
  std::optional<Bulk> bulk;
};

std::vector<Column> describe_columns(const Likelihood& likelihood);

}  // namespace bmc::learn
