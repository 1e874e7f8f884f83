// The queries, with results as dicts and arrays.
#include <algorithm>
#include <cmath>
#include <utility>

#include "bindings.hpp"
#include "compiler/front/sema/arguments.hpp"
#include "compiler/query/kept.hpp"
#include "compiler/query/predict.hpp"
#include "compiler/query/results.hpp"
#include "compiler/query/scan.hpp"

namespace bmc::python {
namespace {

using sema::Model;

constexpr std::size_t kMostQuickRows = 64;  // few enough for one task, so that no other thread is needed

class DictFields final : public Fields {
 public:
  void text(std::string_view key, std::string_view value) override { put(key, string_of(value)); }
  void flag(std::string_view key, bool value) override { put(key, nb::bool_(value)); }
  void count(std::string_view key, std::size_t value) override { put(key, nb::int_(value)); }
  void number(std::string_view key, std::optional<double> value) override { put(key, nb::cast(value)); }
  void object(std::string_view key, const Fill& fill) override { nest(key, nb::dict(), fill); }
  void array(std::string_view key, const Fill& fill) override { nest(key, nb::list(), fill); }

  [[nodiscard]] nb::object result() const { return open_; }

 private:
  static nb::str string_of(std::string_view text) { return nb::str(text.data(), text.size()); }

  void put(std::string_view key, const nb::object& value) {
    if (nb::isinstance<nb::list>(open_)) return nb::borrow<nb::list>(open_).append(value);
    open_[string_of(key)] = value;
  }

  void nest(std::string_view key, nb::object inner, const Fill& fill) {
    put(key, inner);
    std::swap(open_, inner);
    fill();
    std::swap(open_, inner);
  }

