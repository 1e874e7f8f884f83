// Collects edges, biases and terms as statements set them, adds up `+=`, and refuses any that is set twice.
#pragma once

#include <deque>
#include <utility>
#include <vector>

#include "grammar/diagnostic.hpp"
#include "runtime/model/network.hpp"

namespace bmc::sema {

// What one execution of a statement says about each of its edges, biases or terms.
struct Setter {
  Weight weight;  // as NetworkBuilder takes it
  syntax::Span span;
  bool adds = false;
};

class Connections {
 public:
  explicit Connections(Network& network) : network_(network) {}

  // The calls that follow belong to this setter.
  void begin(const Setter& setter) { setters_.push_back(setter); }
  void add_edge(UnitId a, UnitId b);  // a < b
  void add_term(Product product);     // which may be an edge or a bias
  void add_bias(UnitId unit);
  void forbid(Product product) { forbidden_.push_back(std::move(product)); }

  // Fills in the network's edges, biases, terms, their parameters, and its forbidden products.
  void finish();

 private:
  template <typename Key>
  struct Ledger {
    std::vector<std::pair<Key, std::uint32_t>> entries;  // with their setters
    std::size_t checked = 0;
  };

  template <typename Key>
  void add(Ledger<Key>& ledger, Key key);
  template <typename Key>
  void sort_and_check(Ledger<Key>& ledger) const;
  template <typename Key>
  void sum_up(Ledger<Key>& ledger, const auto& take) const;

  Network& network_;
  std::deque<Setter> setters_;
  Ledger<std::pair<UnitId, UnitId>> edges_;
  Ledger<UnitId> biases_;
  Ledger<Product> terms_;
  std::vector<Product> forbidden_;
};

}  // namespace bmc::sema
