// Collects edges and biases as statements set them, and refuses any that is set twice.
#pragma once

#include <vector>

#include "grammar/diagnostic.hpp"
#include "runtime/model/network.hpp"

namespace bmc::sema {

// What one execution of a statement says about each of its edges or biases.
struct Setter {
  Weight weight;  // as NetworkBuilder takes it
  syntax::Span span;
};

class Connections {
 public:
  explicit Connections(Network& network) : network_(network) {}

  // The calls that follow belong to this setter.
  void begin(const Setter& setter) { setters_.push_back(setter); }
  void add_edge(UnitId a, UnitId b);
  void add_bias(UnitId unit);

  [[nodiscard]] std::size_t edge_count() const { return edges_.size(); }

  // Fills in the network's edges, biases and their parameters.
  void finish();

 private:
  struct Entry {
    UnitId a;
    UnitId b;
    std::uint32_t setter;
    auto operator<=>(const Entry&) const = default;
  };

  void sort_and_check_edges();
  [[noreturn]] void fail_twice(const std::string& what, std::uint32_t first, std::uint32_t second) const;

  Network& network_;
  std::vector<Setter> setters_;
  std::vector<Entry> edges_;
  std::size_t checked_edges_ = 0;
  std::vector<std::uint32_t> bias_setters_;
};

}  // namespace bmc::sema
