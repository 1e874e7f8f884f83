#include "runtime/link/description.hpp"

#include <cstring>

namespace bmc {
namespace {

constexpr std::uint64_t kVersion = 3;

// Field by field, so that no padding makes two compilations differ.
void transfer(auto& description, const auto& copy, const auto& copy_size) {
  auto& network = description.network;
  copy(network.coding, network.objective, network.temperature, network.offset, description.method.decimate,
       description.method.schedule, description.exact, description.planar, description.samples);
  copy_size(network.roles);
  copy_size(network.biases);
  copy_size(network.edges);
  copy_size(network.values);
  copy_size(network.state_counts);
  copy_size(network.terms);
  copy_size(network.forbidden);
  const auto copy_product = [&](auto& product) {
    copy_size(product);
    for (auto& literal : product) copy(literal.unit, literal.state);
  };
  for (auto& role : network.roles) copy(role);
  for (auto& count : network.state_counts) copy(count);
  for (auto& term : network.terms) {
    copy_product(term.literals);
    copy(term.weight.parameter, term.weight.coefficient);
  }
  for (auto& product : network.forbidden) copy_product(product);
  for (auto& bias : network.biases) copy(bias.parameter, bias.coefficient);
  for (auto& edge : network.edges) copy(edge.a, edge.b, edge.weight.parameter, edge.weight.coefficient);
  for (auto& value : network.values) copy(value);
}

}  // namespace

std::string encode(const Description& description) {
  std::string bytes;
  const auto write = [&](const auto&... fields) {
    (bytes.append(reinterpret_cast<const char*>(&fields), sizeof fields), ...);
  };
  write(kVersion);
  transfer(description, write, [&](const auto& array) { write(array.size()); });
  return bytes;
}

std::optional<Description> decode(const char* bytes) {
  const auto read = [&](auto&... fields) {
    ((std::memcpy(&fields, bytes, sizeof fields), bytes += sizeof fields), ...);
  };
  std::uint64_t version = 0;
  read(version);
  if (version != kVersion) return std::nullopt;
  Description description;
  transfer(description, read, [&](auto& array) {
    std::size_t size = 0;
    read(size);
    array.resize(size);
  });
  return description;
}

}  // namespace bmc
