#include "runtime/solve/optimise/optimiser.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "runtime/solve/optimise/annealer.hpp"
#include "runtime/solve/optimise/blocks.hpp"
#include "runtime/solve/optimise/subgraph.hpp"
#include "runtime/solve/optimise/tabu.hpp"

namespace bmc::optimise {
namespace {

constexpr std::size_t kKept = 32;  // results of starts, to breed from
constexpr std::size_t kSpareLane = kKept;

// Shares of the work.
constexpr double kLeadingShare = 0.25;
constexpr double kMinorShare = 0.05;

// What all searches share.
struct Tools {
  const Ising& ising;
  Annealer annealer{ising};
  Tabu tabu{ising};
};

// Starts again and again by three methods, of which the one that has done best gets most of the work. Between
// starts it breeds from their results, and makes exact moves.
class Search {
 public:
  Search(const Tools& tools, const Race& race, Runner& runner)
      : tools_(tools),
        ising_(tools.ising),
        race_(race),
        runner_(runner),
        walker_{runner, RandomStream(runner.seed())},
        kept_(ising_.size()) {}

  void run(double work) {
    do {
      start(next_method());
      for (std::size_t child = 0; child < kept_energies_.size() / 2; ++child) {
        if (breeding_work_ > walker_.work * (is_best_bred_ ? kLeadingShare : kMinorShare) ||
            runner_.must_stop())
          break;
        breed();
      }
      if (exact_work_ + ising_.pass_work() < walker_.work * kMinorShare / 2 && !runner_.must_stop() &&
          move_exactly())
        return;
    } while (runner_.goes_on(walker_.work / work, is_best(record_.energy) ? record_.repeats : 0));
  }

 private:
  struct Record {
    double energy = HUGE_VAL;
    std::size_t repeats = 0;
  };
  struct Method {
    Spins (Search::*start)(std::size_t sweeps);
    std::size_t overhead = 0;  // of a start, in sweeps
    std::size_t starts = 0;
    double work = 0;
    Record record;

    // Some networks yield to many short starts and others to a long one. As in Luby's sequence, every second
    // start is longer, every fourth longer again, and so on.
    [[nodiscard]] std::size_t next_sweeps() const {
      return Annealer::kStages * (6 + (2 * starts)) << std::countr_zero(starts + 1);
    }
  };

  [[nodiscard]] bool is_best(double energy) const { return !race_.is_lower(runner_.best().energy, energy); }

  void tally(Record& record, double energy) const {
    if (race_.is_lower(energy, record.energy)) record = {energy, 0};
    if (!race_.is_lower(record.energy, energy)) ++record.repeats;
  }

  [[nodiscard]] bool beats(const Method& a, const Method& b) const {
    if (race_.is_lower(a.record.energy, b.record.energy)) return true;
    if (race_.is_lower(b.record.energy, a.record.energy)) return false;
    if (a.starts == 0) return &a < &b;
    return static_cast<double>(a.record.repeats) * b.work > static_cast<double>(b.record.repeats) * a.work;
  }

  // Each method gets a fixed part of the work of the one that ranks above it, and is soon tried once.
  Method& next_method() {
    return *std::ranges::min_element(methods_, {}, [&](const Method& method) {
      const auto rank =
          std::ranges::count_if(methods_, [&](const Method& other) { return beats(other, method); });
      return (method.work + tools_.annealer.work_of(method.next_sweeps() + method.overhead)) /
             std::pow(kLeadingShare, method.starts == 0 && rank > 0 ? 1 : rank);
    });
  }

  void start(Method& method) {
    const double before = walker_.work;
    const Spins state = (this->*method.start)(method.next_sweeps());
    const double energy = ising_.energy(state);
    walker_.work += ising_.pass_work();
    method.work += walker_.work - before;
    ++method.starts;
    tally(method.record, energy);
    tally(record_, energy);
    if (race_.is_lower(energy, runner_.best().energy)) is_best_bred_ = false;
    merge(state, energy);

    if (kept_energies_.size() < kKept) kept_energies_.push_back(HUGE_VAL);
    const auto worst = std::ranges::max_element(kept_energies_);
    if (energy > *worst) return;
    *worst = energy;
    put_state(kept_, worst - kept_energies_.begin(), state);
  }

  Spins anneal_and_select(std::size_t sweeps) { return tools_.annealer.select(sweeps, walker_); }
  Spins anneal_and_recombine(std::size_t sweeps) { return tools_.annealer.recombine(sweeps, walker_); }

