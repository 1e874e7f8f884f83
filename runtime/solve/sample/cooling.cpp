#include "runtime/solve/sample/cooling.hpp"

#include <algorithm>
#include <array>

#include "runtime/model/recoding.hpp"
#include "runtime/solve/sample/anneal.hpp"
#include "runtime/solve/sample/route.hpp"

namespace bmc::gibbs {
namespace {

// What a run reports for each stop: its log Z, the mean and variance of the exponent, and means of M's
// powers.
enum Column : std::uint8_t { kLogZ, kExponent, kVariance, kM, kM2, kM4, kAbsM, kColumns };

// M, as a function of the core's spins.
class Magnetization {
 public:
  Magnetization(const Network& network, const Reduction& reduction) {
    std::vector<double> all_on(network.unit_count(), NAN);
    for (UnitId unit = 0; unit < all_on.size(); ++unit) {
      if (network.state_counts[unit] != 2) continue;
      all_on[unit] = 1;
      is_defined = true;
      const Recoding own(network, reduction.known()[unit]);
      middle += own.middle;
      range += 2 * own.half;
    }
    signs_ = reduction.spins_of(all_on);
    std::ranges::replace_if(signs_, [](float sign) { return std::isnan(sign); }, 0);
    slope_ =
        range / 2 / std::max(1.0, static_cast<double>(std::ssize(signs_) - std::ranges::count(signs_, 0)));
    flip = range > 0 ? 1 - network.off_value() : 0;
  }

  [[nodiscard]] std::vector<double> of(const Population& population) const {
    std::vector<double> sums = population.field_terms(signs_);
    for (double& sum : sums) sum = middle + (slope_ * sum);
    return sums;
  }

  bool is_defined = false;
  double middle = 0;
  double range = 0;
  double flip = 0;  // what one unit can change

 private:
  Means signs_;
  double slope_ = 0;
};

// One run's measurements for one stop. Each weighs as its estimate of Z at the stop.
class Tally {
 public:
  void add(const Population& population, std::span<const double> sums, double beta, double trust) {
    const double ahead = beta - population.beta();
    if (rounds_ == 0) {
      origin_ = population.exponents().mean;
      log_scale_ = population.log_z() + (ahead * origin_);
    }
    rounds_ += trust;
    const double factor = trust * std::exp(population.log_z() + (ahead * origin_) - log_scale_) /
                          static_cast<double>(sums.size());
    for (std::size_t chain = 0; chain < sums.size(); ++chain) {
      const double exponent = population.exponent(chain) - origin_;
      const double weight = factor * std::exp(ahead * exponent);
      const double m = sums[chain];
      const std::array<double, kColumns> values{1,     exponent,      exponent * exponent, m,
                                                m * m, m * m * m * m, std::abs(m)};
      for (std::size_t column = 0; column < kColumns; ++column) totals_[column] += weight * values[column];
    }
  }

  [[nodiscard]] std::array<double, kColumns> report() const {
    if (rounds_ == 0) return {-HUGE_VAL};
    std::array<double, kColumns> means = totals_;
    for (double& mean : means) mean /= totals_[kLogZ];
    means[kLogZ] = log_scale_ + std::log(totals_[kLogZ] / rounds_);
    means[kVariance] -= means[kExponent] * means[kExponent];
    means[kExponent] += origin_;
    return means;
  }

 private:
  double origin_ = 0;
  double log_scale_ = 0;
  double rounds_ = 0;
  std::array<double, kColumns> totals_{};
};

class Cooling {
 public:
  Cooling(const Network& network, const Reduction& reduction, std::span<const double> temperatures)
      : reduction_(reduction),
        core_(reduction.core()),
        temperatures_(temperatures),
        magnetization_(network, reduction) {
    for (const double temperature : temperatures) stops_.push_back(temperatures.front() / temperature);
  }

  [[nodiscard]] std::vector<std::optional<ThermalPoint>> run(Schedule schedule, const Effort& effort) const {
    const bool mixes = has_moves(effort, schedule) && core_.mixes(stops_.back());
    const std::vector<RouteStep> route = plan_route(core_, stops_, mixes, effort);
    // Gliding measures each chain many times, so fewer will do.
    const std::size_t samples = default_samples(1, (mixes ? 4 : 1) * core_.size(), mixes);
    const Runs runs = Runs::anneal_or_throw(
        core_, effort, schedule,
        [&](Population& population) { return follow(route, population, effort.job); }, samples);

    RandomStream random(effort.seed);
    const bool is_bounded = !mixes && stops_.size() > 1 && core_.joint_terms > 0;
    const std::vector<Means> starts =
        is_bounded ? core_.global_starts(kChainsInWord, random) : std::vector<Means>{};
    std::vector<std::optional<ThermalPoint>> points(stops_.size());
    for (std::size_t stop = 0; stop < stops_.size(); ++stop) {
      effort.job.throw_if_cancelled();
      const Consensus all(column(runs, stop, [](const double* run) { return run[kLogZ]; }), mixes);
      const double beta = stops_[stop];
      const Estimate log_z{all.log_z.value,
                           std::hypot(all.log_z.error, beta * core_.rounding(), runs.doubt())};
      const auto is_contradicted = [&] {
        return is_bounded &&
               climb(core_, starts, beta).front().bound > log_z.value + (kContradiction * log_z.error);
      };
      if (stop == 0 || (all.is_even() && !is_contradicted())) points[stop] = point_at(stop, runs, all, log_z);
    }
    return points;
  }

