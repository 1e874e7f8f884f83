#include "compiler/layer/layer.hpp"

#include <cmath>

#include "runtime/parallel/float_environment.hpp"
#include "runtime/support/error.hpp"

namespace bmc::layer {

Arrays Arrays::from(const std::array<Matrix, kCount>& in_order) {
  return std::apply([](const auto&... each) { return Arrays{each...}; }, in_order);
}

void Layer::run(Task task, double temperature, const Arrays& arrays, const Job& job) const {
  const DefaultArithmetic arithmetic;
  if (!std::isfinite(temperature) || temperature <= 0) throw_if_failed(BMC_ERROR_TEMPERATURE);
  if (arrays.rows() == 0) {
    // Shared parameters still have a gradient: a sum over no rows.
    const std::vector<double> zeros(arrays.gradient.rows * arrays.gradient.columns);
    if (arrays.gradient) arrays.gradient.write(0, arrays.gradient.rows, zeros.data());
    return;
  }
  const auto check = [&](const char* name, const Matrix& matrix, std::size_t columns, bool needed = false) {
    if (matrix ? matrix.columns == columns && arrays.rows() % matrix.rows == 0 : !needed) return;
    throw InputError(fmt::format("{} has shape ({}, {}), which does not fit {} rows of {} columns", name,
                                 matrix.rows, matrix.columns, arrays.rows(), columns));
  };
  const std::size_t units = network.unit_count();
  check("params", arrays.params, network.values.size(), true);
  check("inputs", arrays.inputs, input_count_, input_count_ > 0 && network.objective != Objective::Joint);
  check("outputs", arrays.outputs, output_count_);
  check("mask", arrays.mask, arrays.mask.columns == units ? units : output_count_);
  check("weights", arrays.weights, 1);
  check("seeds", arrays.seeds, 2, task == Task::Draw);
  check("results", arrays.results,
        task == Task::LogZ || task == Task::Loss ? (arrays.want_only_gradient() ? 0 : 1) : units);
  check("gradient", arrays.gradient, network.values.size());
  check("input_gradient", arrays.input_gradient, input_count_);
  if ((arrays.gradient && arrays.gradient.rows % arrays.params.rows != 0) ||
      (arrays.input_gradient && arrays.input_gradient.rows != arrays.rows()))
    throw InputError("a gradient has too few rows");
  run_checked(task, temperature, arrays, job);
}

}  // namespace bmc::layer
