#include "compiler/front/sema/expand.hpp"

#include <cmath>

#include "compiler/front/sema/evaluate.hpp"
#include "compiler/front/sema/products.hpp"
#include "compiler/front/sema/select.hpp"
#include "runtime/model/builder.hpp"

namespace bmc::sema {

using namespace syntax;

void fail_edge_limit(Span span) {
  fail(span, "this passes the limit of 5x10^7 edges, terms and forbidden products");
}

void Expander::charge(double more, Span span) {
  count_ += more;
  if (count_ > kMaxEdges) fail_edge_limit(span);
}

Setter Expander::setter_of(const std::optional<Value>& value, Span span) const {
  if (!value) return {NetworkBuilder::trainable(), span};
  const Weight weight = evaluate_weight(value->expression, scope_);
  if (value->adds && !weight.fixed()) fail(value->span, "'+=' adds only constants, and a param is trainable");
  if (value->adds && !value->fixed)
    fail(value->span, "'+=' adds only to what is fixed, so write 'fixed' after this");
  if (value->fixed && !weight.fixed()) fail(value->span, "a param is trainable, so it cannot be fixed");
  if (!std::isfinite(weight.value(network_.values.data())))
    fail(value->expression.span, "this value is not finite");
  return {value->fixed || !weight.fixed() ? weight : NetworkBuilder::trainable(weight.coefficient), span,
          value->adds};
}

std::vector<Product> Expander::products_of(const std::vector<UnitSet>& sets, Span span) {
  if (sets.size() > kMaxLiterals)
    fail(sets[kMaxLiterals].span, "this passes the limit of {} units in a product", kMaxLiterals);
  std::vector<std::vector<Literal>> literals;
  std::vector<UnitId> named;
  for (const UnitSet& set : sets) {
    literals.push_back(select_literals(set, scope_, network_));
    if (literals.back().empty() || !names_one_unit(set, scope_)) continue;
    const UnitId unit = literals.back()[0].unit;
    if (std::ranges::find(named, unit) != named.end())
      fail(set.span, "a product cannot hold '{}' twice", network_.unit_name(unit));
    named.push_back(unit);
  }
  const Products products(std::move(literals));
  charge(products.choices(), span);
  return products.list();
}

// Edges and biases of two-state units come by the million, so they are spared a Product each.
bool Expander::expand_ising(const Terms& terms, Span span) {
  const std::vector<UnitSet>& sets = terms.sets;
  if (sets.size() > 2 || !std::ranges::all_of(sets, is_bare)) return false;
  const std::vector<UnitId> left = select_units(sets[0], scope_);
  const std::vector<UnitId> right = sets.size() == 2 ? select_units(sets[1], scope_) : std::vector<UnitId>{};
  const auto categorical = [&](UnitId unit) { return network_.is_categorical(unit); };
  if (std::ranges::any_of(left, categorical) || std::ranges::any_of(right, categorical)) return false;
  if (left == right && sets.size() == 2 && names_one_unit(sets[0], scope_) && names_one_unit(sets[1], scope_))
    fail(span, "an edge cannot join '{}' to itself", network_.unit_name(left[0]));

  const Setter setter = setter_of(terms.value, span);
  const std::size_t count = sets.size() == 2 ? count_pairs(left, right) : left.size();
  if (sets.size() == 2 || setter.adds) charge(static_cast<double>(count), span);
  if (count > 0) connections_.begin(setter);
  if (sets.size() == 2) {
    for_each_pair(left, right, [&](UnitId a, UnitId b) { connections_.add_edge(a, b); });
  } else {
    for (const UnitId unit : left) connections_.add_bias(unit);
  }
  return true;
}

void Expander::expand(const Terms& terms, Span span) {
  if (expand_ising(terms, span)) return;
  std::vector<Product> products = products_of(terms.sets, span);
  const Setter setter = setter_of(terms.value, span);
  if (!products.empty()) connections_.begin(setter);
  for (Product& product : products) connections_.add_term(std::move(product));
}

void Expander::expand(const Forbid& forbid, Span span) {
  for (Product& product : products_of(forbid.sets, span)) {
    for (const Literal literal : product) {
      if (network_.roles[literal.unit] == Role::RealInput)
        fail(span, "'{}' is real, so it has no states to forbid", network_.unit_name(literal.unit));
    }
    if (network_.coding == Coding::Bipolar && std::ranges::all_of(product, &Literal::bare)) {
      fail(span, "bipolar units are never 0, so this forbids every state; name their states, as in '{}:1'",
           network_.unit_name(product[0].unit));
    }
    connections_.forbid(std::move(product));
  }
}

}  // namespace bmc::sema
