#include "runtime/solve/reference/moments.hpp"

#include "runtime/solve/reference/eliminator.hpp"
#include "runtime/support/error.hpp"

namespace bmc {
namespace {

struct Mixtures {
  using Entry = Mixture;
  using Choice = double;

  static Entry term(Compensated exponent, double sum_of_units) {
    return {exponent, exponent, 0, {sum_of_units}};
  }

  static void multiply(Entry& product, const Entry& factor) {
    product.log_weight += factor.log_weight;
    product.mean_exponent += factor.mean_exponent;
    product.exponent_variance += factor.exponent_variance;
    product.units.mean += factor.units.mean;
    product.units.variance += factor.units.variance;
  }

  static Entry add(const Entry& off, const Entry& on, Choice& chance_of_on) {
    const Compensated sum = LogSums::add(off.log_weight, on.log_weight, chance_of_on);
    Entry mixed = chance_of_on > 0.5 ? on : off;
    const Entry& lighter = chance_of_on > 0.5 ? off : on;
    const double share = std::exp(lighter.log_weight.minus(sum));
    const auto mix = [&](double& variance, double other, double gap) {
      variance = ((1 - share) * (variance + (share * gap * gap))) + (share * other);
      return share * gap;
    };
    mixed.log_weight = sum;
    mixed.mean_exponent += mix(mixed.exponent_variance, lighter.exponent_variance,
                               lighter.mean_exponent.minus(mixed.mean_exponent));
    mixed.units.mean +=
        mix(mixed.units.variance, lighter.units.variance, lighter.units.mean - mixed.units.mean);
    return mixed;
  }
};

// Any hotter, and nothing changes but that the squares of the exponents underflow.
double hottest_that_matters(const Query& query) {
  double largest = 0;
  for (const Weight& bias : query.network.biases)
    largest = std::max(largest, std::abs(bias.value(query.params)));
  for (const Edge& edge : query.network.edges)
    largest = std::max(largest, std::abs(edge.weight.value(query.params)));
  for (const Term& term : query.network.terms)
    largest = std::max(largest, std::abs(term.weight.value(query.params)));
  return largest > 0 ? 1e100 * largest : query.temperature;
}

}  // namespace

Mixture SliceSolver::mixture(const Query& query) const {
  return Eliminator<Mixtures>(query).total();
}

Moments exact_moments(const SliceSolver& solver, Query query) {
  const double temperature = query.temperature = std::min(query.temperature, hottest_that_matters(query));
  const Mixture all =
      total_of_slices<Mixtures>(query, [&](const Query& slice) { return solver.mixture(slice); });
  require_some_state(log_of(all));
  const Spread energy{0 - (temperature * all.mean_exponent.value()),
                      temperature * (temperature * all.exponent_variance)};
  if (!std::isfinite(energy.mean) || !std::isfinite(energy.variance))
    throw InputError("the moments of the energy overflow a double");
  return {energy, all.units};
}

}  // namespace bmc
