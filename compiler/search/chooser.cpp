#include "compiler/search/chooser.hpp"

#include <algorithm>
#include <numeric>

namespace bmc::search {
namespace {

constexpr double kMemory = 0.7;
constexpr double kWorkOfBatch = 2e8;  // below which a move cannot keep threads busy by itself
constexpr double kLargestBatch = 32;

std::vector<Move> possible_moves(const Draft& draft, const Limits& limits) {
  std::vector moves{Move::Overgrow, Move::Thin, Move::Rewire};
  if (draft.hidden_count() < limits.hidden) moves.insert(moves.end(), {Move::Hub, Move::Twins, Move::Bags});
  if (draft.hidden_count() > 0 && limits.hidden_states > 2) moves.push_back(Move::Split);
  return moves;
}

}  // namespace

std::vector<Move> Chooser::draw(const Draft& draft, const Limits& limits, std::size_t failures) {
  const std::vector<Move> kinds = possible_moves(draft, limits);
  std::vector<double> chances;
  for (const Move kind : kinds) chances.push_back(records_[kind].gain / std::max(1.0, records_[kind].work));
  const double fair = std::reduce(chances.begin(), chances.end()) / 2 / static_cast<double>(kinds.size());
  std::ranges::transform(kinds, chances, chances.begin(), [&](Move kind, double rate) {
    const Record& record = records_[kind];
    const double work = record.work > 0 ? record.work / record.count : last_work_;
    return (fair > 0 ? rate + fair : 1) / std::max(work, last_work_ / 10);
  });
  std::partial_sum(chances.begin(), chances.end(), chances.begin());

  // Only one move of a batch is kept, so batches are large only if moves are small or seldom gain.
  const double size = std::max(std::min(8.0, kWorkOfBatch / last_work_), static_cast<double>(failures) / 4);
  std::vector<Move> moves(static_cast<std::size_t>(std::clamp(size, 1.0, kLargestBatch)));
  for (Move& move : moves)
    move = kinds[std::ranges::lower_bound(chances, random_.uniform() * chances.back()) - chances.begin()];
  return moves;
}

void Chooser::record(std::span<const Move> moves, std::span<const Outcome> outcomes) {
  double work = 0;
  for (std::size_t index = 0; index < moves.size(); ++index) {
    Record& record = records_[moves[index]];
    record = {(kMemory * record.count) + 1, (kMemory * record.gain) + outcomes[index].gain,
              (kMemory * record.work) + outcomes[index].work};
    work += outcomes[index].work;
  }
  if (work > 0) last_work_ = work / static_cast<double>(moves.size());
}

void Chooser::forget_gains() {
  for (auto& [move, record] : records_) record.gain = 0;
}

}  // namespace bmc::search
