// Layers as Python objects, which take NumPy's arrays.
#include <nanobind/stl/array.h>

#include "bindings.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/option_names.hpp"
#include "xla.hpp"

namespace bmc::python {
namespace {

using layer::Arrays;
using layer::Task;
using AnyMatrix = nb::ndarray<nb::ro, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

Element element_of(nb::dlpack::dtype type) {
  if (type == nb::dtype<double>()) return Element::Float64;
  if (type == nb::dtype<float>()) return Element::Float32;
  if (type == nb::dtype<std::uint16_t>()) return Element::BFloat16;  // which NumPy lacks
  if (type == nb::dtype<bool>()) return Element::Bool;
  if (type == nb::dtype<std::uint32_t>()) return Element::UInt32;
  throw nb::type_error("a layer cannot read an array of this type");
}

class Layer {
 public:
  Layer(const sema::Model& model, bool gives_states, bool masked, const Settings& settings) {
    Call building(settings);
    EngineOptions& engine = building.request.engine;
    if (engine.choice == EngineChoice::Gibbs) {
      throw UsageError(
          fmt::format("masks, likeliest states and draws of rows are exact, so they cannot take {}",
                      option("engine", "gibbs")));
    }
    if (engine.choice == EngineChoice::Auto) engine.choice = EngineChoice::Exact;
    engine.on_estimate = nullptr;  // nothing is run yet
    engine.job = {};               // the call's own does not outlive it
    building.run([&] {
      layer_ = gives_states ? layer::make_state_layer(model.network, engine)
                            : layer::make_value_layer(model.network, masked, engine);
    });
    threads_ = building.request.threads;
  }

  void run(int task, double temperature,
           const std::array<std::optional<AnyMatrix>, Arrays::kCount>& given) const {
    std::array<Matrix, Arrays::kCount> matrices;
    for (std::size_t index = 0; index < given.size(); ++index) {
      if (const auto& array = given[index])
        matrices[index] = {const_cast<void*>(array->data()), element_of(array->dtype()), array->shape(0),
                           array->shape(1)};
    }
    const Arrays arrays = Arrays::from(matrices);
    run_rows(threads_, layer_->takes_long(arrays.rows()),
             [&](const Job& job) { layer_->run(static_cast<Task>(task), temperature, arrays, job); });
  }

  std::int64_t xla_handle() {
    if (!xla_handle_) xla_handle_.emplace(layer_);
    return xla_handle_->number();
  }

 private:
  std::shared_ptr<const layer::Layer> layer_;
  std::optional<XlaHandle> xla_handle_;
  unsigned threads_ = 0;
};

}  // namespace

void bind_layer(nb::module_& module) {
  nb::class_<Layer>(module, "Layer")
      .def(nb::init<const sema::Model&, bool, bool, const Settings&>())
      .def("run", &Layer::run, nb::arg(), nb::arg(), nb::arg().noconvert())
      .def("xla_handle", &Layer::xla_handle);
  module.def("xla_handler", []() -> nb::object {
    void* handler = xla_handler();
    return handler != nullptr ? nb::object(nb::capsule(handler)) : nb::none();
  });
}

}  // namespace bmc::python
