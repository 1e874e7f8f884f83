#include "compiler/lower/sweep_builder.hpp"

#include <algorithm>

namespace bmc::lower {
namespace {

// A run adds up its share of log Z without compensation. This keeps that error below 2e-13 of the terms.
constexpr std::uint32_t kLongestRun = 1024;

}  // namespace

unsigned Shape::operand_count() const {
  const unsigned clamp = masked ? 1 : 0;
  switch (opcode) {
    case Opcode::Broadcast:
    case Opcode::Reset: return 1;
    case Opcode::SeedField: return 2 + (2U * size);
    case Opcode::TableSum: return 2 + clamp;
    case Opcode::TableBuild:
    case Opcode::TableBack: return 3;
    case Opcode::SeedEdge:
    case Opcode::StarBack:
    case Opcode::TableAbsorb:
    case Opcode::TableSpread: return 4;
    case Opcode::Star: return 7;
    case Opcode::Pairwise:
    case Opcode::PairwiseBack: return (1U << size) + clamp;
    default: return 1 + (2U * size);
  }
}

std::size_t Sweep::operation_count() const {
  std::size_t count = 0;
  for (const Run& run : runs) count += run.count;
  return count;
}

void SweepBuilder::add(std::int64_t level, Shape shape, std::span<const std::uint32_t> operands) {
  pending_.push_back({level, shape, pending_operands_.size()});
  pending_operands_.insert(pending_operands_.end(), operands.begin(), operands.end());
}

void SweepBuilder::flush() {
  std::ranges::sort(pending_);
  for (const Pending& operation : pending_) {
    std::vector<Run>& runs = sweep_.runs;
    if (runs.empty() || runs.back().shape != operation.shape || runs.back().count == kLongestRun) {
      runs.push_back({operation.shape, 0, sweep_.operands.size()});
    }
    ++runs.back().count;
    const auto operands =
        std::span(pending_operands_).subspan(operation.first_operand, operation.shape.operand_count());
    sweep_.operands.insert(sweep_.operands.end(), operands.begin(), operands.end());
  }
  pending_.clear();
  pending_operands_.clear();
}

Sweep SweepBuilder::finish() && {
  flush();
  return std::move(sweep_);
}

}  // namespace bmc::lower
