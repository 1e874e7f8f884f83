#include "runtime/solve/planar/dissection.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/solve/planar/bisection.hpp"

namespace bmc::planar {
namespace {

constexpr std::uint32_t kMostFacesInLeaf = 6;

// Adds the fronts of a region, and ranks the edges within it.
void dissect(Dissection& made, const Surface& surface, Bisector& bisector, std::uint32_t first,
             std::uint32_t end) {
  Front front;
  std::uint32_t middle = 0;
  if (end - first <= kMostFacesInLeaf) {
    front.first_face = first;
    front.face_count = end - first;
  } else {
    middle = bisector.split(first, end);
    dissect(made, surface, bisector, first, middle);
    front.first_child = made.root();
    dissect(made, surface, bisector, middle, end);
    made.fronts.back().parent = made.fronts[front.first_child].parent = made.fronts.size();
  }
  front.first_rank = made.edges.size();
  const std::uint32_t beyond = front.is_leaf() ? first : middle;
  for (std::uint32_t at = first; at < (front.is_leaf() ? end : middle); ++at) {
    for (const Dart dart : surface.darts_of(bisector.faces()[at])) {
      if (bisector.place_of(surface.face_of[twin(dart)]) - beyond < end - beyond &&
          surface.loops[dart / 2] == 0 && (!front.is_leaf() || dart % 2 == 0))
        made.edges.push_back(dart / 2);
    }
  }
  front.inner = 2 * (made.edges.size() - front.first_rank);
  made.fronts.push_back(front);
}

// Finds each front's rim, and where the rows of its faces or children go.
void lay_out_rows(Dissection& made, const Surface& surface) {
  const auto row_of = [&](Dart dart) {
    return (2 * made.ranks[dart / 2]) + (dart ^ surface.forward[dart / 2]);
  };
  std::vector<std::uint32_t> rims;  // of the fronts that wait for their parent
  std::vector<std::uint32_t> rows;
  made.leaf_rows.resize(surface.darts.size());
  for (std::uint32_t index = 0; index < made.fronts.size(); ++index) {
    Front& front = made.fronts[index];
    rows.clear();
    if (front.is_leaf()) {
      const std::span faces = std::span(made.faces).subspan(front.first_face, front.face_count);
      for (const std::uint32_t face : faces)
        std::ranges::transform(surface.darts_of(face), std::back_inserter(rows), row_of);
      std::ranges::sort(rows);
      for (std::uint32_t at = 0; at < rows.size(); ++at)
        made.leaf_rows[surface.forward[made.edges[rows[at] / 2]] ^ (rows[at] % 2)] = at;
    } else {
      Front& left = made.fronts[front.first_child];
      Front& right = made.fronts[index - 1];
      const std::span both = std::span(rims).last(left.rim() + right.rim());
      left.first_place = made.places.size();
      right.first_place = left.first_place + left.rim();
      made.places.resize(left.first_place + both.size());
      for (std::size_t a = 0, b = left.rim(); rows.size() < both.size();) {
        const std::size_t next = b == both.size() || (a < left.rim() && both[a] < both[b]) ? a++ : b++;
        made.places[left.first_place + next] = rows.size();
        rows.push_back(both[next]);
      }
      rims.resize(rims.size() - both.size());
    }
    front.size = rows.size();
    rims.insert(rims.end(), rows.begin() + front.inner, rows.end());
  }
}

}  // namespace

Dissection::Dissection(const Surface& surface) : ranks(surface.edge_count()) {
  Bisector bisector(surface);
  dissect(*this, surface, bisector, 0, surface.face_count());
  faces = bisector.faces();
  for (std::uint32_t edge = 0; edge < surface.edge_count(); ++edge) {
    if (surface.loops[edge] != 0) edges.push_back(edge);
  }
  // A draw that has settled one loop may cancel two sectors, so each loop leaves an edge to the very end.
  for (const int loop : {1, 2}) {
    const auto own = std::ranges::find(edges, loop, [&](std::uint32_t edge) { return surface.loops[edge]; });
    if (own != edges.end()) std::rotate(own, own + 1, edges.end());
  }
  for (std::uint32_t rank = 0; rank < edges.size(); ++rank) ranks[edges[rank]] = rank;
  lay_out_rows(*this, surface);

  const auto count = [&](double inner, double size, double times) {
    products += times * (std::pow(size, 3) - std::pow(size - inner, 3)) / 6;
    factors += times * inner * size;
    scratch = std::max(scratch, 3 * size * size);
  };
  for (const Front& front : fronts) count(front.inner, front.size, 1);
  const auto seam_rows = static_cast<double>(fronts.back().rim());
  count(seam_rows, seam_rows, 4);
}

}  // namespace bmc::planar
