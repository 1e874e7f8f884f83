// A quick fit by pseudolikelihood, to start another from and to fill in missing cells.
#pragma once

#include "runtime/learn/options.hpp"
#include "runtime/learn/pseudo/pseudolikelihood.hpp"

namespace bmc::learn {

// It is near the likelihood's fit under that penalty. Of the options, only the seed and the interruption
// count.
Fit fit_roughly(const Loss& rows, const std::vector<Column>& columns, Penalty penalty,
                const TrainOptions& options);

// With the missing cells drawn from such a fit.
Pseudolikelihood pseudolikelihood_of(const Loss& rows, const TrainOptions& options);

// A slope in standard coordinates that is a small part of what chance in the data would cause.
double negligible_slope(const Dataset& data);

}  // namespace bmc::learn
