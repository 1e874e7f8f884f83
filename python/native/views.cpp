// A network in the forms that Python shows to people.
#include <cmath>

#include "bindings.hpp"
#include "compiler/plot/network.hpp"
#include "runtime/support/files.hpp"

namespace bmc::python {
namespace {

using sema::Model;

// NaN stands for a weight that is left to training, and so counts as 0.
double given_value(const Network& network, const Weight& weight) {
  const double value = weight.value(network.values.data());
  return value == 0 && !weight.fixed() && !network.parameters[weight.parameter].given ? NAN : value;
}

// Each edge's two units and weight, each unit's bias, and the offset.
nb::tuple weights(const Model& model) {
  const Network& network = model.network;
  std::vector<double> edges;
  edges.reserve(3 * network.edges.size());
  for (const Edge& edge : network.edges) {
    edges.insert(edges.end(), {static_cast<double>(edge.a), static_cast<double>(edge.b),
                               given_value(network, edge.weight)});
  }
  std::vector<double> biases;
  for (const Weight& bias : network.biases) biases.push_back(given_value(network, bias));
  return nb::make_tuple(to_array(std::move(edges)), to_array(std::move(biases)), network.offset);
}

// The same machine with these units as its inputs and all others as outputs, for tables in its own coding.
Model given(const Model& model, const std::vector<bool>& clamped) {
  Model result{with_inputs(model.network, clamped)};
  std::ranges::replace(result.network.roles, Role::Hidden, Role::Output);
  std::ranges::fill(result.network.spelling_of, kNone);
  return result;
}

std::string svg(const Model& model) {
  std::string text;
  Call().run([&] { text = plot::network_svg(model.network); });
  return text;
}

void save_plot(const Model& model, const nb::bytes& path) {
  write_file(path_of(path), svg(model));
}

}  // namespace

void bind_views(nb::module_& module) {
  module.def("weights", weights).def("given", given).def("svg", svg).def("plot", save_plot);
  module.def("is_ising", [](const Model& model) { return model.network.is_ising(); });
  module.def("param_name", [](const Model& model, std::size_t index) {
    if (index >= model.network.values.size()) throw nb::index_error();
    return model.network.parameter_name(index);
  });
}

}  // namespace bmc::python
