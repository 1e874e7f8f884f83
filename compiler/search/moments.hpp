// The mean product of every two slots, in the rows and under a draft. Their difference is the gradient by the
// weight that would join them.
#pragma once

#include "compiler/search/draft_loss.hpp"

namespace bmc::search {

// Two slots that a row leaves unknown are taken as independent in it. The diagonal has their mean squares.
Products seen_products(DraftLoss& loss);

// The products of the means that the inputs let one expect. The covariances, which take a pass for each slot,
// are added off the diagonal. They are exact, but come from only some patterns of inputs if there are many,
// and leave out pairs of latent classes.
Products expected_products(DraftLoss& loss, bool with_covariances);

}  // namespace bmc::search
