#include "compiler/front/sema/products.hpp"

#include <algorithm>

namespace bmc::sema {

Products::Products(std::vector<std::vector<Literal>> sets) {
  for (std::vector<Literal>& set : sets) {
    if (const auto equal = std::ranges::find(pools_, set, &Pool::literals); equal != pools_.end()) {
      ++equal->picks;
      continue;
    }
    std::vector<std::size_t> starts;
    for (std::size_t index = 0; index <= set.size(); ++index) {
      if (index == 0 || index == set.size() || set[index].unit != set[index - 1].unit)
        starts.push_back(index);
    }
    pools_.push_back({std::move(set), std::move(starts)});
  }
}

double Products::choices() const {
  double total = 1;
  for (const Pool& pool : pools_) {
    if (pool.picks >= pool.unit_starts.size()) return 0;
    std::vector<double> ways(pool.picks + 1);  // to pick so many from the units so far
    ways[0] = 1;
    for (std::size_t unit = 1; unit < pool.unit_starts.size(); ++unit) {
      const auto literals = static_cast<double>(pool.unit_starts[unit] - pool.unit_starts[unit - 1]);
      for (std::size_t picks = pool.picks; picks > 0; --picks) ways[picks] += ways[picks - 1] * literals;
    }
    total *= ways.back();
  }
  return total;
}

void Products::choose(std::size_t pool, std::size_t picked, std::size_t first_unit, Product& chosen,
                      std::vector<Product>& found) const {
  if (pool == pools_.size()) {
    std::ranges::sort(found.emplace_back(chosen));
    return;
  }
  const auto& [literals, starts, picks] = pools_[pool];
  if (picked == picks) return choose(pool + 1, 0, 0, chosen, found);
  for (std::size_t unit = first_unit; unit + picks - picked < starts.size(); ++unit) {
    if (std::ranges::find(chosen, literals[starts[unit]].unit, &Literal::unit) != chosen.end()) continue;
    for (std::size_t index = starts[unit]; index < starts[unit + 1]; ++index) {
      chosen.push_back(literals[index]);
      choose(pool, picked + 1, unit + 1, chosen, found);
      chosen.pop_back();
    }
  }
}

std::vector<Product> Products::list() const {
  std::vector<Product> found;
  Product chosen;
  if (choices() > 0) choose(0, 0, 0, chosen, found);
  if (!std::ranges::is_sorted(found)) std::ranges::sort(found);
  found.erase(std::ranges::unique(found).begin(), found.end());
  return found;
}

}  // namespace bmc::sema
