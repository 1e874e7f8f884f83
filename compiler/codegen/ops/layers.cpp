#include "compiler/codegen/ops/layers.hpp"

#include "compiler/codegen/ops/products.hpp"

namespace bmc::codegen {

LayerData::LayerData(ir::Builder& builder, const Network& network, const lower::InputLayer& input_layer)
    : layer(input_layer),
      width(layer.units.size()),
      in_order(layer.in_order(network)),
      units(builder.data("layer.units", layer.units)),
      edges_(builder.integer(layer.edges[0])),
      parameters_(builder.integer(network.edges[layer.edges[0]].weight.parameter)) {
  if (in_order) return;
  std::vector<std::uint32_t> parameters;
  parameters.reserve(layer.edges.size());
  for (const std::uint32_t edge : layer.edges) parameters.push_back(network.edges[edge].weight.parameter);
  edges_ = builder.data("layer.edges", layer.edges);
  parameters_ = builder.data("layer.parameters", parameters);
}

Panel::Panel(const Kernel& kernel, const Layout& layout, const Call& call, Value first, Value count,
             unsigned vector_lanes)
    : builder_(first.builder()),
      kernel_(kernel),
      layout_(layout),
      call_(call),
      first_(first),
      count_(count),
      vector_lanes_(vector_lanes) {}

Value Panel::drives(const LayerData& layer) const {
  const std::size_t earlier = (layer.layer.first_drive - kernel_.terms.visible_end) * layout_.panel_rows;
  return element(call_[&bmc_call::workspace] + layout_.drives, earlier - (first_ * layer.width));
}

Value Panel::for_runs(const std::vector<LayerData>& layers, const Visit& visit) const {
  const ir::Variable poison = builder_.variable(builder_.constant(ir::kReal, 0));
  const Value count = select(call_.has(&bmc_call::param_stride), 1, count_);
  builder_.repeat(first_, first_ + count_, count, [&](Value row) {
    for (const LayerData& layer : layers) {
      const Value own = visit(layer, row, count);
      poison.set(poison.get() + own);
    }
  });
  return poison.get() != 0;
}

// Where the layer's columns start in an array shaped like the inputs.
Value Panel::in_row(Value array, const LayerData& layer, Value row) const {
  return element(array, (row * kernel_.inputs.size()) + layer.layer.first_column);
}

Value Panel::weights(const LayerData& layer, Value row, bool transposed) const {
  const Value params = element(call_[&bmc_call::params], row * call_[&bmc_call::param_stride]);
  if (layer.in_order && !transposed) return element(params, layer.parameter(0));
  const Value matrix = call_[&bmc_call::workspace] + layout_.matrix;
  builder_.repeat(layer.layer.inputs, [&](Value input) {
    builder_.repeat(layer.width, [&](Value unit) {
      const Value cell = (input * layer.width) + unit;
      store(element(matrix, transposed ? (unit * layer.layer.inputs) + input : cell),
            load(ir::kReal, element(params, layer.parameter(cell))));
    });
  });
  return matrix;
}

Value Panel::make_drives(const std::vector<LayerData>& layers) const {
  return for_runs(layers, [&](const LayerData& layer, Value row, Value count) {
    return emit_product({.c = element(drives(layer), row * layer.width),
                         .c_stride = layer.width,
                         .a = in_row(call_[&bmc_call::inputs], layer, row),
                         .a_row_stride = kernel_.inputs.size(),
                         .a_depth_stride = 1,
                         .b = weights(layer, row, false),
                         .rows = count,
                         .depth = layer.layer.inputs,
                         .columns = layer.width,
                         .accumulate = false},
                        vector_lanes_);
  });
}

Value Panel::add_gradient(const LayerData& layer, Value row, Value count, Value is_first) const {
  const Value gradient = element(call_[&bmc_call::gradient], row * call_[&bmc_call::param_stride]);
  const Value matrix =
      layer.in_order ? element(gradient, layer.parameter(0)) : call_[&bmc_call::workspace] + layout_.matrix;
  const auto copy_cells = [&](bool back) {
    builder_.repeat(layer.in_order ? 0 : layer.layer.edges.size(), [&](Value cell) {
      const std::array places{element(gradient, layer.parameter(cell)), element(matrix, cell)};
      store(places.at(back ? 0 : 1), load(ir::kReal, places.at(back ? 1 : 0)));
    });
  };
  copy_cells(false);
  const Value poison = emit_product({.c = matrix,
                                     .c_stride = layer.width,
                                     .a = in_row(call_[&bmc_call::inputs], layer, row),
                                     .a_row_stride = 1,
                                     .a_depth_stride = kernel_.inputs.size(),
                                     .b = element(drives(layer), row * layer.width),
                                     .rows = layer.layer.inputs,
                                     .depth = count,
                                     .columns = layer.width,
                                     .accumulate = !is_first},
                                    vector_lanes_);
  copy_cells(true);
  return poison;
}

Value Panel::add_gradients(const std::vector<LayerData>& layers, Value is_first_pass) const {
  const Value is_first = is_first_pass & ((first_ == 0) | call_.has(&bmc_call::param_stride));
  return for_runs(layers, [&](const LayerData& layer, Value row, Value count) {
    const ir::Variable poison = builder_.variable(builder_.constant(ir::kReal, 0));
    builder_.when(call_.has(&bmc_call::gradient),
                  [&] { poison.set(add_gradient(layer, row, count, is_first)); });
    builder_.when(call_.has(&bmc_call::input_gradient), [&] {
      const Value own = emit_product({.c = in_row(call_[&bmc_call::input_gradient], layer, row),
                                      .c_stride = kernel_.inputs.size(),
                                      .a = element(drives(layer), row * layer.width),
                                      .a_row_stride = layer.width,
                                      .a_depth_stride = 1,
                                      .b = weights(layer, row, true),
                                      .rows = count,
                                      .depth = layer.width,
                                      .columns = layer.layer.inputs,
                                      .accumulate = true},
                                     vector_lanes_);
      poison.set(poison.get() + own);
    });
    return poison.get();
  });
}

}  // namespace bmc::codegen
