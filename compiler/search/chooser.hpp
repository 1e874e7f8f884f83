// Draws moves so that each kind gets work in proportion to what it has lately gained for its work.
#pragma once

#include <map>

#include "compiler/search/moves.hpp"

namespace bmc::search {

struct Outcome {
  double gain = 0;
  double work = 0;
};

class Chooser {
 public:
  explicit Chooser(std::uint64_t seed) : random_(seed) {}

  // The moves to try side by side, when so many in a row have failed.
  std::vector<Move> draw(const Draft& draft, const Limits& limits, std::size_t failures);

  void record(std::span<const Move> moves, std::span<const Outcome> outcomes);
  void forget_gains();

 private:
  struct Record {
    double count = 0;  // all three fade
    double gain = 0;
    double work = 0;
  };

  RandomStream random_;
  std::map<Move, Record> records_;
  double last_work_ = 1;  // of one move
};

}  // namespace bmc::search
