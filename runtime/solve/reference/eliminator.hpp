// The plain interpreter of plans: every step as a table step, one row at a time, in any arithmetic.
#pragma once

#include <cmath>
#include <functional>
#include <map>
#include <memory>

#include "runtime/solve/reference/query.hpp"
#include "runtime/solve/reference/step_walk.hpp"
#include "runtime/solve/slices.hpp"

namespace bmc {

// An Arithmetic has the types Entry and Choice, and these static functions:
//   Entry term(Compensated minus_h_over_t, double sum_of_units)
//   void multiply(Entry&, const Entry&)
//   Entry add(const Entry& off, const Entry& on, Choice&)   Choice tells off from on
// `log_of(entry)` gives the logarithm of an entry's weight. A unit's states are added one by one, so each but
// the first has a Choice between those before it and itself.
template <typename Arithmetic>
class Eliminator {
 public:
  using Entry = typename Arithmetic::Entry;
  using Choices = std::vector<typename Arithmetic::Choice>;  // by the entry of the result, and then by state
  using Visit = std::function<void(std::uint32_t step, const Choices&)>;

  // The query must have no sliced units.
  explicit Eliminator(const Query& query) : query_(query), plan_(query.plan) {}

  // The sum over all states.
  Entry total() const {
    Progress progress = start();
    advance(progress, plan_.steps.size(), nullptr);
    return progress.total;
  }

  // The same, and then visits the steps from last to first. Choices that do not fit in the query's memory
  // are dropped and computed again.
  Entry total_and_back(const Visit& visit) const { return replay(start(), plan_.steps.size(), visit); }

 private:
  using Table = std::shared_ptr<const std::vector<Entry>>;

  struct Progress {
    std::uint32_t next = 0;
    Entry total;
    std::multimap<std::uint32_t, std::pair<std::uint32_t, Table>> waiting;  // parent -> (child, its result)
  };

  static Entry zero() { return Arithmetic::term({kLogOfZero}, 0); }
  static void multiply(Entry& product, const Entry& factor) {
    Arithmetic::multiply(product, factor);
    if (log_of(product) < kLeastLogWeight) product = zero();
  }

  [[nodiscard]] Progress start() const {
    Progress progress{.total = Arithmetic::term({}, query_.clamped_sum())};
    multiply(progress.total, Arithmetic::term(query_.clamped_terms(), 0));
    return progress;
  }

  Entry replay(Progress progress, std::uint32_t end, const Visit& visit) const {
    const std::uint32_t first = progress.next;
    double bytes = 0;
    for (std::uint32_t step = first; step < end; ++step) {
      bytes += sizeof(typename Arithmetic::Choice) * plan_.entries(step) * (plan_.steps[step].states - 1);
    }
    if (end - first > 1 && bytes > query_.memory / 2) {
      const std::uint32_t middle = first + ((end - first) / 2);
      Progress later = progress;
      advance(later, middle, nullptr);
      const Entry total = replay(std::move(later), end, visit);
      replay(std::move(progress), middle, visit);
      return total;
    }
    std::vector<Choices> tape;
    advance(progress, end, &tape);
    progress.waiting.clear();
    for (; !tape.empty(); tape.pop_back()) visit(first + tape.size() - 1, tape.back());
    return progress.total;
  }

  void advance(Progress& progress, std::uint32_t end, std::vector<Choices>* tape) const {
    for (; progress.next < end; ++progress.next) {
      Table result = sum_out(progress, tape != nullptr ? &tape->emplace_back() : nullptr);
      progress.waiting.erase(progress.next);
      if (query_.on_step) query_.on_step(plan_.steps[progress.next].states * result->size());
      if (const std::uint32_t parent = plan_.parent(progress.next); parent != kNone) {
        progress.waiting.insert({parent, {progress.next, std::move(result)}});
      } else {
        multiply(progress.total, result->front());
      }
    }
  }

  Table sum_out(const Progress& progress, Choices* choices) const {
    const Step& step = plan_.steps[progress.next];
    const double clamp = query_.clamps[step.unit];
    LocalField field(query_, progress.next);
    StepWalk walk(plan_, progress.next);
    std::vector<Table> tables;
    for (auto [child, end] = progress.waiting.equal_range(progress.next); child != end; ++child) {
      walk.add_child(child->second.first);
      tables.push_back(child->second.second);
    }
    for (const Potential& potential : plan_.potentials_at(progress.next)) {
      walk.add_potential(query_.network, potential);
      std::vector<Entry> entries;
      for (const Compensated exponent : query_.table_of(potential))
        entries.push_back(Arithmetic::term(exponent, 0));
      tables.push_back(std::make_shared<const std::vector<Entry>>(std::move(entries)));
    }

    auto result =
        std::make_shared<std::vector<Entry>>(static_cast<std::size_t>(plan_.entries(progress.next)));
    if (choices != nullptr) choices->reserve(result->size() * (step.states - 1));
    for (Entry& sum : *result) {
      const Compensated pull = field.next();
      const auto term_in = [&](std::uint32_t state) {
        const double value = query_.network.value_of(step.unit, state);
        if (value != clamp && !std::isnan(clamp)) return zero();
        Entry term = Arithmetic::term({value * pull.high, value * pull.low}, step.states == 2 ? value : 0);
        for (std::size_t table = 0; table < tables.size(); ++table)
          multiply(term, (*tables[table])[walk.entry(table, state)]);
        return term;
      };
      sum = term_in(0);
      for (std::uint32_t state = 1; state < step.states; ++state) {
        typename Arithmetic::Choice choice{};
        sum = Arithmetic::add(sum, term_in(state), choice);
        if (choices != nullptr) choices->push_back(choice);
      }
      walk.advance();
    }
    return result;
  }

  const Query& query_;
  const Plan& plan_;
};

}  // namespace bmc
