#include "compiler/codegen/ops/fetch_ahead.hpp"

#include <algorithm>

namespace bmc::codegen {
namespace {

constexpr std::size_t kLine = 64;
constexpr std::size_t kMostLines = 4;             // of each array, for one operation
constexpr std::size_t kMostBlockBytes = 1 << 20;  // more would leave the cache before they are used

}  // namespace

void start_fetching(ir::Value workspace, const Layout& layout, ir::Value params, ir::Value gradient) {
  store(workspace + layout.fetch_cursors, params);
  store(workspace + (layout.fetch_cursors + 8), gradient);
}

FetchAhead::FetchAhead(const Kernel& kernel, ir::Value workspace, const Layout& layout, bool wanted) {
  const std::size_t block_bytes = kernel.network.values.size() * sizeof(double) * layout.lanes;
  if (!wanted || !kernel.per_row_params || layout.lanes == 1 || block_bytes > kMostBlockBytes) return;
  // A unit has a step in each direction, and two of its terms make about a batch of exponentials.
  const std::size_t turns =
      1 + (2 * (kernel.network.unit_count() - kernel.inputs.size())) + (kernel.terms.count / 2);
  stride_ = std::min(kMostLines * kLine, block_bytes / turns);
  stored_ = workspace + layout.fetch_cursors;
  for (const int offset : {0, 8})
    cursors_.push_back(workspace.builder().variable(load(ir::kPointer, stored_ + offset)));
}

void FetchAhead::fetch() const {
  if (stride_ == 0) return;
  stored_.builder().when(cursors_[0].get() != 0, [&] {
    for (const ir::Variable& cursor : cursors_) {
      for (std::size_t offset = 0; offset < stride_; offset += kLine) prefetch(cursor.get() + offset);
      cursor.set(cursor.get() + stride_);
    }
  });
}

void FetchAhead::finish() const {
  for (std::size_t index = 0; index < cursors_.size(); ++index)
    store(stored_ + (8 * index), cursors_[index].get());
}

}  // namespace bmc::codegen
