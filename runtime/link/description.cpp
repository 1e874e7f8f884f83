#include "runtime/link/description.hpp"

#include <cstring>

#include "runtime/model/structure.hpp"

namespace bmc {
namespace {

constexpr std::uint64_t kVersion = 4;

void transfer(auto& description, const auto& copy, const auto& copy_size) {
  auto& network = description.network;
  copy(network.temperature, description.method.decimate, description.method.schedule, description.exact,
       description.planar, description.samples);
  visit_structure(network, copy, copy_size,
                  [&](auto& weight) { copy(weight.parameter, weight.coefficient); });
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
