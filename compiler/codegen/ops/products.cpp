#include "compiler/codegen/ops/products.hpp"

#include <fmt/core.h>

#include <bit>

#include "compiler/codegen/abi/call.hpp"

namespace bmc::codegen {
namespace {

// A tile of C stays in twelve registers. Its strip of B stays in the first-level cache for all rows.
constexpr std::size_t kStripVectors = 3;
constexpr std::size_t kStripDepth = 128;
constexpr std::size_t kLoneStripDepth = 1024;  // such a strip is contiguous, and streams well

// The arguments of a function for strips of one width. Strides are in bytes.
struct Strips {
  explicit Strips(ir::Builder::Arguments given)
      : c(given[0]),
        a(given[1]),
        b(given[2]),
        c_stride(given[3]),
        a_row_stride(given[4]),
        a_depth_stride(given[5]),
        b_stride(given[6]),
        rows(given[7]),
        depth(given[8]),
        count(given[9]),
        last_vector(given[10]),
        accumulate(given[11]) {}

  Value c, a, b;
  Value c_stride, a_row_stride, a_depth_stride, b_stride;
  Value rows, depth, count;
  Value last_vector;  // where it starts in a strip; it may overlap the one before
  Value accumulate;
};

// Returns the sum of the tile's entries.
Value emit_tile(const Strips& strips, Value offset, Value first_row, std::size_t rows, std::size_t vectors,
                ir::Type vector) {
  ir::Builder& builder = offset.builder();
  const auto in_strip = [&](Value row, std::size_t index) {
    return index + 1 < vectors ? element(row, index * vector.lanes) : row + strips.last_vector;
  };
  const auto entry = [&](std::size_t index) {
    return in_strip(strips.c + offset + ((first_row + (index / vectors)) * strips.c_stride), index % vectors);
  };
  std::vector<ir::Variable> sums;
  for (std::size_t index = 0; index < rows * vectors; ++index)
    sums.push_back(builder.variable(builder.constant(vector, 0)));
  const ir::Variable a = builder.variable(strips.a + (first_row * strips.a_row_stride));
  const ir::Variable b = builder.variable(strips.b + offset);
  const Value end = b.get() + (builder.integer(strips.depth) * strips.b_stride);
  builder.repeat_while([&] { return b.get() != end; },
                       [&] {
                         for (std::size_t index = 0; index < sums.size(); ++index) {
                           const Value factor =
                               load(ir::kReal, a.get() + (strips.a_row_stride * (index / vectors)));
                           sums[index].set(multiply_add(
                               factor, load(vector, in_strip(b.get(), index % vectors)), sums[index].get()));
                         }
                         a.set(a.get() + strips.a_depth_stride);
                         b.set(b.get() + strips.b_stride);
                       });
  // Every load comes before any store, so overlapping vectors agree.
  builder.when(strips.accumulate, [&] {
    for (std::size_t index = 0; index < sums.size(); ++index)
      sums[index].set(sums[index].get() + load(vector, entry(index)));
  });
  std::vector<Value> results;
  for (std::size_t index = 0; index < sums.size(); ++index)
    store(entry(index), results.emplace_back(sums[index].get()));
  return sum_of(results);
}

ir::Function define_strips(ir::Builder& builder, std::size_t vectors, unsigned lanes, unsigned vector_lanes) {
  ir::Signature signature{fmt::format("product{}.{}x{}", vector_lanes, vectors, lanes), ir::kReal};
  signature.parameters.assign(3, ir::kPointer);
  signature.parameters.resize(11, ir::kInt);
  signature.parameters.push_back(ir::kBool);
  return builder.define_once(signature, [&](ir::Builder::Arguments arguments) {
    const Strips strips(arguments);
    const std::size_t tile_rows = vectors == 1 ? 8 : 4;
    const Value whole_tiles = strips.rows & -static_cast<std::int64_t>(tile_rows);
    const ir::Variable poison = builder.variable(builder.constant(ir::reals(lanes), 0));
    builder.repeat(strips.count, [&](Value strip) {
      const auto emit_tiles = [&](Value first, Value end, std::size_t rows) {
        builder.repeat(first, end, rows, [&](Value row) {
          const Value offset = strip * (vectors * lanes * sizeof(double));
          const Value sum = emit_tile(strips, offset, row, rows, vectors, ir::reals(lanes));
          poison.set(multiply_add(sum, 0, poison.get()));
        });
      };
      emit_tiles(0, whole_tiles, tile_rows);
      emit_tiles(whole_tiles, strips.rows, 1);
    });
    builder.leave(sum_of_lanes(poison.get()));
  });
}

}  // namespace

Value emit_product(const MatrixProduct& product, unsigned vector_lanes) {
  ir::Builder& builder = product.c.builder();
  const unsigned lanes = std::min<std::size_t>(vector_lanes, std::bit_floor(product.columns));
  const std::size_t vectors = (product.columns + lanes - 1) / lanes;
  const std::size_t chunk = vectors > kStripVectors ? kStripDepth : kLoneStripDepth;
  const Value depth = builder.integer(product.depth);
  const ir::Variable poison = builder.variable(builder.constant(ir::kReal, 0));
  builder.repeat(0, depth, chunk, [&](Value step) {
    std::size_t column = 0;
    const auto emit_strips = [&](std::size_t width, std::size_t count) {
      if (count == 0) return;
      const std::size_t last = std::min((width - 1) * lanes, product.columns - lanes - column);
      const Value own = builder.call(
          define_strips(builder, width, lanes, vector_lanes),
          {element(product.c, column), element(product.a, step * product.a_depth_stride),
           element(product.b, (step * product.columns) + column), product.c_stride * sizeof(double),
           product.a_row_stride * sizeof(double), product.a_depth_stride * sizeof(double),
           product.columns * sizeof(double), product.rows, min(depth - step, chunk), count,
           last * sizeof(double), (step != 0) | product.accumulate});
      poison.set(poison.get() + own);
      column += width * lanes * count;
    };
    // The last strip has at least two vectors, so that its last one overlaps no other strip.
    const std::size_t tail = vectors <= kStripVectors ? vectors : 2 + ((vectors - 2) % kStripVectors);
    emit_strips(kStripVectors, (vectors - tail) / kStripVectors);
    emit_strips(2, tail > kStripVectors ? 1 : 0);
    emit_strips(tail > kStripVectors ? 2 : tail, 1);
  });
  return poison.get();
}

}  // namespace bmc::codegen
