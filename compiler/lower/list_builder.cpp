#include "compiler/lower/list_builder.hpp"

#include <algorithm>

namespace bmc::lower {
namespace {

// A run adds up its share of log Z without compensation. This keeps that error below 2e-13 of the terms.
constexpr std::uint32_t kLongestRun = 1024;

}  // namespace

unsigned Shape::operand_count() const {
  const unsigned clamp = masked ? 1 : 0;
  switch (opcode) {
    case Opcode::TermSum: return 1 + size;
    case Opcode::Field: return 2 + size;
    case Opcode::Violation:
    case Opcode::Total: return 1;
    case Opcode::Lookup: return 3 + (2U * size);
    case Opcode::Exclude: return 5;
    case Opcode::Contract: return 5 + (3U * size);
    case Opcode::Blank:
    case Opcode::Clear:
    case Opcode::Move:
    case Opcode::Weight:
    case Opcode::TableField: return 2;
    case Opcode::TableSum: return 2 + clamp;
    case Opcode::Indicator:
    case Opcode::Product:
    case Opcode::TableArm: return 3;
    case Opcode::Start:
    case Opcode::TableAbsorb: return 4;
    case Opcode::Star: return 10;
    case Opcode::Pairwise: return (2U << size) - 1 + clamp;
    default: return 1 + (2U * size);
  }
}

void ListBuilder::add(std::int64_t level, Shape shape, std::span<const std::uint32_t> operands) {
  pending_.push_back({level, shape, pending_operands_.size()});
  pending_operands_.insert(pending_operands_.end(), operands.begin(), operands.end());
}

void ListBuilder::flush() {
  std::ranges::sort(pending_);
  for (const Pending& operation : pending_) {
    std::vector<Run>& runs = list_.runs;
    if (runs.empty() || runs.back().shape != operation.shape || runs.back().count == kLongestRun) {
      runs.push_back({operation.shape, 0, list_.operands.size()});
    }
    ++runs.back().count;
    const auto operands =
        std::span(pending_operands_).subspan(operation.first_operand, operation.shape.operand_count());
    list_.operands.insert(list_.operands.end(), operands.begin(), operands.end());
  }
  pending_.clear();
  pending_operands_.clear();
}

void ListBuilder::append(Shape shape, std::span<const std::uint32_t> operands) {
  flush();
  add(0, shape, operands);
  flush();
}

void ListBuilder::append(OperationList later) {
  flush();
  if (list_.runs.empty()) {
    list_ = std::move(later);
    return;
  }
  for (const Run& run : later.runs)
    list_.runs.push_back({run.shape, run.count, list_.operands.size() + run.first_operand});
  list_.operands.insert(list_.operands.end(), later.operands.begin(), later.operands.end());
}

std::uint32_t ListPool::add(const std::vector<std::uint32_t>& list) {
  const auto [known, is_new] = starts_.try_emplace(list, all.size());
  if (is_new) all.insert(all.end(), list.begin(), list.end());
  return known->second;
}

OperationList ListBuilder::finish() && {
  flush();
  return std::move(list_);
}

}  // namespace bmc::lower
