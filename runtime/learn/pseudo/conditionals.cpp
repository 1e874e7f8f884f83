#include "runtime/learn/pseudo/conditionals.hpp"

#include <map>

#include "runtime/learn/features.hpp"

namespace bmc::learn {
namespace {

constexpr double kForbidden = -1e30;

class Builder {
 public:
  explicit Builder(const Network& network)
      : network_(network),
        starts_(network.state_starts()),
        site_of_(network.unit_count(), kNone),
        source_of_literal_(starts_.back() + network.unit_count()) {
    built_.sources.emplace_back();
    for (UnitId unit = 0; unit < network.unit_count(); ++unit) {
      if (network.state_counts[unit] < 2 || network.is_given(unit)) continue;
      const std::uint32_t slots = network.is_categorical(unit) ? network.state_counts[unit] : 1;
      site_of_[unit] = built_.sites.size();
      built_.sites.push_back({unit, static_cast<std::uint32_t>(built_.links.size()), slots});
      built_.links.resize(built_.links.size() + slots, {{0, {}}});
    }
  }

  void add(const Feature& feature) {
    for (const Literal own : feature.literals) {
      if (site_of_[own.unit] == kNone) continue;
      const bool many = network_.is_categorical(own.unit);
      const double rise = many ? 1 : value_of(own, 1) - value_of(own, network_.off_value());
      rest_.clear();
      std::ranges::remove_copy(feature.literals, std::back_inserter(rest_), own);
      built_.links[built_.sites[site_of_[own.unit]].first_slot + (many ? own.state : 0)].push_back(
          {source_of_rest(),
           {feature.weight.parameter, feature.weight.coefficient * rise / network_.temperature}});
    }
  }

  Conditionals build() && { return std::move(built_); }

 private:
  std::uint32_t source_of_rest() {
    if (rest_.empty()) return 0;
    const auto [unit, state] = rest_[0];
    std::uint32_t& source =
        rest_.size() > 1
            ? source_of_product_[rest_]
            : source_of_literal_[rest_[0].bare() ? starts_.back() + unit : starts_[unit] + state];
    if (source == 0) {
      source = built_.sources.size();
      built_.sources.push_back(rest_);
    }
    return source;
  }

  const Network& network_;
  std::vector<std::size_t> starts_;
  std::vector<std::uint32_t> site_of_;
  std::vector<std::uint32_t> source_of_literal_;
  std::map<Product, std::uint32_t> source_of_product_;
  Product rest_;
  Conditionals built_;
};

}  // namespace

std::size_t Conditionals::link_count() const {
  std::size_t count = 0;
  for (const std::vector<Link>& own : links) count += own.size();
  return count;
}

Conditionals conditionals_of(const Network& network) {
  Builder builder(network);
  const auto add = std::bind_front(&Builder::add, &builder);
  for_biases(network, add);
  for_joint_features(network, add);
  for (const Product& product : network.forbidden) add(Feature{{kNone, kForbidden}, product});
  return std::move(builder).build();
}

}  // namespace bmc::learn
