// The products that `A -- B -- C` stands for: one literal from each set, of distinct units.
#pragma once

#include <vector>

#include "runtime/model/network.hpp"

namespace bmc::sema {

class Products {
 public:
  // Each set is ascending.
  explicit Products(std::vector<std::vector<Literal>> sets);

  // How many choices `list` tries, found without trying them. It is the number of products unless two sets
  // overlap without being equal.
  [[nodiscard]] double choices() const;

  // Each product once.
  [[nodiscard]] std::vector<Product> list() const;

 private:
  // Equal sets are chosen from together, in ascending order, so that their orders are never tried.
  struct Pool {
    std::vector<Literal> literals;
    std::vector<std::size_t> unit_starts;  // into literals, and last their number
    std::size_t picks = 1;
  };

  void choose(std::size_t pool, std::size_t picked, std::size_t first_unit, Product& chosen,
              std::vector<Product>& found) const;

  std::vector<Pool> pools_;
};

}  // namespace bmc::sema
