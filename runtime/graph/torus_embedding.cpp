// Grows a surface face by face, always at the oldest dart of its rim, and backs up where no cycle fits.
#include <algorithm>

#include "runtime/graph/embedding.hpp"

namespace bmc {
namespace {

constexpr std::size_t kLongestFace = 12;
constexpr std::size_t kMostNeighbours = 16;  // a hub, such as the bias, makes the search long and hopeless
// Steps of the search. It may run ahead of the faces that it has laid by only so many.
constexpr std::size_t kStepsInHand = 40'000;
constexpr std::size_t kStepsForDart = 400;

class Tiling {
 public:
  Tiling(const DartGraph& graph, std::size_t shortest, std::size_t longest)
      : graph_(graph), shortest_(shortest), longest_(longest), next_(graph.dart_count(), kNoDart) {}

  std::optional<Embedding> run() && {
    // By Euler's formula, which also tells a torus from surfaces with more handles.
    const std::size_t wanted = graph_.edge_count() - graph_.size();
    Face face;
    while (steps_ < kStepsInHand + (kStepsForDart * laid_.size())) {
      while (face.rim < laid_.size() && next_[twin(laid_[face.rim])] != kNoDart) ++face.rim;
      const bool closed = !laid_.empty() && face.rim == laid_.size();
      if (closed && faces_.size() == wanted && laid_.size() == next_.size()) return std::move(next_);
      if (!closed && try_lay(laid_.empty() ? 0 : twin(laid_[face.rim]), face.passed_over)) {
        faces_.push_back(face);
        face = {laid_.size(), face.rim};
        continue;
      }
      if (faces_.empty()) break;
      face = faces_.back();
      faces_.pop_back();
      ++face.passed_over;
      while (laid_.size() > face.start) take_back();
    }
    return std::nullopt;
  }

 private:
  struct Face {
    std::size_t start = 0;        // in laid_
    std::size_t rim = 0;          // there, the twin of its first dart
    std::size_t passed_over = 0;  // cycles that were tried in its place
  };

  bool try_lay(Dart first, std::size_t passed_over) {
    for (std::size_t length = shortest_; length <= longest_; ++length) {
      if (try_extend(first, laid_.size(), length, passed_over)) return true;
    }
    return false;
  }

  // Goes on along `dart` with the cycle that begins at laid_[start], and has `left` darts to go.
  bool try_extend(Dart dart, std::size_t start, std::size_t left, std::size_t& to_pass_over) {
    if (++steps_ > kStepsInHand + (kStepsForDart * laid_.size())) return false;
    laid_.push_back(dart);
    const std::span path = std::span(laid_).subspan(start);
    const Vertex reached = graph_.head(dart);
    if (left == 1) {
      if (reached == graph_.tail(path[0]) && may_turn(dart, path[0]) && to_pass_over-- == 0) {
        next_[dart] = path[0];
        return true;
      }
    } else if (std::ranges::none_of(path, [&](Dart taken) { return graph_.tail(taken) == reached; })) {
      for (const Dart onward : graph_[reached]) {
        if (next_[onward] != kNoDart || onward == twin(dart) || !may_turn(dart, onward)) continue;
        next_[dart] = onward;
        if (try_extend(onward, start, left - 1, to_pass_over)) return true;
      }
    }
    take_back();
    return false;
  }

  // The corners at a vertex may close into a ring only when it holds them all.
  [[nodiscard]] bool may_turn(Dart in, Dart out) const {
    std::size_t corners = 1;
    for (; twin(out) != in; ++corners) {
      out = next_[twin(out)];
      if (out == kNoDart) return true;
    }
    return corners == graph_[graph_.head(in)].size();
  }

  void take_back() {
    next_[laid_.back()] = kNoDart;
    laid_.pop_back();
  }

  const DartGraph& graph_;
  std::size_t shortest_;
  std::size_t longest_;
  Embedding next_;
  std::vector<Dart> laid_;
  std::vector<Face> faces_;
  std::size_t steps_ = 0;
};

}  // namespace

std::optional<Embedding> embed_in_torus(const DartGraph& graph) {
  if (graph.edge_count() <= graph.size() || graph.edge_count() > 3 * graph.size()) return std::nullopt;
  for (Vertex vertex = 0; vertex < graph.size(); ++vertex) {
    if (graph[vertex].size() > kMostNeighbours) return std::nullopt;
  }
  // Faces of one length come first, since a thin torus has cycles around it that are shorter than they.
  const std::size_t faces = graph.edge_count() - graph.size();
  if (const std::size_t length = graph.dart_count() / faces;
      length * faces == graph.dart_count() && length <= kLongestFace) {
    if (std::optional<Embedding> found = Tiling(graph, length, length).run()) return found;
  }
  return Tiling(graph, 3, kLongestFace).run();
}

}  // namespace bmc
