// dimod's serialised BinaryQuadraticModel, schema 3.0.0. Its energy is +sum, so signs turn.
#include <nlohmann/json.hpp>

#include "compiler/front/formats/formats.hpp"
#include "compiler/front/formats/quadratic.hpp"

namespace bmc::formats {
namespace {

using nlohmann::json;

constexpr int kDeepest = 64;  // printing a label recurses

json parse_shallow(std::string_view text, bool allow_exceptions) {
  bool too_deep = false;
  json parsed = json::parse(
      text,
      [&](int depth, json::parse_event_t /*event*/, const json& /*parsed*/) {
        too_deep = too_deep || depth > kDeepest;
        return !too_deep;
      },
      allow_exceptions);
  return too_deep ? json() : parsed;
}

// The number or tuple that a name is the JSON text of.
std::optional<json> label_spelled_by(const std::string& name) {
  json label = parse_shallow(name, false);
  return (label.is_number() || label.is_array()) && label.dump() == name
             ? std::optional<json>(std::in_place, std::move(label))
             : std::nullopt;
}

const json& member(const json& object, const char* key, bool (json::*is_right)() const noexcept,
                   std::string_view kind) {
  if (!object.contains(key) || !(object[key].*is_right)())
    syntax::fail({}, "a dimod model needs '{}' to be {}", key, kind);
  return object[key];
}

const json& numbers(const json& model, const char* key, std::size_t count) {
  const json& list = member(model, key, &json::is_array, "a list");
  if (list.size() != count || !std::ranges::all_of(list, &json::is_number))
    syntax::fail({}, "'{}' must list {} numbers", key, count);
  return list;
}

Quadratic from_json(const json& file) {
  const json& version = member(file, "version", &json::is_object, "an object");
  if (member(version, "bqm_schema", &json::is_string, "text") != "3.0.0")
    syntax::fail({}, "bmc reads bqm_schema 3.0.0, not {}", version["bqm_schema"].dump());
  const json& vartype = member(file, "variable_type", &json::is_string, "SPIN or BINARY");
  if (vartype != "SPIN" && vartype != "BINARY") syntax::fail({}, "'variable_type' must be SPIN or BINARY");
  Quadratic model{vartype == "SPIN" ? Coding::Bipolar : Coding::Binary,
                  member(file, "offset", &json::is_number, "a number")};

  const json& labels = member(file, "variable_labels", &json::is_array, "a list");
  const json& linear = numbers(file, "linear_biases", labels.size());
  for (std::size_t unit = 0; unit < labels.size(); ++unit) {
    model.add_unit(labels[unit].is_string() ? labels[unit].get<std::string>() : labels[unit].dump());
    model.biases[unit] = -linear[unit].get<double>();
    if (labels[unit].is_string()) model.text_labels.push_back(model.names.back());
  }
  model.text_labels = ambiguous_labels(std::move(model.text_labels));
  const std::size_t count = member(file, "quadratic_biases", &json::is_array, "a list").size();
  const json& biases = numbers(file, "quadratic_biases", count);
  const std::array ends{&numbers(file, "quadratic_head", count), &numbers(file, "quadratic_tail", count)};
  for (std::size_t index = 0; index < count; ++index) {
    const auto end = [&](std::size_t which) {
      const json& unit = (*ends.at(which))[index];
      if (!unit.is_number_unsigned() || unit >= labels.size())
        syntax::fail({}, "interaction {} names the variable {}, but there are {}", index, unit.dump(),
                     labels.size());
      return unit.get<UnitId>();
    };
    model.add_edge(end(0), end(1), -biases[index].get<double>());
  }
  return model;
}

}  // namespace

std::vector<std::string> ambiguous_labels(std::vector<std::string> strings) {
  std::erase_if(strings, [](const std::string& label) { return !label_spelled_by(label); });
  std::ranges::sort(strings);
  return strings;
}

Quadratic read_bqm(std::string_view text) {
  try {
    return from_json(parse_shallow(text, true));
  } catch (const json::parse_error& error) {
    const std::size_t offset = std::min(error.byte - 1, text.size());
    syntax::fail({offset, offset}, "this is not valid JSON");
  } catch (const json::out_of_range&) {
    syntax::fail({}, "a number in this file is outside the range of a double");
  }
}

std::string write_bqm(const Quadratic& model) {
  json file{{"type", "BinaryQuadraticModel"},
            {"version", {{"bqm_schema", "3.0.0"}}},
            {"use_bytes", false},
            {"index_type", "int32"},
            {"bias_type", "float64"},
            {"num_variables", model.names.size()},
            {"num_interactions", model.edges.size()},
            {"variable_type", model.coding == Coding::Bipolar ? "SPIN" : "BINARY"},
            {"offset", model.offset},
            {"info", json::object()}};
  for (const char* key :
       {"variable_labels", "linear_biases", "quadratic_biases", "quadratic_head", "quadratic_tail"})
    file[key] = json::array();
  for (std::size_t unit = 0; unit < model.names.size(); ++unit) {
    const std::string& name = model.names[unit];
    const std::optional<json> label = label_spelled_by(name);
    file["variable_labels"].push_back(
        label.has_value() && !std::ranges::binary_search(model.text_labels, name) ? *label : json(name));
    file["linear_biases"].push_back(0.0 - model.biases[unit]);
  }
  for (const Edge& edge : model.edges) {
    file["quadratic_biases"].push_back(0.0 - edge.weight.coefficient);
    file["quadratic_head"].push_back(edge.a);
    file["quadratic_tail"].push_back(edge.b);
  }
  return file.dump() + '\n';
}

}  // namespace bmc::formats
