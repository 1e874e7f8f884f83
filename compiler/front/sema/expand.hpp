// Expands the statements that join sets of units: edges, terms, biases and `forbid`.
#pragma once

#include "compiler/front/sema/connections.hpp"
#include "compiler/front/sema/scope.hpp"

namespace bmc::sema {

class Expander {
 public:
  Expander(Network& network, const Scope& scope) : network_(network), scope_(scope), connections_(network) {}

  void expand(const syntax::Terms& terms, syntax::Span span);
  void expand(const syntax::Forbid& forbid, syntax::Span span);
  void finish() { connections_.finish(); }

  // What counts towards kMaxEdges so far.
  [[nodiscard]] double count() const { return count_; }

 private:
  [[nodiscard]] Setter setter_of(const std::optional<syntax::Value>& value, syntax::Span span) const;
  bool expand_ising(const syntax::Terms& terms, syntax::Span span);
  std::vector<Product> products_of(const std::vector<syntax::UnitSet>& sets, syntax::Span span);
  void charge(double more, syntax::Span span);

  const Network& network_;
  const Scope& scope_;
  Connections connections_;
  double count_ = 0;
};

[[noreturn]] void fail_edge_limit(syntax::Span span);

}  // namespace bmc::sema
