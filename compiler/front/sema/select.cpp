#include "compiler/front/sema/select.hpp"

#include <boost/container/small_vector.hpp>
#include <span>

#include "compiler/front/sema/evaluate.hpp"
#include "grammar/words.hpp"
#include "runtime/model/spelling.hpp"

namespace bmc::sema {
namespace {

struct Slice {
  std::size_t first;
  std::size_t count;
  std::size_t extent;
};

Slice evaluate_slice(const syntax::Index& index, std::int64_t extent, const std::string& name,
                     const Scope& scope) {
  const std::int64_t first = evaluate_whole(index.first, scope, "an index");
  const std::int64_t end = index.end ? evaluate_whole(*index.end, scope, "an index") : first + 1;
  if (end < first) fail(index.span, "the range {}..{} runs backwards", first, end);
  if (first < 0 || end > extent) {
    fail_outside(index.span,
                 index.end ? fmt::format("the range {}..{}", first, end) : fmt::format("index {}", first),
                 name, extent);
  }
  return {static_cast<std::size_t>(first), static_cast<std::size_t>(end - first),
          static_cast<std::size_t>(extent)};
}

// A box within an array: one slice for each dimension.
struct Box {
  UnitId origin;
  boost::container::small_vector<Slice, 4> slices;  // only the dimensions longer than 1, so there are few
  std::size_t count = 1;
};

Box evaluate_box(const syntax::Reference& reference, const Scope& scope) {
  const Symbol& symbol = scope.units(reference.name);
  const std::size_t rank = symbol.shape.size();
  if (reference.indices.size() > rank) {
    const syntax::Span span = reference.indices[rank].span;
    if (rank == 0) fail(span, "'{}' is one unit and takes no index", reference.name.text);
    fail(span, "'{}' takes at most {} {}", reference.name.text, rank, rank == 1 ? "index" : "indices");
  }
  Box box{.origin = symbol.first};
  for (std::size_t dimension = 0; dimension < rank; ++dimension) {
    const std::uint32_t extent = symbol.shape[dimension];
    const Slice slice = dimension < reference.indices.size()
                            ? evaluate_slice(reference.indices[dimension], extent, reference.name.text, scope)
                            : Slice{0, extent, extent};
    box.count *= slice.count;
    if (extent > 1) box.slices.push_back(slice);
  }
  return box;
}

void visit_units(UnitId origin, std::size_t prefix, std::span<const Slice> slices, const auto& visit) {
  if (slices.empty()) return visit(static_cast<UnitId>(origin + prefix));
  for (std::size_t step = 0; step < slices[0].count; ++step)
    visit_units(origin, (prefix * slices[0].extent) + slices[0].first + step, slices.subspan(1), visit);
}

void visit_units(const syntax::Reference& reference, const Scope& scope, const auto& visit) {
  const Box box = evaluate_box(reference, scope);
  if (box.count > 0) visit_units(box.origin, 0, {box.slices.data(), box.slices.size()}, visit);
}

// What `append` gives for the members, which may overlap: ascending, and each once.
template <typename Item>
std::vector<Item> united(const syntax::UnitSet& set, const auto& append) {
  std::vector<Item> items;
  std::size_t distinct = 0;
  const auto sort_and_merge = [&] {
    if (!std::ranges::is_sorted(items)) std::ranges::stable_sort(items);
    items.erase(std::unique(items.begin(), items.end()), items.end());
    distinct = items.size();
  };
  for (const syntax::Reference& reference : set.members) {
    append(reference, items);
    if (items.size() > distinct + kMaxUnits) sort_and_merge();
  }
  sort_and_merge();
  return items;
}

std::uint32_t spelled_state(const syntax::Token& label, UnitId unit, const Network& network) {
  const Spelling* own = own_spelling(network, unit);
  if (own == nullptr) {
    fail(label.span, "'{}' is no const, and no 'states' line above spells the states of '{}'", label.name,
         network.unit_name(unit));
  }
  const auto found = std::ranges::find(own->labels, label.name);
  if (found == own->labels.end()) {
    fail(label.span, "'{}' has no state '{}'{}", network.unit_name(unit), label.name,
         syntax::suggestion(label.name,
                            std::vector<std::string_view>(own->labels.begin(), own->labels.end())));
  }
  return found - own->labels.begin();
}

void append_literals(const syntax::Reference& reference, const Scope& scope, const Network& network,
                     std::vector<Literal>& literals) {
  if (!reference.state) {
    return visit_units(reference, scope, [&](UnitId unit) {
      if (!network.is_categorical(unit)) return literals.push_back({unit});
      for (std::uint32_t state = 1; state < network.state_counts[unit]; ++state)
        literals.push_back({unit, state});
    });
  }
  const syntax::Expression& given = *reference.state;
  const bool spelled = state_is_spelled(reference, scope);
  const std::int64_t number = spelled ? 0 : evaluate_whole(given, scope, "a state");
  visit_units(reference, scope, [&](UnitId unit) {
    const int count = network.state_counts[unit];
    if (count == 0) fail(given.span, "'{}' is real, so it has no states", network.unit_name(unit));
    if (number < 0 || number >= count) {
      fail(given.span, "'{}' has no state {}; its states count from 0 to {}", network.unit_name(unit), number,
           count - 1);
    }
    literals.push_back({unit, spelled ? spelled_state(given.postfix[0], unit, network)
                                      : static_cast<std::uint32_t>(number)});
  });
}

}  // namespace

std::size_t count_units(const syntax::Reference& reference, const Scope& scope) {
  return evaluate_box(reference, scope).count;
}

std::vector<UnitId> select_units(const syntax::UnitSet& set, const Scope& scope) {
  return united<UnitId>(set, [&](const syntax::Reference& reference, std::vector<UnitId>& units) {
    if (reference.state) fail(reference.state->span, "this takes whole units, with no ':' and state");
    visit_units(reference, scope, [&](UnitId unit) { units.push_back(unit); });
  });
}

std::vector<Literal> select_literals(const syntax::UnitSet& set, const Scope& scope, const Network& network) {
  return united<Literal>(set, [&](const syntax::Reference& reference, std::vector<Literal>& literals) {
    append_literals(reference, scope, network, literals);
  });
}

bool state_is_spelled(const syntax::Reference& reference, const Scope& scope) {
  if (!reference.state) return false;
  const std::vector<syntax::Token>& postfix = reference.state->postfix;
  if (postfix.size() > 1 || postfix[0].kind != syntax::Token::Kind::Name) return false;
  const Symbol* symbol = scope.find(postfix[0].name);
  return reference.state_quoted || symbol == nullptr || symbol->kind == Symbol::Kind::Units;
}

bool names_one_unit(const syntax::UnitSet& set, const Scope& scope) {
  if (set.braced) return false;
  const syntax::Reference& reference = set.members.front();
  return reference.indices.size() == scope.units(reference.name).shape.size() &&
         std::ranges::none_of(reference.indices,
                              [](const syntax::Index& index) { return index.end.has_value(); });
}

std::size_t count_pairs(const std::vector<UnitId>& left, const std::vector<UnitId>& right) {
  const std::size_t shared =
      std::ranges::count_if(left, [&](UnitId unit) { return std::ranges::binary_search(right, unit); });
  return (left.size() * right.size()) - (shared * (shared + 1) / 2);
}

}  // namespace bmc::sema