  nb::object open_ = nb::dict();
};

nb::object dict_of(auto write, const auto&... results) {
  DictFields fields;
  write(fields, results...);
  return fields.result();
}

nb::object check(const Model& model, const Settings& settings) {
  Call call(settings);
  Verdict verdict;
  call.run([&] { verdict = bmc::check(model.network, call.request.engine); });
  return dict_of(write_check, model.network, verdict);
}

nb::object infer(const Model& given, KeptPlans& kept, const Settings& settings) {
  Call call(settings, &kept);
  const Request& request = call.request;
  const Model& model = call.adjusted(given);
  Inference found;
  call.run([&] {
    found = bmc::infer(model.network, load_clamps(request, model), request.engine,
                       sema::read_pairs(request.pairs, model), request.moments);
  });
  return dict_of(write_inference, model.network, found);
}

nb::tuple score(const Model& model, KeptPlans& kept, const Source& data, bool per_row,
                const Settings& settings) {
  Call call(settings, &kept);
  const Request& request = call.request;
  const Network& network = call.adjusted(model).network;
  Scoring found;
  call.run([&] {
    const Dataset read = load_data(data.table, network, request.reading.to(Purpose::Score), request.engine);
    found = bmc::score(network, read, per_row, request.engine);
  });
  return nb::make_tuple(dict_of(write_score, network, found), per_row ? to_array(found.log_p) : nb::none());
}

nb::tuple train(const Model& model, const Source& data, const Source* validation, const Settings& settings,
                nb::handle progress) {
  Call call(settings);
  call.watch(progress);
  Request& request = call.request;
  const Network& network = call.adjusted(model).network;
  request.training.interrupted = call.asked_to_finish();
  TrainedModel trained;
  const nb::object interruption = call.run_to_best_so_far([&] {
    const Dataset read = load_data(data.table, network, request.reading, request.engine);
    std::optional<Dataset> held_out;
    if (validation != nullptr)
      held_out = load_data(validation->table, network, request.reading.to(Purpose::Validate), request.engine);
    trained = bmc::train(network, read, held_out ? &*held_out : nullptr, request.training, request.engine);
  });
  return nb::make_tuple(to_array(trained.network.values), network.temperature,
                        dict_of(write_training, trained, request), interruption);
}

nb::tuple find_network(const Source& data, const Source* validation, const Settings& settings,
                       nb::handle progress) {
  Call call(settings);
  call.watch(progress);
  Request& request = call.request;
  request.searching.interrupted = call.asked_to_finish();
  SearchResult found;
  const nb::object interruption = call.run_to_best_so_far([&] {
    found = search_table(data.table, validation != nullptr ? &validation->table : nullptr, request);
  });
  return nb::make_tuple(sema::model_of(found.network, "data"), dict_of(write_search, found), interruption);
}

nb::object predict(const Model& model, KeptPlans& kept, const Source& data, const Settings& settings) {
  Call call(settings, &kept);
  const Request& request = call.request;
  const Network& network = call.adjusted(model).network;
  std::vector<double> by_record;
  const auto work = [&] {
    // Passing over the outputs' columns is no news, so the reader gives no notes.
    const Dataset read = load_rows_to_predict(data.table, network, request, {});
    const std::vector<double> values = bmc::predict(network, read, request.map, request.engine).values;
    const std::size_t width = values.size() / read.size();
    by_record.assign(read.record_count * width, NAN);
    for (std::size_t record = 0; record < read.record_count; ++record) {
      if (const std::size_t row = read.row_of_record[record]; row != kNone)
        std::ranges::copy(std::span(values).subspan(row * width, width), &by_record[record * width]);
    }
  };
  const auto* table = std::get_if<DataTable>(&data.table);
  const std::size_t rows = table != nullptr ? std::get<Frame>(table->content).rows : SIZE_MAX;
  const bool quick = rows <= kMostQuickRows && !request.map && request.threads == 0 &&
                     predicts_quickly(network, rows, request.impute, request.engine);
  quick ? call.run_here(work) : call.run(work);
  return to_array(std::move(by_record));
}

// Returns the inputs, the outputs and the weights of the distinct rows, or of all in their order.
nb::tuple arrays(const Model& model, const Source& data, bool with_outputs, bool merged,
                 const Settings& settings) {
  Call call(settings);
  ReadOptions reading = call.request.reading.to(merged ? Purpose::Fit : Purpose::Predict);
  reading.with_outputs = with_outputs;
  std::vector<double> cells;
  std::vector<double> weights;
  std::size_t rows = 0;
  call.run([&] {
    const Dataset read = load_data(data.table, model.network, reading, {});
    rows = merged ? read.size() : read.record_count;
    for (std::size_t index = 0; index < rows; ++index)
      std::ranges::copy(read.cells(merged ? index : read.row_of_record[index]), std::back_inserter(cells));
    weights = read.weights;
  });
  return nb::make_tuple(rows, to_array(std::move(cells)), to_array(std::move(weights)));
}

nb::object sample(const Model& given, KeptPlans& kept, const Settings& settings) {
  Call call(settings, &kept);
  const Request& request = call.request;
  const Model& model = call.adjusted(given);
  std::vector<double> states;
  call.run([&] {
    const std::vector<double> clamps = load_clamps(request, model);
    states.reserve(request.count * clamps.size());
    StateQueries(model.network, clamps, request.engine)
        .sample(clamps, request.count, [&](const std::vector<double>& state) {
          request.engine.job.throw_if_cancelled();
          states.insert(states.end(), state.begin(), state.end());
        });
  });
  return to_array(std::move(states));
}

nb::object scan(const Model& model, KeptPlans& kept, const Settings& settings) {
  Call call(settings, &kept);
  const Request& request = call.request;
  Scan found;
  call.run([&] {
    found = bmc::scan(model.network, load_clamps(request, model), request.temperatures, request.engine);
  });
  return dict_of(write_scan, found);
}

nb::tuple map(const Model& given, KeptPlans& kept, bool with_cut, const Settings& settings) {
  Call call(settings, &kept);
  const Model& model = call.adjusted(given);
  LeastEnergy least;
  EngineKind engine = EngineKind::Gibbs;
  call.request.engine.goal.interrupted = call.asked_to_finish();
  const nb::object interruption = call.run_to_best_so_far([&] {
    const std::vector<double> clamps = load_clamps(call.request, model);
    const StateQueries queries(model.network, clamps, call.request.engine, asks_for(call.request.best));
    least = queries.least_energy(clamps, call.request.best);
    engine = queries.engine();
  });
  return nb::make_tuple(dict_of(write_least_energy, model.network, least, engine, with_cut), interruption);
}

}  // namespace

void bind_queries(nb::module_& module) {
  nb::class_<KeptPlans>(module, "KeptPlans").def(nb::init<>());
  module.def("check", check).def("infer", infer).def("score", score).def("predict", predict);
  module.def("chance_names", [](const Model& model) { return learn::chance_names(model.network); });
  module.def("arrays", arrays).def("sample", sample).def("map", map).def("scan", scan);
  module.def("train", train, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg().none());
  module.def("search", find_network, nb::arg(), nb::arg().none(), nb::arg(), nb::arg().none());
}

}  // namespace bmc::python
