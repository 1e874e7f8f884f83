// The faces that are nearer to one landmark than to another are parted from the rest by a fairly straight
// line. So the landmarks are put in a region's far corners, and every such line is tried.
#include "runtime/solve/planar/bisection.hpp"

#include <algorithm>
#include <numeric>

namespace bmc::planar {
namespace {

// A region keeps the landmarks of a larger one until it is so many times smaller, or for good if it has few
// faces.
constexpr std::size_t kShrinkage = 6;
constexpr std::size_t kLeastSurveyed = 200;
constexpr std::int32_t kUnreached = -1;
constexpr double kLeastShare = 0.125;  // of a region in each part

}  // namespace

Bisector::Bisector(const Surface& surface)
    : surface_(surface),
      faces_(surface.face_count()),
      distances_(faces_.size()),
      keys_(faces_.size()),
      surveyed_sizes_(faces_.size()) {
  std::iota(faces_.begin(), faces_.end(), 0);
  places_ = faces_;
  for (const Dart dart : surface.darts)
    across_.push_back(surface.face_of[surface.loops[dart / 2] == 0 ? twin(dart) : dart]);
}

void Bisector::for_neighbours(std::uint32_t face, const auto& visit) const {
  for (std::uint32_t at = surface_.face_starts[face], end = surface_.face_starts[face + 1]; at < end; ++at) {
    if (places_[across_[at]] - first_ < region_.size()) visit(across_[at]);
  }
}

// Appends to the queue all that it newly reaches, nearest first.
void Bisector::walk(std::uint32_t start, std::size_t landmark) {
  distances_[start][landmark] = 0;
  queue_.push_back(start);
  for (std::size_t next = queue_.size() - 1; next < queue_.size(); ++next) {
    const std::int32_t distance = distances_[queue_[next]][landmark] + 1;
    for_neighbours(queue_[next], [&](std::uint32_t face) {
      if (distances_[face][landmark] != kUnreached) return;
      distances_[face][landmark] = distance;
      queue_.push_back(face);
    });
  }
}

// Measures the distances. A region in several pieces is split between them instead.
std::optional<std::uint32_t> Bisector::survey() {
  for (const std::uint32_t face : region_) distances_[face].fill(kUnreached);
  queue_.clear();
  const auto imbalance = [&](std::size_t part) { return std::max(part, region_.size() - part); };
  std::size_t best = 0;
  for (const std::uint32_t face : region_) {
    if (distances_[face][0] != kUnreached) continue;
    if (imbalance(queue_.size()) < imbalance(best)) best = queue_.size();
    walk(face, 0);
  }
  if (best > 0) return adopt_queue(best);

  for (const std::uint32_t face : region_) distances_[face][0] = kUnreached;
  for (std::size_t landmark = 0; landmark < kLandmarks; ++landmark) {
    // After two opposite corners, a whole diagonal is equally far from both. Its ends are the other corners.
    const auto remoteness = [&](std::uint32_t face) {
      std::size_t sides = 0;
      for_neighbours(face, [&](std::uint32_t /*neighbour*/) { ++sides; });
      return *std::min_element(distances_[face].begin(), distances_[face].begin() + 2) -
             static_cast<int>(sides);
    };
    const std::uint32_t start = landmark == 2 ? std::ranges::max(region_, {}, remoteness) : queue_.back();
    queue_.clear();
    walk(start, landmark);
  }
  for (const std::uint32_t face : region_) {
    const auto [a, b, c, d] = distances_[face];
    keys_[face] = {a - c, a - d, b - c, b - d, a - b, c - d};
    surveyed_sizes_[face] = region_.size();
  }
  return std::nullopt;
}

Bisector::Cut Bisector::best_cut() {
  Keys least = keys_[region_[0]];
  Keys most = least;
  for (const std::uint32_t face : region_) {
    const Keys keys = keys_[face];
    for (std::size_t at = 0; at < keys.size(); ++at) {
      least[at] = std::min(least[at], keys[at]);
      most[at] = std::max(most[at], keys[at]);
    }
  }
  Keys origins{};
  std::int32_t count = 0;
  for (std::size_t way = 0; way < kDirections; ++way) {
    origins[way] = count - least[way];
    count += most[way] - least[way] + 1;
  }

  // For each value of each key: its faces, and the edges that begin to cross there less those that cease.
  levels_.assign(count, {});
  for (const std::uint32_t face : region_) {
    const Keys keys = keys_[face];
    Keys change{};
    for_neighbours(face, [&](std::uint32_t neighbour) {
      const Keys beyond = keys_[neighbour];
      for (std::size_t way = 0; way < keys.size(); ++way)
        change[way] += static_cast<int>(beyond[way] > keys[way]) - static_cast<int>(beyond[way] < keys[way]);
    });
    for (std::size_t way = 0; way < kDirections; ++way) {
      auto& [faces, edges] = levels_[origins[way] + keys[way]];
      ++faces;
      edges += change[way];
    }
  }
  Cut best;
  const auto size = static_cast<double>(region_.size());
  for (std::size_t way = 0; way < kDirections; ++way) {
    double faces = 0;
    double edges = 1;
    for (std::int32_t key = least[way]; key < most[way]; ++key) {
      faces += levels_[origins[way] + key][0];
      edges += levels_[origins[way] + key][1];
      if (std::min(faces, size - faces) < kLeastShare * size) continue;
      const double cost = edges / (faces * (size - faces));
      if (best.cost == 0 || cost < best.cost) best = {way, key, cost};
    }
  }
  return best;
}

std::uint32_t Bisector::adopt_queue(std::size_t first_part) {
  for (std::uint32_t at = 0; at < region_.size(); ++at) places_[region_[at] = queue_[at]] = first_ + at;
  return first_ + first_part;
}

std::uint32_t Bisector::split(std::uint32_t first, std::uint32_t end) {
  first_ = first;
  region_ = std::span(faces_).subspan(first, end - first);
  const bool is_stale =
      region_.size() >= kLeastSurveyed && region_.size() * kShrinkage < surveyed_sizes_[region_[0]];
  Cut cut = is_stale ? Cut{} : best_cut();
  if (cut.cost == 0) {
    if (const std::optional<std::uint32_t> between_pieces = survey()) return *between_pieces;
    cut = best_cut();
    if (cut.cost == 0) return adopt_queue(region_.size() / 2);
  }
  const auto is_first = [&](std::uint32_t face) { return keys_[face][cut.direction] <= cut.most; };
  queue_.clear();
  std::ranges::copy_if(region_, std::back_inserter(queue_), is_first);
  const std::size_t first_part = queue_.size();
  std::ranges::remove_copy_if(region_, std::back_inserter(queue_), is_first);
  return adopt_queue(first_part);
}

}  // namespace bmc::planar
