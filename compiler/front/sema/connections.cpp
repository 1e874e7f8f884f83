#include "compiler/front/sema/connections.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/model/builder.hpp"

namespace bmc::sema {
namespace {

std::string described(const Network& network, std::pair<UnitId, UnitId> edge) {
  return "the edge " + network.pair_name(edge.first, edge.second);
}

std::string described(const Network& network, const Product& product) {
  const std::string name = network.product_name(product);
  return product.size() == 1 ? fmt::format("the bias of '{}'", name) : "the term " + name;
}

std::string described(const Network& network, UnitId unit) {
  return described(network, Product{{unit}});
}

[[noreturn]] void fail_repeated(const std::string& what, const Setter& earlier, const Setter& later) {
  const bool same = earlier.span.begin == later.span.begin;
  throw syntax::SourceError(
      later.span,
      what + (later.adds ? " is trainable, and '+=' adds only to what is fixed" : " is set twice"),
      {{earlier.span, same ? "first set here, in an earlier pass of the loop" : "first set here"}});
}

}  // namespace

template <typename Key>
void Connections::add(Ledger<Key>& ledger, Key key) {
  ledger.entries.emplace_back(std::move(key), setters_.size() - 1);
  // Checking at every doubling finds a repeat soon after it happens, without a hash table.
  if (ledger.entries.size() > 2 * ledger.checked) sort_and_check(ledger);
}

template <typename Key>
void Connections::sort_and_check(Ledger<Key>& ledger) const {
  auto& entries = ledger.entries;
  if (!std::ranges::is_sorted(entries)) {
    const auto unchecked = entries.begin() + static_cast<std::ptrdiff_t>(ledger.checked);
    std::stable_sort(unchecked, entries.end());
    std::inplace_merge(entries.begin(), unchecked, entries.end());
  }
  ledger.checked = entries.size();
  const auto repeat = std::ranges::adjacent_find(entries, [&](const auto& earlier, const auto& later) {
    return earlier.first == later.first &&
           !(setters_[later.second].adds && setters_[earlier.second].weight.fixed());
  });
  if (repeat != entries.end())
    fail_repeated(described(network_, repeat->first), setters_[repeat[0].second], setters_[repeat[1].second]);
}

template <typename Key>
void Connections::sum_up(Ledger<Key>& ledger, const auto& take) const {
  for (auto entry = ledger.entries.begin(); entry != ledger.entries.end();) {
    Key& key = entry->first;
    Weight weight = setters_[entry->second].weight;
    for (++entry; entry != ledger.entries.end() && entry->first == key; ++entry) {
      weight.coefficient += setters_[entry->second].weight.coefficient;
      if (!std::isfinite(weight.coefficient)) fail(setters_[entry->second].span, "this sum is not finite");
    }
    take(std::move(key), weight);
  }
}

void Connections::add_edge(UnitId a, UnitId b) {
  add(edges_, {a, b});
}

void Connections::add_bias(UnitId unit) {
  add(biases_, unit);
}

void Connections::add_term(Product product) {
  if (product.size() > 2 || !std::ranges::all_of(product, &Literal::bare))
    return add(terms_, std::move(product));
  return product.size() == 1 ? add_bias(product[0].unit) : add_edge(product[0].unit, product[1].unit);
}

void Connections::finish() {
  sort_and_check(edges_);
  sort_and_check(biases_);
  sort_and_check(terms_);
  NetworkBuilder builder(std::move(network_), edges_.entries.size());
  sum_up(edges_, [&](auto edge, Weight weight) { builder.add_edge(edge.first, edge.second, weight); });
  sum_up(biases_, [&](UnitId unit, Weight weight) { builder.set_bias(unit, weight); });
  sum_up(terms_, [&](Product product, Weight weight) { builder.add_term(std::move(product), weight); });
  for (Product& product : forbidden_) builder.forbid(std::move(product));
  network_ = std::move(builder).build();
}

}  // namespace bmc::sema
