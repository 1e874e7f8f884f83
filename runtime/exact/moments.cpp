#include "runtime/exact/moments.hpp"

#include "runtime/exact/eliminator.hpp"
#include "runtime/support/error.hpp"

namespace bmc {
namespace {

// A sum of states, with the spread over them of two quantities that add up term by term.
struct Mixtures {
  struct Entry {
    Compensated log_weight;
    Spread entropy;  // ln(sum / weight of the state); unlike the exponent, it stays small when cold
    Spread units;
  };
  using Choice = double;

  static Entry term(Compensated exponent, double sum_of_units) { return {exponent, {}, {sum_of_units}}; }

  static void multiply(Entry& product, const Entry& factor) {
    product.log_weight += factor.log_weight;
    for (const auto spread : {&Entry::entropy, &Entry::units}) {
      (product.*spread).mean += (factor.*spread).mean;
      (product.*spread).variance += (factor.*spread).variance;
    }
  }

  static Entry add(Entry off, Entry on, Choice& chance_of_on) {
    const Compensated sum = LogSums::add(off.log_weight, on.log_weight, chance_of_on);
    const double off_surprise = sum.minus(off.log_weight);
    const double on_surprise = sum.minus(on.log_weight);
    off.entropy.mean += off_surprise;
    on.entropy.mean += on_surprise;
    const auto mix = [p = std::exp(-off_surprise), q = std::exp(-on_surprise)](Spread a, Spread b) {
      const double gap = a.mean - b.mean;
      return Spread{(p * a.mean) + (q * b.mean), (p * a.variance) + (q * b.variance) + (p * q * gap * gap)};
    };
    return {sum, mix(off.entropy, on.entropy), mix(off.units, on.units)};
  }
};

}  // namespace

Moments exact_moments(const Query& query) {
  const Mixtures::Entry all = total_of_slices<Mixtures>(query);
  // H / T = entropy - log Z, state by state.
  const double temperature = query.temperature;
  const Spread energy{temperature * (all.entropy.mean - all.log_weight.value()),
                      temperature * (temperature * all.entropy.variance)};
  if (!std::isfinite(energy.mean) || !std::isfinite(energy.variance))
    throw InputError("the moments of the energy overflow a double");
  return {energy, all.units};
}

}  // namespace bmc
