#include "compiler/codegen/abi/metadata.hpp"

#include <algorithm>
#include <numeric>

#include "compiler/codegen/abi/header.hpp"
#include "runtime/support/error.hpp"

namespace bmc::codegen {
namespace {

using ir::Value;

// Names are data in the library, never text in the header.
class NamePool {
 public:
  // Returns where the name starts.
  std::uint32_t add(const std::string& name) {
    if (text_.size() + name.size() > kLargest)
      throw InputError("the names in this network pass the limit of 1 GiB for a library");
    const auto start = static_cast<std::uint32_t>(text_.size());
    text_.append(name).push_back('\0');
    return start;
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  static constexpr std::size_t kLargest = std::size_t{1} << 30U;
  std::string text_;
};

void define_index_search(ir::Builder& builder, const std::string& name, ir::Function name_at, Value sorted,
                         std::size_t count) {
  const ir::Function compare = builder.declare({"strcmp", ir::kInt32, {ir::kPointer, ir::kPointer}});
  builder.define({name, ir::kInt, {ir::kPointer}, true}, [&](const auto& arguments) {
    builder.leave_if(arguments[0] == 0, -1);
    const ir::Variable first = builder.variable(builder.integer(0));
    const ir::Variable end = builder.variable(builder.integer(count));
    builder.repeat_while([&] { return first.get() < end.get(); },
                         [&] {
                           const Value middle = (first.get() + end.get()) >> 1;
                           const Value index = table_entry(sorted, middle);
                           const Value order =
                               builder.call(compare, {arguments[0], builder.call(name_at, {index})});
                           builder.leave_if(order == 0, index);
                           builder.when(order < 0, [&] { end.set(middle); }, [&] { first.set(middle + 1); });
                         });
    builder.leave(-1);
  });
}

}  // namespace

void define_metadata(ir::Builder& builder, const Network& network, std::size_t workspace_size) {
  const auto define_number = [&](const std::string& what, std::uint64_t number) {
    builder.define({network.name + "_" + what, ir::kInt, {}, true},
                   [&](const auto& /*arguments*/) { builder.leave(number); });
  };
  define_number("workspace_size", workspace_size);
  define_number("param_count", network.values.size());
  define_number("unit_count", network.unit_count());
  define_number("state_count", network.state_starts().back());
  define_number("edge_count", network.edges.size());
  define_number("input_count", network.inputs().size());
  define_number("output_count", network.outputs().size());
  define_number("structure_hash", structure_hash(network));

  NamePool pool;
  std::vector<std::uint32_t> units(network.unit_count());
  std::vector<std::uint32_t> edges(network.edges.size());
  std::vector<std::uint32_t> params(network.values.size());
  for (UnitId unit = 0; unit < units.size(); ++unit) units[unit] = pool.add(network.unit_name(unit));
  for (std::size_t edge = 0; edge < edges.size(); ++edge) edges[edge] = pool.add(network.edge_name(edge));
  for (std::size_t index = 0; index < params.size(); ++index) {
    const Parameter& parameter = network.parameters[index];
    params[index] = parameter.kind == Parameter::Kind::Edge ? edges[parameter.index]
                                                            : pool.add(network.parameter_name(index));
  }

  const Value text = builder.data("names.text", std::string_view(pool.text()));
  const auto define_names = [&](const std::string& what, const std::vector<std::uint32_t>& starts) {
    return builder.define(
        {network.name + "_" + what + "_name", ir::kPointer, {ir::kInt}, true}, [&](const auto& arguments) {
          builder.leave_if((arguments[0] < 0) | (arguments[0] >= starts.size()), 0);
          builder.leave(text + table_entry(builder.data("names." + what, starts), arguments[0]));
        });
  };
  const std::vector<std::uint32_t> states(network.state_counts.begin(), network.state_counts.end());
  builder.define({network.name + "_unit_states", ir::kInt, {ir::kInt}, true}, [&](const auto& arguments) {
    builder.leave_if((arguments[0] < 0) | (arguments[0] >= states.size()), 0);
    builder.leave(table_entry(builder.data("unit_states", states), arguments[0]));
  });
  define_names("unit", units);
  define_names("edge", edges);
  const ir::Function param_name = define_names("param", params);

  std::vector<std::uint32_t> sorted(params.size());
  std::iota(sorted.begin(), sorted.end(), 0);
  std::ranges::stable_sort(
      sorted, {}, [&](std::uint32_t index) { return std::string_view(&pool.text()[params[index]]); });
  define_index_search(builder, network.name + "_param_index", param_name,
                      builder.data("names.sorted", sorted), sorted.size());
}

}  // namespace bmc::codegen
