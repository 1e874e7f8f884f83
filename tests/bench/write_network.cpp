// Prints a random series-parallel network of the given size, with 4 real inputs joined to every unit.
// Each new unit joins both ends of a random edge, so every step is a full star-triangle step.
#include <fmt/core.h>

#include <random>
#include <string>
#include <vector>

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const std::size_t units = std::stoul(argv[1]);
  std::mt19937_64 random(units);
  std::vector<std::pair<std::size_t, std::size_t>> edges{{0, 1}};
  for (std::size_t unit = 2; unit < units; ++unit) {
    const auto [a, b] = edges[random() % edges.size()];
    edges.emplace_back(a, unit);
    edges.emplace_back(b, unit);
  }
  fmt::print("input real x[4]\noutput s[{}]\nx -- s\n", units);
  for (const auto& [a, b] : edges) fmt::print("s[{}] -- s[{}]\n", a, b);
  return 0;
}
