// The data as the search sees it: rows to fit, rows to judge by, and what the columns are like.
#pragma once

#include "compiler/search/draft.hpp"
#include "runtime/learn/columns.hpp"
#include "runtime/learn/folds.hpp"

namespace bmc::search {

struct Problem {
  // Throws InputError if the data are too few to split.
  Problem(Network columns_as_units, const Dataset& all, const Dataset* held_out, std::uint64_t seed);

  // What survey weights are worth; empty for other kinds.
  [[nodiscard]] std::string note_of_weights() const;

  // For the last fit.
  void use_all_rows();

  // An edge to a unit that does not vary could only act as a bias.
  [[nodiscard]] bool varies(UnitId unit) const {
    return unit >= columns.size() || !(columns[unit].constant || columns[unit].unseen);
  }

  // What the weights of an edge beyond its first must gain in training loss. Chance gives each about half a
  // nat, and on new rows each costs as much again. The validation rows judge a latent class's number of
  // states.
  [[nodiscard]] double price_of_extra(const Draft& draft, Pair pair) const {
    const double each = draft.is_latent_class(pair.second) ? 0.4 : 1.2;
    return each * static_cast<double>(draft.weights(pair) - 1) / observations;
  }

  Network visible;  // outputs that do not vary have fixed biases
  const Dataset& data;
  const Dataset& validation;
  std::vector<double> weights;
  std::vector<double> validation_weights;
  double observations = 0;
  double validation_observations = 0;
  double l2 = 0;
  std::size_t slot_count;
  std::vector<learn::Column> columns;
  std::function<bool()> must_stop;  // fits then end at once

 private:
  void fit_to(const learn::Observations& rows);
  void describe_columns();
  void take_unseen_states();
};

}  // namespace bmc::search
