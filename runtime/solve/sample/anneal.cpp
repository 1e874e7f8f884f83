#include "runtime/solve/sample/anneal.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace bmc::gibbs {
namespace {

constexpr Pace kQuickPace{0.5, 2};
constexpr std::size_t kFewSpins = 8;  // whose every state the chains start in

std::vector<double> paper_betas() {
  constexpr int kSteps = 22;
  std::vector<double> betas(kSteps);
  for (int step = 0; step < kSteps; ++step) betas[step] = std::pow(10.0, (step / (kSteps - 1.0)) - 1);
  return betas;
}

}  // namespace

std::size_t chains_in_run(const Effort& effort) {
  return effort.runs == 1 ? effort.samples
                          : std::max(kChainsInWord, (effort.samples + effort.runs - 1) / effort.runs);
}

Anneal::Anneal(const System& system, std::span<const Means> starts, const Effort& effort, Schedule schedule)
    : system_(system),
      moves_(has_moves(effort, schedule) ? system.moves() : Moves{}),
      mixes_(has_moves(effort, schedule) && system.mixes(1)),
      job_(effort.job),
      chains_(chains_in_run(effort)),
      sweeps_(schedule == Schedule::Paper ? 1 : sweeps_in_step(effort.samples, mixes_)) {
  // A pilot run fixes the schedule, since adapting it to a run's own chains would bias that run.
  const bool quick = effort.runs == 1;
  Population pilot(system, moves_, quick ? chains_ : std::min(chains_, pilot_chains(mixes_)),
                   derive_seed(effort.seed, quick ? 0 : effort.runs));
  if (schedule == Schedule::Paper) {
    betas_ = paper_betas();
    pilot.cool_through(betas_, 1, job_, !quick || system.forbids);
  } else {
    betas_ = pilot.cool_adaptively(quick ? kQuickPace : Pace{kSpread, sweeps_in_step(0, mixes_)}, job_);
  }
  is_lost_ = pilot.log_z() == -HUGE_VAL;
  const bool is_checked =
      starts_worth_trying(effort.samples, effort.runs) > 0 && (!quick || schedule != Schedule::Paper);
  if (!is_checked || mixes_ || system.size() <= kFewSpins || system.joint_terms == 0 || is_lost_) {
    if (quick) quick_run_.emplace(std::move(pilot));
    return;
  }
  if (quick) quick_run_.emplace(pilot);  // the check goes on sweeping its own
  const Pace pace = quick ? kQuickPace : Pace{kSpread, sweeps_in_step(effort.samples)};
  modes_.emplace(
      system, std::move(pilot), starts,
      Modes::Settings{chains_ * effort.runs, pace, derive_seed(effort.seed, effort.runs + 1), job_});
  // Units with a spin for each state can have many equal phases, whose shares drift far apart in one pilot.
  // So unless it has plainly missed most of Z, the runs judge first.
  const bool is_by_state = system.log_states < static_cast<double>(system.size()) * std::numbers::ln2;
  modes_->revise({}, is_by_state && !quick ? 0.75 : 0);
}

Population Anneal::run(std::uint64_t seed, std::vector<double>& record) {
  Population plain = quick_run_ ? std::move(*quick_run_) : Population(system_, moves_, chains_, seed);
  if (!quick_run_) plain.cool_through(betas_, sweeps_, job_);
  // Runs that count equally must forget the last steps, which leave a small population a little too hot.
  if (mixes_) plain.sweep(4 + (betas_.size() / 4), job_);
  if (modes_) return modes_->join(std::move(plain), record);
  record.push_back(plain.log_z());
  return plain;
}

bool Anneal::revise(std::span<const std::vector<double>> records, double tolerance) {
  return modes_ && modes_->revise(records, tolerance);
}

}  // namespace bmc::gibbs
