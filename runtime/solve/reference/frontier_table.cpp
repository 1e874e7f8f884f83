#include "runtime/solve/reference/frontier_table.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/solve/reference/maxima.hpp"

namespace bmc {

// Whole terms leave no rounding to allow for.
using Exactly = Maxima<false>;

FrontierTable::FrontierTable(const Query& query, bool on_grid)
    : query_(query),
      on_grid_(on_grid),
      values_{query.network.off_value(), 1},
      is_set_(query.network.unit_count()) {}

double FrontierTable::term(const Weight& weight, double factor) const {
  const double value = query_.scaled(weight) * factor;
  return on_grid_ ? std::round(value) : value;
}

std::size_t FrontierTable::bit_of(UnitId unit) const {
  return std::ranges::find(frontier, unit) - frontier.begin();
}

std::vector<FrontierTable::Arm> FrontierTable::arms_ahead(UnitId unit) const {
  std::vector<Arm> arms;
  for (const Adjacency::Link& link : query_.adjacency[unit]) {
    if (!query_.is_clamped(link.unit) && !is_set_[link.unit])
      arms.push_back({link.unit, term(query_.network.edges[link.edge].weight)});
  }
  return arms;
}

void FrontierTable::set(UnitId unit) {
  branch(unit);
  is_set_[unit] = true;
  for (std::size_t bit = frontier.size(); bit-- > 0;) {
    if (arms_ahead(frontier[bit]).empty()) leave_behind(bit);
  }
}

// The unit becomes the lowest bit, which keeps the entries in order.
void FrontierTable::branch(UnitId unit) {
  Compensated own_field{term(query_.network.biases[unit])};
  size_ += std::abs(own_field.high);
  std::vector<std::pair<std::size_t, double>> behind;
  for (const Adjacency::Link& link : query_.adjacency[unit]) {
    const bool is_clamped = query_.is_clamped(link.unit);
    const double weight =
        term(query_.network.edges[link.edge].weight, is_clamped ? query_.clamps[link.unit] : 1);
    if (is_clamped) own_field += weight;
    if (is_set_[link.unit]) behind.emplace_back(bit_of(link.unit), weight);
    size_ += std::abs(weight);
  }
  std::vector<Entry> doubled;
  doubled.reserve(2 * entries.size());
  for (const Entry& entry : entries) {
    Compensated field = own_field;
    for (const auto& [bit, weight] : behind) field += weight * value_of(entry.bits, bit);
    for (const std::uint64_t on : {0U, 1U}) {
      doubled.push_back({(2 * entry.bits) + on, entry.best, static_cast<std::uint32_t>(doubled.size())});
      Exactly::multiply(doubled.back().best, {{field.high * values_.at(on), field.low * values_.at(on)}});
    }
  }
  entries = std::move(doubled);
  frontier.insert(frontier.begin(), unit);
}

// Merges the entries that have the bit with those that lack it.
void FrontierTable::leave_behind(std::size_t bit) {
  const std::uint64_t mask = std::uint64_t{1} << bit;
  const auto next_with = [&](std::uint64_t value, auto from) {
    return std::find_if(from, entries.end(),
                        [&](const Entry& entry) { return (entry.bits & mask) == value; });
  };
  std::vector<Entry> merged;
  merged.reserve(entries.size());
  auto off = next_with(0, entries.begin());
  for (auto on = next_with(mask, entries.begin()); off != entries.end() || on != entries.end();) {
    auto& least = on == entries.end() || (off != entries.end() && off->bits <= (on->bits ^ mask)) ? off : on;
    Entry entry = *least;
    least = next_with(entry.bits & mask, least + 1);
    entry.bits = (entry.bits >> 1U & ~(mask - 1)) | (entry.bits & (mask - 1));
    if (merged.empty() || merged.back().bits != entry.bits) {
      merged.push_back(entry);
      continue;
    }
    std::uint8_t is_better = 0;
    merged.back().best = Exactly::add(merged.back().best, entry.best, is_better);
    if (is_better != 0) merged.back().origin = entry.origin;
  }
  entries = std::move(merged);
  frontier.erase(frontier.begin() + static_cast<std::ptrdiff_t>(bit));
}

}  // namespace bmc
