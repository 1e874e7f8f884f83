#include "compiler/front/sema/select.hpp"

#include <boost/container/small_vector.hpp>
#include <span>

#include "compiler/front/sema/evaluate.hpp"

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
    fail(index.span, "{} is outside '{}', which {}",
         index.end ? fmt::format("the range {}..{}", first, end) : fmt::format("index {}", first), name,
         extent == 0 ? "is empty" : fmt::format("counts from 0 to {} here", extent - 1));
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

void append_units(UnitId origin, std::size_t prefix, std::span<const Slice> slices,
                  std::vector<UnitId>& units) {
  if (slices.empty()) {
    units.push_back(origin + prefix);
    return;
  }
  for (std::size_t step = 0; step < slices[0].count; ++step) {
    append_units(origin, (prefix * slices[0].extent) + slices[0].first + step, slices.subspan(1), units);
  }
}

void sort_and_merge(std::vector<UnitId>& units) {
  if (!std::ranges::is_sorted(units)) std::ranges::stable_sort(units);
  units.erase(std::unique(units.begin(), units.end()), units.end());
}

}  // namespace

std::size_t count_units(const syntax::Reference& reference, const Scope& scope) {
  return evaluate_box(reference, scope).count;
}

std::vector<UnitId> select_units(const syntax::UnitSet& set, const Scope& scope) {
  std::vector<UnitId> units;
  for (const syntax::Reference& reference : set.members) {
    const Box box = evaluate_box(reference, scope);
    if (box.count > 0) append_units(box.origin, 0, {box.slices.data(), box.slices.size()}, units);
    if (units.size() > 2 * kMaxUnits) sort_and_merge(units);  // members may overlap
  }
  sort_and_merge(units);
  return units;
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
