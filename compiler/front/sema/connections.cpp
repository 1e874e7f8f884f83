#include "compiler/front/sema/connections.hpp"

#include <algorithm>

#include "runtime/model/builder.hpp"

namespace bmc::sema {

void Connections::add_edge(UnitId a, UnitId b) {
  edges_.push_back({a, b, static_cast<std::uint32_t>(setters_.size() - 1)});
  // Checking at every doubling finds a repeat soon after it happens, without a hash table.
  if (edges_.size() > 2 * checked_edges_) sort_and_check_edges();
}

void Connections::add_bias(UnitId unit) {
  bias_setters_.resize(network_.unit_count(), kNone);
  const auto setter = static_cast<std::uint32_t>(setters_.size() - 1);
  if (bias_setters_[unit] != kNone) {
    fail_twice(fmt::format("the bias of '{}'", network_.unit_name(unit)), bias_setters_[unit], setter);
  }
  bias_setters_[unit] = setter;
}

void Connections::sort_and_check_edges() {
  const auto unchecked = edges_.begin() + static_cast<std::ptrdiff_t>(checked_edges_);
  std::stable_sort(unchecked, edges_.end());
  std::inplace_merge(edges_.begin(), unchecked, edges_.end());
  checked_edges_ = edges_.size();
  const auto repeat = std::ranges::adjacent_find(
      edges_, [](const Entry& x, const Entry& y) { return x.a == y.a && x.b == y.b; });
  if (repeat != edges_.end()) {
    fail_twice(fmt::format("the edge {}", network_.pair_name(repeat->a, repeat->b)), repeat[0].setter,
               repeat[1].setter);
  }
}

void Connections::fail_twice(const std::string& what, std::uint32_t first, std::uint32_t second) const {
  const syntax::Span earlier = setters_[first].span;
  const syntax::Span later = setters_[second].span;
  throw syntax::SourceError(
      later, what + " is set twice",
      {{earlier,
        earlier.begin == later.begin ? "first set here, in an earlier pass of the loop" : "first set here"}});
}

void Connections::finish() {
  sort_and_check_edges();
  NetworkBuilder builder(std::move(network_), edges_.size());
  for (const Entry& entry : edges_) builder.add_edge(entry.a, entry.b, setters_[entry.setter].weight);
  for (UnitId unit = 0; unit < bias_setters_.size(); ++unit) {
    if (bias_setters_[unit] != kNone) builder.set_bias(unit, setters_[bias_setters_[unit]].weight);
  }
  network_ = std::move(builder).build();
}

}  // namespace bmc::sema
