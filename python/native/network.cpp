// Networks, tables, and batch kernels as Python objects.
#include <nanobind/stl/tuple.h>

#include <algorithm>
#include <array>

#include "bindings.hpp"
#include "compiler/query/batch.hpp"
#include "grammar/words.hpp"
#include "runtime/model/builder.hpp"
#include "runtime/model/source_text.hpp"
#include "runtime/model/spelling.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"

namespace bmc::python {
namespace {

using sema::Model;

constexpr std::array<std::string_view, 4> kRoleNames{"input", "real input", "output", "hidden"};  // by Role

std::string text_of(const nb::bytes& bytes) {
  return {bytes.c_str(), bytes.size()};
}

Model read_network(const nb::bytes& name, const std::optional<nb::bytes>& text, const Settings& settings) {
  Call call(settings);
  call.request.network = path_of(name);
  const std::optional<std::string> given = text ? std::optional(text_of(*text)) : std::nullopt;
  Model model;
  call.run([&] { model = given ? read_model(call.request, *given) : load_model(call.request); });
  return model;
}

bool is_max_cut(const nb::bytes& name, const Settings& settings) {
  Call call(settings);
  call.request.network = path_of(name);
  return format_of_network(call.request) == formats::Format::MaxCut;
}

Role role_named(const std::string& name) {
  const auto* found = std::ranges::find(kRoleNames, name);
  if (found == kRoleNames.end()) throw InputError(fmt::format("there is no role '{}'", name));
  return static_cast<Role>(found - kRoleNames.begin());
}

// Units come with their roles. Each edge and bias listed is trainable, and other units have no bias.
Model build_network(const std::string& name, bool binary, double offset,
                    const std::vector<std::pair<std::string, std::string>>& units,
                    const std::vector<std::tuple<UnitId, UnitId, std::optional<double>>>& edges,
                    const std::vector<std::pair<UnitId, std::optional<double>>>& biases,
                    Words string_labels) {
  Network network{.name = name, .coding = binary ? Coding::Binary : Coding::Bipolar, .offset = offset};
  network.origin.text_labels = formats::ambiguous_labels(std::move(string_labels));
  for (const auto& [label, role] : units) network.declare(label, {}, role_named(role));
  NetworkBuilder builder(std::move(network), edges.size());
  for (const auto& [a, b, weight] : edges) builder.add_edge(a, b, NetworkBuilder::trainable(weight));
  for (UnitId unit = 0; unit < units.size(); ++unit) builder.set_bias(unit, {});
  for (const auto& [unit, bias] : biases) builder.set_bias(unit, NetworkBuilder::trainable(bias));
  return sema::model_of(std::move(builder).build(), name);
}

void save(const Model& model, const nb::bytes& path, const Settings& settings) {
  Call call(settings);
  call.request.network = path_of(path);
  call.run([&] {
    const formats::Export result = formats::write_model(model.network, format_of_network(call.request));
    write_file(call.request.network, result.text);
    std::ranges::for_each(result.notes, call.request.engine.on_note);
  });
}

// For reading a table that has no columns for the inputs.
Model outputs_alone(const Model& model) {
  Model result{{.coding = model.network.coding, .spellings = model.network.spellings}};
  for (const UnitId unit : model.network.outputs()) {
    result.network.declare(model.network.unit_name(unit), {}, Role::Output, model.network.state_counts[unit]);
    result.network.spelling_of.back() = model.network.spelling_of[unit];
  }
  return result;
}

class Kernel {
 public:
  Kernel(const Model& model, bool per_row, const Settings& settings) : network_(model.network) {
    Call building(settings);
    EngineOptions& engine = building.request.engine;
    engine.on_estimate = nullptr;  // nothing is run yet
    engine.job = {};               // the call's own does not outlive it
    building.run([&] { kernel_.emplace(network_, engine, per_row); });
    samples_ = engine.samples;
    threads_ = building.request.threads;
  }

  using Given = std::optional<Numbers>;
  using Wanted = std::optional<nb::ndarray<double, nb::c_contig, nb::device::cpu>>;

  // The caller has checked the shapes.
  [[nodiscard]] double evaluate(bool is_loss, double temperature, std::uint64_t seed, std::size_t rows,
                                const Numbers& params, const Given& inputs, const Given& outputs,
                                const Given& weights, const Wanted& values, const Wanted& gradient,
                                const Wanted& input_gradient, const Wanted& means, const Wanted& correlations,
                                const Wanted& marginals) const {
    const auto data = [](const auto& array) { return array ? array->data() : nullptr; };
    double total = 0;
    const bmc_call call{.size = sizeof(bmc_call),
                        .params = params.data(),
                        .param_stride = params.ndim() == 2 ? params.shape(1) : 0,
                        .temperature = temperature,
                        .rows = rows,
                        .inputs = data(inputs),
                        .outputs = data(outputs),
                        .row_weights = data(weights),
                        .values = data(values),
                        .total = &total,
                        .gradient = data(gradient),
                        .input_gradient = data(input_gradient),
                        .means = data(means),
                        .correlations = data(correlations),
                        .seed = seed,
                        .samples = samples_,
                        .marginals = data(marginals)};
    const Quantity quantity = is_loss ? Quantity::Loss : Quantity::LogZ;
    run_rows(threads_, kernel_->takes_long(quantity, call), [&](const Job& job) {
      try {
        kernel_->evaluate(quantity, call, job);
      } catch (const ForbiddenError&) {
        throw ForbiddenError(fmt::format("every state that agrees with row {} is forbidden",
                                         kernel_->first_forbidden_row(quantity, call, job)));
      }
    });
    return total;
  }

