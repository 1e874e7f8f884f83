#include "compiler/lower/input_layers.hpp"

#include <algorithm>

namespace bmc::lower {
namespace {

// Smaller blocks are quicker edge by edge.
constexpr std::size_t kLeastInputs = 4;
constexpr std::size_t kLeastEdges = 64;

constexpr std::size_t kMostLayers = 8;  // each adds some code

}  // namespace

bool InputLayer::in_order(const Network& network) const {
  const auto apart = [&](std::uint32_t a, std::uint32_t b) {
    return b != a + 1 || network.edges[b].weight.parameter != network.edges[a].weight.parameter + 1;
  };
  return std::ranges::adjacent_find(edges, apart) == edges.end();
}

std::vector<InputLayer> find_input_layers(const Network& network) {
  if (network.objective == Objective::Joint) return {};  // its inputs may be free
  const Adjacency adjacency(network);
  std::vector<InputLayer> layers;
  std::uint32_t column = 0;
  for (const UnitId input : network.inputs()) {
    InputLayer own{.first_column = column++, .inputs = 1};
    for (const Adjacency::Link& link : adjacency[input]) {
      if (is_input(network.roles[link.unit]) || !network.is_own(network.edges[link.edge].weight)) continue;
      own.units.push_back(link.unit);
      own.edges.push_back(link.edge);
    }
    if (layers.empty() || layers.back().units != own.units) {
      layers.push_back(std::move(own));
    } else {
      ++layers.back().inputs;
      layers.back().edges.insert(layers.back().edges.end(), own.edges.begin(), own.edges.end());
    }
  }
  std::erase_if(layers, [](const InputLayer& layer) {
    return layer.inputs < kLeastInputs || layer.edges.size() < kLeastEdges;
  });
  std::ranges::stable_sort(layers, std::greater{},
                           [](const InputLayer& layer) { return layer.edges.size(); });
  layers.resize(std::min(layers.size(), kMostLayers));
  return layers;
}

}  // namespace bmc::lower