  // Short walks, each from the best state of this start with some spins flipped, and with a tenure of its
  // own.
  Spins walk_with_tabu(std::size_t sweeps) {
    const Tabu& tabu = tools_.tabu;
    const auto size = static_cast<double>(ising_.size());
    const double flips = std::ceil(std::min(20 * size, kWorkBetweenPolls / tabu.flip_work()));
    const double end = walker_.work + tools_.annealer.work_of(sweeps);
    Found best{state_in(random_words(ising_.size(), walker_.random), 0)};
    while (walker_.work < end && !runner_.must_stop()) {
      Spins state = best.state;
      for (std::size_t kicks = between(1, size); kicks > 0; --kicks)
        state[walker_.random.below(state.size())] *= -1;
      tabu.search(state, static_cast<std::size_t>(flips), between(2, size / 4), walker_.random);
      walker_.work += (flips * tabu.flip_work()) + (2 * ising_.pass_work());
      if (const double energy = ising_.energy(state); energy <= best.energy)
        best = {std::move(state), energy};
    }
    return best.state;
  }

  // Evenly on a logarithmic scale.
  std::size_t between(double low, double high) {
    return static_cast<std::size_t>(low * std::pow(high / low, walker_.random.uniform()));
  }

  // Gives the best state whichever parts of this one are better.
  void merge(const Spins& state, double energy) {
    Spins other = runner_.best().state;
    runner_.offer(state, energy);
    if (other.empty() || runner_.must_stop()) return;
    put_state(kept_, kSpareLane, state);
    walker_.work += recombine(ising_, other, kept_, lane_bit(kSpareLane), walker_.random);
    runner_.offer(other, ising_.energy(other));
  }

  // Anneals the blocks of some kept states, in which whole clusters flip as easily as spins. The child is not
  // kept, since its like would soon crowd out all others.
  void breed() {
    const double before = walker_.work;
    const double best = runner_.best().energy;
    std::uint64_t parents = 0;
    for (std::size_t count = between(4, 24); count > 0; --count) {
      const std::size_t a = walker_.random.below(kept_energies_.size());
      const std::size_t b = walker_.random.below(kept_energies_.size());
      parents |= lane_bit(kept_energies_[a] < kept_energies_[b] ? a : b);
    }
    Spins child = state_in(kept_, std::countr_zero(parents));
    const Blocks blocks(ising_, child, kept_, parents);
    blocks.flip(child, Annealer(blocks.ising()).recombine(between(64, 512), walker_));
    walker_.work += Blocks::kPasses * ising_.pass_work();
    merge(child, ising_.energy(child));
    breeding_work_ += walker_.work - before;
    if (race_.is_lower(runner_.best().energy, best)) is_best_bred_ = true;
  }

  // It also settles terms that are too weak for the lanes. Returns whether it solved the whole network.
  bool move_exactly() {
    Spins state = runner_.best().state;
    const Move move = solve_subgraph(ising_, state, walker_.random);
    runner_.offer(state, ising_.energy(state));
    exact_work_ += move.work;
    walker_.work += move.work;
    return move.held_none;
  }

  const Tools& tools_;
  const Ising& ising_;
  const Race& race_;
  Runner& runner_;
  Walker walker_;
  std::array<Method, 3> methods_{
      {{&Search::anneal_and_select}, {&Search::anneal_and_recombine, 400}, {&Search::walk_with_tabu}}};
  Record record_;  // of all starts
  Words kept_;
  std::vector<double> kept_energies_;
  bool is_best_bred_ = false;
  double breeding_work_ = 0;
  double exact_work_ = 0;
};

}  // namespace

double default_work(double pass_work) {
  return 1.5e8 * std::max(1.0, std::sqrt(pass_work / 3e4));
}

std::vector<Found> minimise(const Ising& ising, double offset, double work, Race& race) {
  double magnitude = 0;
  for (std::size_t spin = 0; spin < ising.size(); ++spin) magnitude += ising.magnitude_at(spin);
  if (magnitude == 0) return {{Spins(ising.size(), -1), 0, race.seconds()}};
  const Tools tools{ising};
  std::vector<Found> found =
      race.run(offset, magnitude, [&](Runner& runner) { Search(tools, race, runner).run(work); });

  // Past the time limit, only a network that is quickly recombined is.
  if (found.size() == 1 || (race.has_ended() && 100 * ising.pass_work() > kWorkBetweenPolls)) return found;
  Words words(ising.size());
  const std::size_t others = std::min(Annealer::kGroup, found.size() - 1);
  for (std::size_t lane = 0; lane < others; ++lane) put_state(words, lane, found[lane + 1].state);
  RandomStream random(0);
  Spins state = found[0].state;
  recombine(ising, state, words, lane_bit(others) - 1, random);
  if (const double energy = ising.energy(state); race.is_lower(energy, found[0].energy))
    found.insert(found.begin(), {std::move(state), energy, race.seconds()});
  return found;
}

}  // namespace bmc::optimise
