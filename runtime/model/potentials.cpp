#include "runtime/model/potentials.hpp"

#include <algorithm>
#include <map>

namespace bmc {
namespace {

class Groups {
 public:
  // Neighbouring calls mostly name the same units.
  Potential& of(const std::vector<UnitId>& units) {
    if (last_ == nullptr || last_->units != units) {
      last_ = &by_units_[units];
      last_->units = units;
      last_->by_state.resize(units.size());
    }
    return *last_;
  }

  std::vector<Potential> finish() && {
    std::vector<Potential> all;
    all.reserve(by_units_.size());
    for (auto& entry : by_units_) all.push_back(std::move(entry.second));
    return all;
  }

 private:
  std::map<std::vector<UnitId>, Potential> by_units_;
  Potential* last_ = nullptr;
};

void visit_from(const Network& network, std::span<const UnitId> units, const Product& product,
                std::size_t entry, double sign, const std::function<void(std::size_t, double)>& visit) {
  if (units.empty()) return visit(entry, sign);
  const std::uint32_t count = network.state_counts[units[0]];
  const auto go_on = [&](std::uint32_t state, double value) {
    if (value != 0)
      visit_from(network, units.subspan(1), product, (entry * count) + state, sign * value, visit);
  };
  const auto literal = std::ranges::find(product, units[0], &Literal::unit);
  if (literal != product.end() && !literal->bare()) return go_on(literal->state, 1);
  for (std::uint32_t state = 0; state < count; ++state)
    go_on(state, literal == product.end() ? 1 : network.value_of(units[0], state));
}

}  // namespace

std::size_t Potential::stride(const Network& network, UnitId unit) const {
  std::size_t stride = 0;
  for (const UnitId own : units) stride = own == unit ? 1 : stride * network.state_counts[own];
  return stride;
}

std::size_t Potential::entries(const Network& network) const {
  return units.empty() ? 1 : stride(network, units[0]) * network.state_counts[units[0]];
}

void Potential::for_entries(const Network& network, const Product& product,
                            const std::function<void(std::size_t, double)>& visit) const {
  visit_from(network, units, product, 0, 1, visit);
}

std::vector<Potential> potentials_of(const Network& network) {
  Groups groups;
  std::vector<UnitId> units;
  const auto group_of = [&](const Product& product) -> Potential& {
    units.resize(product.size());
    std::ranges::transform(product, units.begin(), &Literal::unit);
    Potential& group = groups.of(units);
    for (std::size_t index = 0; index < product.size(); ++index) {
      if (!product[index].bare()) group.by_state[index] = true;
    }
    return group;
  };
  for (std::uint32_t index = 0; index < network.terms.size(); ++index)
    group_of(network.terms[index].literals).terms.push_back(index);
  for (std::uint32_t index = 0; index < network.forbidden.size(); ++index)
    group_of(network.forbidden[index]).forbidden.push_back(index);
  for (UnitId unit = 0; unit < network.unit_count(); ++unit) {
    if (network.is_categorical(unit)) group_of({{unit, 0}});
  }
  return std::move(groups).finish();
}

std::vector<Potential> with_free_units(std::span<const Potential> potentials,
                                       const std::function<bool(UnitId)>& is_free) {
  Groups groups;
  for (const Potential& whole : potentials) {
    std::vector<UnitId> units;
    std::ranges::copy_if(whole.units, std::back_inserter(units), is_free);
    Potential& group = groups.of(units);
    group.terms.insert(group.terms.end(), whole.terms.begin(), whole.terms.end());
    group.forbidden.insert(group.forbidden.end(), whole.forbidden.begin(), whole.forbidden.end());
    for (std::size_t index = 0, own = 0; own < units.size(); ++index) {
      if (whole.units[index] != units[own]) continue;
      if (whole.by_state[index]) group.by_state[own] = true;
      ++own;
    }
  }
  return std::move(groups).finish();
}

}  // namespace bmc
