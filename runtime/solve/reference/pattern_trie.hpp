#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace bmc {

// Patterns of bits with scores, among which to seek one that is both good and near.
class PatternTrie {
 public:
  struct Pattern {
    std::uint64_t bits = 0;  // the highest is not used
    double score = 0;
  };

  // There must be one at least, and their bits must ascend strictly.
  explicit PatternTrie(std::span<const Pattern> patterns);

  // Whether some pattern beats `given` after paying the stake of each bit in which the two differ. It tries
  // near ones first, and answers no once it has used up `visits_left`.
  [[nodiscard]] bool beats(Pattern given, std::span<const double> stakes, std::uint64_t& visits_left) const;

 private:
  // The patterns that share some leading bits. The node of those whose next bit is 0 follows it directly.
  struct Node {
    std::uint64_t bits = 0;    // of any of them
    double best = 0;           // score
    std::uint32_t ones = 0;    // the node of the others
    std::uint32_t varied = 0;  // how many low bits are not shared
  };

  std::uint32_t add_node(std::span<const Pattern> patterns);

  std::vector<Node> nodes_;
};

}  // namespace bmc
