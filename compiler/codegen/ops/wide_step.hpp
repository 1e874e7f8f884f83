// One wide table step as generated code sees it. Only the wide_*.cpp files include this.
#pragma once

#include <bit>

#include "compiler/codegen/abi/float_environment.hpp"
#include "compiler/codegen/ops/bit_sets.hpp"
#include "compiler/codegen/ops/wide_tables.hpp"

namespace bmc::codegen {

inline constexpr std::size_t kBlockEntries = std::size_t{1} << plan::kBlockBits;
inline constexpr std::size_t kSumsOfBlock = 16;  // room for a block's sum for each of its bits, and its total

// A job is what a task is given: the workspace, the step's record, and a child's words within it.
class WideStep {
 public:
  WideStep(const Kernel& kernel, Value job_address, unsigned vector_lanes)
      : job(job_address),
        lanes(vector_lanes),
        workspace_(load(ir::kPointer, job)),
        record_(load(ir::kPointer, job + 8)),
        layout_(kernel.layout(1)),
        slots(workspace_, layout_, kernel.network.coding, {Domain::Extended}),
        off_value(kernel.network.off_value()),
        width(word(lower::kWidth)),
        size(1 << width),
        block_bits(min(width, plan::kBlockBits)),
        block_size(1 << block_bits) {}

  static constexpr std::size_t kJobBytes = 24;

  [[nodiscard]] ir::Builder& builder() const { return job.builder(); }
  [[nodiscard]] Value word(lower::TableWord which) const { return table_entry(record_, which); }
  [[nodiscard]] Value at(Value place) const {
    return workspace_ + layout_.arena + (place * plan::kArenaLine);
  }
  [[nodiscard]] Value scratch() const { return workspace_ + layout_.table_scratch; }
  [[nodiscard]] Value child_words(Value child) const {
    return record_ + ((child * 2 + width + (lower::kOwnSlots + 1)) * 4);
  }
  [[nodiscard]] Value slot_of_bit(Value bit) const {
    return table_entry(record_, width - bit + lower::kOwnSlots);
  }
  [[nodiscard]] Extended coupling(Value slot) const {
    return {slots.get(slot), load(ir::kReal, slots.exponent_address(slot))};
  }
  [[nodiscard]] Value get(Value array, Value index, unsigned count) const {
    return load(ir::reals(count), element(array, index));
  }

  // Visits the vectors of a block, each with where its lanes start among the block's entries of a child that
  // depends on `bits`. `in_lanes` is the part of those bits that tells lanes apart.
  void for_vectors(
      Value bits, const std::function<void(unsigned in_lanes, Value entry, Value child_entry)>& visit) const {
    const Value of_vectors = block_size - lanes;
    builder().choose(bits & (lanes - 1), lanes, [&](std::size_t in_lanes) {
      for_subsets(of_vectors & (bits ^ -1), [&](Value rest) {
        const ir::Variable child_entry = builder().variable(builder().integer(0));
        for_subsets(of_vectors & bits, [&](Value entry) {
          visit(in_lanes, rest | entry, child_entry.get());
          child_entry.set(child_entry.get() + (1U << std::popcount(in_lanes)));
        });
      });
    });
  }

  // Runs task(job, i) for each i below count, on the caller's threads if there are any and more than one
  // task.
  void run_tasks(const Call& call, ir::Function task, Value count) const {
    builder().when(
        call.has(&bmc_call::parallel_for) & (count > 1),
        [&] {
          const ir::Function on_any_thread = builder().define(
              {"task.on_any_thread", ir::kVoid, {ir::kPointer, ir::kInt}}, [&](const auto& arguments) {
                in_default_environment(builder(), [&](Value /*found*/) { builder().call(task, arguments); });
              });
          // That function is the caller's own code, and any threads that it starts inherit its environment.
          in_environment(builder(), call.callers_environment().get(), [&] {
            builder().call_address(
                ir::kVoid, call[&bmc_call::parallel_for],
                {call[&bmc_call::parallel_context], count, builder().address_of(on_any_thread), job});
          });
        },
        [&] { builder().repeat(count, [&](Value index) { builder().call(task, {job, index}); }); });
  }

  Value job;
  unsigned lanes;

 private:
  Value workspace_;
  Value record_;
  Layout layout_;

 public:
  Slots slots;
  double off_value;
  Value width;
  Value size;
  Value block_bits;
  Value block_size;
};

// Each defines `void step(const bmc_call*, job)` for tables of at least `lanes` entries.
ir::Function define_wide_forward(ir::Builder& builder, const Kernel& kernel, const std::string& prefix,
                                 unsigned lanes);
ir::Function define_wide_reverse(ir::Builder& builder, const Kernel& kernel, const std::string& prefix,
                                 unsigned lanes);

}  // namespace bmc::codegen
