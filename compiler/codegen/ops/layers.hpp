// The input layers, as matrix products over a panel of rows.
#pragma once

#include "compiler/codegen/ops/rows.hpp"
#include "compiler/codegen/ops/slots.hpp"

namespace bmc::codegen {

// What all variants share of one layer.
class LayerData {
 public:
  LayerData(ir::Builder& builder, const Network& network, const lower::InputLayer& layer);

  // A cell is a place in the matrix [inputs][units].
  [[nodiscard]] Value edge(Value cell) const { return at(edges_, cell); }
  [[nodiscard]] Value parameter(Value cell) const { return at(parameters_, cell); }

  const lower::InputLayer& layer;
  std::size_t width;
  bool in_order;
  Value units;

 private:
  [[nodiscard]] Value at(Value numbers, Value cell) const {
    return in_order ? numbers + cell : table_entry(numbers, cell);
  }

  Value edges_;  // the first if they are in order, and otherwise a table
  Value parameters_;
};

// The workspace holds a number for each row of the panel and each unit of a layer: first its drive, before
// dividing by T, and then the derivative of the total by that drive.
class Panel {
 public:
  Panel(const Kernel& kernel, const Layout& layout, const Call& call, Value first, Value count,
        unsigned vector_lanes);

  // As an array over all rows of the call, of which only the panel's may be touched.
  [[nodiscard]] Value drives(const LayerData& layer) const;

  // Each returns whether a result is not finite.
  [[nodiscard]] Value make_drives(const std::vector<LayerData>& layers) const;
  [[nodiscard]] Value add_gradients(const std::vector<LayerData>& layers, Value is_first_pass) const;

 private:
  // Visits the runs of rows that share their parameters.
  using Visit = std::function<Value(const LayerData& layer, Value row, Value count)>;
  [[nodiscard]] Value for_runs(const std::vector<LayerData>& layers, const Visit& visit) const;

  [[nodiscard]] Value in_row(Value array, const LayerData& layer, Value row) const;
  [[nodiscard]] Value weights(const LayerData& layer, Value row, bool transposed) const;
  [[nodiscard]] Value add_gradient(const LayerData& layer, Value row, Value count, Value is_first) const;

  ir::Builder& builder_;
  const Kernel& kernel_;
  const Layout& layout_;
  Call call_;
  Value first_;
  Value count_;
  unsigned vector_lanes_;
};

}  // namespace bmc::codegen
