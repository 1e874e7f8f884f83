// The plain interpreter of plans: every step as a table step, one row at a time, in any arithmetic.
#pragma once

#include <bit>
#include <cmath>
#include <functional>
#include <map>
#include <memory>

#include "runtime/solve/reference/query.hpp"
#include "runtime/solve/slices.hpp"

namespace bmc {

// Visits a step's neighbour states in order, following where each falls in a child's result.
class ChildIndex {
 public:
  ChildIndex(const Plan& plan, std::uint32_t child) {
    const std::uint64_t bits = plan.bits_in_parent(child) >> 1U;
    for (std::uint32_t bit = 0; bit <= plan.steps[plan.parent(child)].width; ++bit) {
      const std::int64_t stride = std::int64_t{2} << std::popcount(bits & ((std::uint64_t{1} << bit) - 1));
      jumps_.push_back(((bits >> bit & 1U) != 0 ? stride : 0) - (stride - 2));
    }
  }

  // With the step's unit off; the next entry has it on.
  [[nodiscard]] std::size_t off() const { return index_; }
  void advance_from(std::uint64_t state) { index_ += jumps_[std::countr_one(state)]; }

 private:
  std::vector<std::int64_t> jumps_;  // by the bit that a carry stops at
  std::size_t index_ = 0;
};

// An Arithmetic has the types Entry and Choice, and these static functions:
//   Entry term(Compensated minus_h_over_t, double sum_of_units)
//   void multiply(Entry&, const Entry&)
//   Entry add(const Entry& off, const Entry& on, Choice&)   Choice tells off from on; it converts from bool
template <typename Arithmetic>
class Eliminator {
 public:
  using Entry = typename Arithmetic::Entry;
  using Choices = std::vector<typename Arithmetic::Choice>;  // by neighbour state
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

  [[nodiscard]] Progress start() const {
    return {.total = Arithmetic::term(query_.clamped_terms(), query_.clamped_sum())};
  }

  Entry replay(Progress progress, std::uint32_t end, const Visit& visit) const {
    const std::uint32_t first = progress.next;
    double bytes = 0;
    for (std::uint32_t step = first; step < end; ++step) {
      bytes += std::ldexp(sizeof(typename Arithmetic::Choice), static_cast<int>(plan_.steps[step].width));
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
      if (query_.on_step) query_.on_step(2 * result->size());
      if (const std::uint32_t parent = plan_.parent(progress.next); parent != kNone) {
        progress.waiting.insert({parent, {progress.next, std::move(result)}});
      } else {
        Arithmetic::multiply(progress.total, result->front());
      }
    }
  }

  Table sum_out(const Progress& progress, Choices* choices) const {
    const Step& step = plan_.steps[progress.next];
    const double off_value = query_.network.off_value();
    const double clamp = query_.clamps[step.unit];
    const LocalField field(query_, progress.next);
    std::vector<std::pair<ChildIndex, const Entry*>> children;
    for (auto [child, end] = progress.waiting.equal_range(progress.next); child != end; ++child) {
      children.emplace_back(ChildIndex(plan_, child->second.first), child->second.second->data());
    }

    auto result = std::make_shared<std::vector<Entry>>(std::size_t{1} << step.width);
    if (choices != nullptr) choices->resize(result->size());
    for (std::uint64_t state = 0; state < result->size(); ++state) {
      const Compensated pull = field.at(state);
      Entry off = Arithmetic::term({off_value * pull.high, off_value * pull.low}, off_value);
      Entry on = Arithmetic::term(pull, 1);
      for (auto& [index, entries] : children) {
        Arithmetic::multiply(off, entries[index.off()]);
        Arithmetic::multiply(on, entries[index.off() + 1]);
        index.advance_from(state);
      }
      typename Arithmetic::Choice choice = clamp == 1;
      if (std::isnan(clamp)) {
        (*result)[state] = Arithmetic::add(off, on, choice);
      } else {
        (*result)[state] = clamp == 1 ? on : off;
      }
      if (choices != nullptr) (*choices)[state] = choice;
    }
    return result;
  }

  const Query& query_;
  const Plan& plan_;
};

}  // namespace bmc