 private:
  [[nodiscard]] std::vector<double> follow(std::span<const RouteStep> route, Population& population,
                                           const Job& job) const {
    std::vector<Tally> tallies(stops_.size());
    for (const RouteStep& step : route.first(population.log_z() > -HUGE_VAL ? route.size() : 0)) {
      job.throw_if_cancelled();
      if (step.beta > 1) population.cool_to(step.beta, true);
      population.sweep(step.sweeps);
      for (std::size_t round = 0; round < step.rounds; ++round) {
        population.sweep(kSweepsInRound);
        const std::vector<double> sums = magnetization_.of(population);
        for (std::size_t stop = step.first_stop; stop < step.end_stop; ++stop) {
          // Near the inverse of the variance that reweighting over this distance brings.
          const double trust = std::exp(-2.5 * std::pow((stops_[stop] - step.beta) / step.reach, 2));
          tallies[stop].add(population, sums, stops_[stop], trust);
        }
      }
    }
    std::vector<double> report;
    for (const Tally& tally : tallies) std::ranges::copy(tally.report(), std::back_inserter(report));
    return report;
  }

  static std::vector<double> column(const Runs& runs, std::size_t stop,
                                    const std::function<double(const double*)>& of_run) {
    std::vector<double> values(runs.shares().size());
    for (std::size_t run = 0; run < values.size(); ++run)
      values[run] = of_run(&runs.observed(run)[stop * kColumns]);
    return values;
  }

  [[nodiscard]] ThermalPoint point_at(std::size_t stop, const Runs& runs, const Consensus& all,
                                      Estimate log_z) const {
    const auto average = [&](const auto& of_run) { return all.average(column(runs, stop, of_run)); };
    const auto mean = [&](Column which) { return average([&](const double* run) { return run[which]; }); };
    ThermalPoint point{temperatures_[stop]};
    // An error allows for a flip so rare that no chain made it, and for the modes that were left out.
    const auto chains = static_cast<double>(runs.chains());
    const auto set = [&](double Thermal::* field, Estimate estimate, double of_flip, double of_mode) {
      point.value.*field = estimate.value;
      point.error.*field = std::max(estimate.error, (of_flip / chains) + (of_mode * runs.doubt()));
    };
    const double beta = stops_[stop];
    const double hottest = temperatures_.front();
    const double flip = std::min(std::log(chains), 2 * beta * core_.largest_at_spin);  // as a multiple of T
    const double span = beta * core_.magnitude;
    const Estimate exponent = mean(kExponent);
    const Estimate variance = average(
        [&](const double* run) { return run[kVariance] + std::pow(run[kExponent] - exponent.value, 2); });
    const double whole = log_z.value + (beta * reduction_.log_factor());
    set(&Thermal::log_z, {whole, std::max(log_z.error, 1e-12 * std::abs(whole))}, 0, 0);
    set(&Thermal::energy,
        {-hottest * (exponent.value + reduction_.log_factor()),
         hottest * std::hypot(exponent.error, core_.rounding())},
        point.temperature * flip, point.temperature * span);
    set(&Thermal::heat_capacity, {beta * beta * std::max(0.0, variance.value), beta * beta * variance.error},
        flip * flip, span * span);
    if (!magnetization_.is_defined) return point;

    const Estimate m2 = mean(kM2);
    const Estimate m4 = mean(kM4);
    const double typical = std::sqrt(m2.value);
    const auto set_power = [&](double Thermal::* field, Estimate estimate, int power) {
      const auto rise = [&](double by) { return std::pow(typical + by, power) - std::pow(typical, power); };
      set(field, estimate, rise(magnetization_.flip), rise(magnetization_.range));
    };
    set_power(&Thermal::m, mean(kM), 1);
    if (core_.is_symmetric()) set(&Thermal::m, {magnetization_.middle, 0}, 0, 0);
    set_power(&Thermal::m2, m2, 2);
    set_power(&Thermal::m4, m4, 4);
    set_power(&Thermal::abs_m, mean(kAbsM), 1);
    if (m2.value == 0) return point;
    const double ratio = m4.value / m2.value / m2.value / 3;
    const Estimate change = average(
        [&](const double* run) { return ratio * ((2 * run[kM2] / m2.value) - (run[kM4] / m4.value)); });
    set(&Thermal::binder, {binder_cumulant(m2.value, m4.value), change.error},
        2 * std::pow(magnetization_.flip, 2) / m2.value, std::pow(magnetization_.range, 2) / m2.value);
    return point;
  }

  const Reduction& reduction_;
  const System& core_;
  std::span<const double> temperatures_;
  std::vector<double> stops_;  // their betas
  Magnetization magnetization_;
};

}  // namespace

std::vector<std::optional<ThermalPoint>> cool_through(const Network& network, const Reduction& reduction,
                                                      std::span<const double> temperatures, Schedule schedule,
                                                      const Effort& effort) {
  return Cooling(network, reduction, temperatures).run(schedule, effort);
}

}  // namespace bmc::gibbs