 private:
  Network network_;
  std::optional<BatchKernel> kernel_;
  std::size_t samples_ = 0;
  unsigned threads_ = 0;
};

}  // namespace

std::string path_of(const nb::bytes& bytes) {
  if (text_of(bytes).find('\0') != std::string::npos) throw nb::value_error("a path cannot hold a NUL");
  return text_of(bytes);
}

void bind_source(nb::module_& module) {
  using Column = nb::ndarray<const double, nb::ndim<1>, nb::device::cpu>;
  const auto from_columns = [](std::string name, Words header, std::size_t rows,
                               const std::vector<std::tuple<Column, Words, bool, bool>>& columns,
                               const std::optional<Column>& weights) {
    Source source;
    Frame frame{std::move(header), rows, {}, weights ? weights->data() : nullptr};
    if (weights) source.kept_alive.emplace_back(*weights);
    for (const auto& [numbers, words, ordered, categorical] : columns) {
      frame.columns.push_back({numbers.data(), numbers.stride(0), words, ordered, categorical});
      source.kept_alive.emplace_back(numbers);
    }
    source.table = DataTable{std::move(name), std::move(frame)};
    return source;
  };
  const auto from_matrix = [](std::string name, const Numbers& matrix) {
    Frame frame{{}, matrix.shape(0)};
    for (std::size_t column = 0; column < matrix.shape(1); ++column)
      frame.columns.push_back({matrix.data() + column, static_cast<std::ptrdiff_t>(matrix.shape(1))});
    return Source{DataTable{std::move(name), std::move(frame)}, {nb::ndarray<>(matrix)}};
  };
  nb::class_<Source>(module, "Source")
      .def_static("from_file", [](const nb::bytes& path) { return Source{path_of(path)}; })
      .def_static("from_columns", from_columns)
      .def_static("from_matrix", from_matrix);
}

void bind_network(nb::module_& module) {
  nb::class_<Model>(module, "Network")
      .def_static("read", read_network)
      .def_static("build", build_network)
      .def("save", save)
      .def("source", [](const Model& model) { return network_source(model.network); })
      .def("name", [](const Model& model) { return model.network.name; })
      .def("off_value", [](const Model& model) { return model.network.off_value(); })
      .def("is_joint", [](const Model& model) { return model.network.objective == Objective::Joint; })
      .def("temperature", [](const Model& model) { return model.network.temperature; })
      .def("values", [](const Model& model) { return to_array(model.network.values); })
      .def("unit_names", [](const Model& model) { return model.network.unit_names(); })
      .def("input_names", [](const Model& model) { return model.network.unit_names(model.network.inputs()); })
      .def("output_names",
           [](const Model& model) { return model.network.unit_names(model.network.outputs()); })
      .def("edge_names", [](const Model& model) { return model.network.edge_names(); })
      .def("state_counts", [](const Model& model) { return model.network.state_counts; })
      .def("state_labels",
           [](const Model& model) {
             std::vector<Words> labels(model.network.unit_count());
             for (UnitId unit = 0; unit < labels.size(); ++unit) {
               if (const Spelling* own = own_spelling(model.network, unit)) labels[unit] = own->labels;
             }
             return labels;
           })
      .def("other_counts",
           [](const Model& model) {
             return std::pair(model.network.joint_term_count(), model.network.forbidden.size());
           })
      .def("param_names", [](const Model& model) { return model.network.parameter_names(); })
      .def("counts",
           [](const Model& model) {
             return std::pair(model.network.unit_count(), model.network.edges.size());
           })
      .def("widths",
           [](const Model& model) {
             const Network& network = model.network;
             return std::tuple(network.values.size(), network.inputs().size(), network.outputs().size(),
                               network.unit_count());
           })
      .def("roles",
           [](const Model& model) {
             Words roles;
             for (const Role role : model.network.roles)
               roles.emplace_back(kRoleNames.at(static_cast<std::size_t>(role)));
             return roles;
           })
      .def("outputs_alone", outputs_alone)
      .def("unit_source", [](const Model& model, UnitId unit) { return unit_source(model.network, unit); })
      .def("changed", [](Model model, const std::optional<Numbers>& values, double temperature) {
        if (values) model.network.set_values({values->data(), values->data() + values->size()});
        model.network.temperature = temperature;
        return model;
      });
  module.def("is_max_cut", is_max_cut);
  module.def("spell", [](const std::string& name) { return syntax::spell(name); });
}

void bind_kernel(nb::module_& module) {
  nb::class_<Kernel>(module, "Kernel")
      .def(nb::init<const Model&, bool, const Settings&>())
      .def("evaluate", &Kernel::evaluate);
  module.def("read_seed", [](const Settings& settings) { return Call(settings).request.engine.seed; });
}

}  // namespace bmc::python
