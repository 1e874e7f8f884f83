#pragma once

#include <map>
#include <span>

#include "compiler/lower/program.hpp"

namespace bmc::lower {

// Lists that operations refer to by their start. Most recur.
class ListPool {
 public:
  std::uint32_t add(const std::vector<std::uint32_t>& list);

  std::vector<std::uint32_t> all;

 private:
  std::map<std::vector<std::uint32_t>, std::uint32_t> starts_;
};

// Collects operations and groups them into runs of one shape.
class ListBuilder {
 public:
  // Between two flushes, operations run by ascending level. Those of one level must be independent.
  void add(std::int64_t level, Shape shape, std::span<const std::uint32_t> operands);
  void add(std::int64_t level, Shape shape, std::initializer_list<std::uint32_t> operands) {
    add(level, shape, std::span(operands));
  }
  void flush();

  // After all that came before.
  void append(Shape shape, std::span<const std::uint32_t> operands);
  void append(Opcode opcode, std::initializer_list<std::uint32_t> operands) {
    append({opcode}, std::span(operands));
  }
  void append(OperationList later);

  OperationList finish() &&;

 private:
  struct Pending {
    std::int64_t level;
    Shape shape;
    std::size_t first_operand;
    auto operator<=>(const Pending&) const = default;
  };

  std::vector<Pending> pending_;
  std::vector<std::uint32_t> pending_operands_;
  OperationList list_;
};

}  // namespace bmc::lower
