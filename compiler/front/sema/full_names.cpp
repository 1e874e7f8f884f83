#include "compiler/front/sema/full_names.hpp"

#include <algorithm>

namespace bmc::sema {
namespace {

bool could_clash(const std::string& name) {
  return name.find('[') != std::string::npos || name.find("--") != std::string::npos ||
         name.starts_with('-') || name.starts_with("bias(");
}

// The array's name, for an element of an array of params.
std::string declared_name(std::string name, const Scope& scope) {
  while (scope.find(name) == nullptr) name.erase(name.rfind('['));
  return name;
}

}  // namespace

void check_full_names(const Network& network, const Scope& scope) {
  const auto risky = [&](const std::string& name) {
    return could_clash(name) || (!network.terms.empty() && name.find(':') != std::string::npos);
  };
  const auto risky_param = [&](const std::string& name) { return risky(declared_name(name, scope)); };
  if (std::ranges::none_of(network.declarations, risky, &Declaration::name) &&
      std::ranges::none_of(network.tied_names, risky_param)) {
    return;
  }
  const auto declared = [&](const std::string& name) { return scope.find(declared_name(name, scope))->span; };
  const auto unit_declared = [&](UnitId unit) { return declared(network.locate(unit).first.name); };

  std::unordered_map<std::string, syntax::Span> seen;
  const auto claim = [&](const std::string& name, syntax::Span span) {
    const auto [other, added] = seen.try_emplace(name, span);
    if (added) return;
    throw syntax::SourceError(span,
                              fmt::format("two units, edges or parameters would both be named '{}'", name),
                              {{other->second, "the other comes from this name"}});
  };
  for (UnitId unit = 0; unit < network.unit_count(); ++unit)
    claim(network.unit_name(unit), unit_declared(unit));
  for (const std::string& name : network.tied_names) claim(name, declared(name));
  for (const Edge& edge : network.edges) claim(network.pair_name(edge.a, edge.b), unit_declared(edge.a));
  for (std::size_t index = 0; index < network.parameters.size(); ++index) {
    const Parameter& parameter = network.parameters[index];
    if (parameter.kind == Parameter::Kind::Bias)
      claim(network.parameter_name(index), unit_declared(parameter.index));
    if (parameter.kind == Parameter::Kind::Term)
      claim(network.parameter_name(index), unit_declared(network.terms[parameter.index].literals[0].unit));
  }
}

}  // namespace bmc::sema
