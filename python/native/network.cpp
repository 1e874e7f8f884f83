// Networks, tables, and batch kernels as Python objects.
#include <nanobind/stl/tuple.h>

#include <algorithm>

#include "bindings.hpp"
#include "compiler/query/batch.hpp"
#include "grammar/words.hpp"
#include "runtime/network/source_text.hpp"
#include "shutdown.hpp"

namespace bmc::python {
namespace {

using sema::Model;

std::string text_of(const nb::bytes& bytes) {
  return {bytes.c_str(), bytes.size()};
}

std::string path_of(const nb::bytes& bytes) {
  if (text_of(bytes).find('\0') != std::string::npos) throw nb::value_error("a path cannot hold a NUL");
  return text_of(bytes);
}

Model read_network(const nb::bytes& name, const std::optional<nb::bytes>& text, const Words& flags) {
  Command command("check", flags);
  command.options.network = path_of(name);
  const std::optional<std::string> given = text ? std::optional(text_of(*text)) : std::nullopt;
  Model model;
  command.run([&] {
    model = given ? driver::read_model(command.options, *given) : driver::load_model(command.options);
  });
  return model;
}

void save(const Model& model, const nb::bytes& path, const Words& flags) {
  Command command("check", flags);
  const std::string file = path_of(path);
  command.options.network = file;
  command.run([&] {
    const formats::Export result =
        formats::write_model(model.network, driver::format_of_network(command.options));
    write_file(file, result.text);
    std::ranges::for_each(result.notes, command.options.engine.on_note);
  });
}

// The ignored columns come apart from the flags, since their names may hold commas.
ReadOptions reading_of(const Words& flags, Words ignored) {
  ReadOptions reading = flags.empty() ? ReadOptions{} : Command("score", flags).options.reading;
  reading.ignored_columns = std::move(ignored);
  return reading;
}

// For reading a table that has no columns for the inputs.
Model outputs_alone(const Model& model) {
  Model result{{.coding = model.network.coding, .spellings = model.network.spellings}};
  for (const UnitId unit : model.network.outputs()) {
    result.network.declare(model.network.unit_name(unit), {}, Role::Output);
    result.network.spelling_of.back() = model.network.spelling_of[unit];
  }
  return result;
}

class Kernel {
 public:
  Kernel(const Model& model, bool per_row, const Words& flags) : network_(model.network) {
    Command command("infer", flags);
    EngineOptions& engine = command.options.engine;
    engine.per_row_params = per_row;
    engine.job = {};  // the command's own does not outlive it
    command.run([&] { kernel_.emplace(network_, engine); });
  }

  using Given = std::optional<Numbers>;
  using Wanted = std::optional<nb::ndarray<double, nb::c_contig, nb::device::cpu>>;

  // The caller has checked the shapes.
  [[nodiscard]] double evaluate(bool is_loss, double temperature, std::uint64_t seed, std::size_t rows,
                                const Numbers& params, const Given& inputs, const Given& outputs,
                                const Given& weights, const Wanted& values, const Wanted& gradient,
                                const Wanted& input_gradient, const Wanted& means,
                                const Wanted& correlations) const {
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
                        .seed = seed};
    const Quantity quantity = is_loss ? Quantity::Loss : Quantity::LogZ;
    if (kernel_->takes_long(quantity, call)) {
      Command command;
      command.run([&] { kernel_->evaluate(quantity, call, command.options.engine.job); });
    } else {
      without_gil([&] { kernel_->evaluate(quantity, call); });
    }
    return total;
  }

 private:
  Network network_;
  std::optional<BatchKernel> kernel_;
};

}  // namespace

Dataset Source::read(const Network& network, const EngineOptions& engine, Purpose purpose,
                     bool with_outputs) const {
  ReadOptions how = reading.to(purpose);
  how.with_outputs = with_outputs;
  return read(network, engine, std::move(how));
}

Dataset Source::read(const Network& network, const EngineOptions& engine, ReadOptions how) const {
  how.job = engine.job;
  DataFile file = is_file ? read_data(table.name, network, how) : read_data(table, network, how);
  if (engine.on_note) std::ranges::for_each(file.notes, engine.on_note);
  return std::move(file.data);
}

void bind_source(nb::module_& module) {
  using Column = Source::Column;
  const auto from_file = [](const nb::bytes& path, const Words& flags, Words ignored) {
    return Source{{path_of(path)}, true, reading_of(flags, std::move(ignored))};
  };
  const auto from_columns = [](std::string name, Words header, std::size_t rows,
                               const std::vector<std::tuple<Column, Words, bool>>& columns,
                               const std::optional<Column>& weights, const Words& flags, Words ignored) {
    Source source{.reading = reading_of(flags, std::move(ignored))};
    Frame frame{std::move(header), rows};
    for (const auto& [numbers, words, ordered] : columns) {
      frame.columns.push_back({numbers.data(), numbers.stride(0), words, ordered});
      source.kept_alive.push_back(numbers);
    }
    if (weights) frame.weights = source.kept_alive.emplace_back(*weights).data();
    source.table = {std::move(name), std::move(frame)};
    return source;
  };
  nb::class_<Source>(module, "Source")
      .def_static("from_file", from_file)
      .def_static("from_columns", from_columns);
}

void bind_network(nb::module_& module) {
  nb::class_<Model>(module, "Network")
      .def_static("read", read_network)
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
      .def("param_names", [](const Model& model) { return model.network.parameter_names(); })
      .def("counts",
           [](const Model& model) {
             return std::pair(model.network.unit_count(), model.network.edges.size());
           })
      .def("are_real_inputs",
           [](const Model& model) {
             std::vector<bool> real;
             for (const UnitId unit : model.network.inputs())
               real.push_back(model.network.roles[unit] == Role::RealInput);
             return real;
           })
      .def("outputs_alone", outputs_alone)
      .def("unit_source", [](const Model& model, UnitId unit) { return unit_source(model.network, unit); })
      .def("changed", [](Model model, const std::optional<Numbers>& values, double temperature) {
        if (values) model.network.set_values({values->data(), values->data() + values->size()});
        model.network.temperature = temperature;
        return model;
      });
  module.def("spell", [](const std::string& name) { return syntax::spell(name); });
}

void bind_kernel(nb::module_& module) {
  nb::class_<Kernel>(module, "Kernel")
      .def(nb::init<const Model&, bool, const Words&>())
      .def("evaluate", &Kernel::evaluate);
  module.def("read_seed", [](const Words& flags) { return Command("infer", flags).options.engine.seed; });
}

}  // namespace bmc::python
