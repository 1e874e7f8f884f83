#include "runtime/solve/optimise/subgraph.hpp"

#include <algorithm>
#include <functional>
#include <utility>

namespace bmc::optimise {
namespace {

using Spin = std::uint32_t;
constexpr std::size_t kWidth = 8;  // wider tables gain no more than they cost
constexpr std::uint32_t kHeld = UINT32_MAX;
constexpr std::uint32_t kWaiting = kHeld - 1;

// Eliminates a spin of least degree, and where that degree is too high, first holds its busiest neighbours.
// Fill-in is never listed: a spin's neighbours are those of its own links and of the steps that it took part
// in.
class Subgraph {
 public:
  Subgraph(const Ising& ising, RandomStream& random)
      : ising_(ising),
        step_of_(ising.size(), kWaiting),
        degrees_(ising.size()),
        seen_(ising.size()),
        last_part_(ising.size(), kHeld),
        queues_(kWidth + 2) {
    std::vector<Spin> spins(ising.size());
    for (Spin spin = 0; spin < spins.size(); ++spin) {
      spins[spin] = spin;
      std::swap(spins[spin], spins[random.below(spin + 1)]);
    }
    for (const Spin spin : spins) enqueue(spin, ising[spin].size());
    std::vector<Spin> around;
    std::vector<Spin> beyond;
    for (Spin spin = 0; pop(spin);) {
      const std::size_t guess = std::min(degrees_[spin], kWidth + 1);
      list_neighbours(spin, around);
      if (std::min(around.size(), kWidth + 1) > guess) {
        enqueue(spin, around.size());
      } else if (around.size() <= kWidth) {
        eliminate(spin, around);
      } else {
        const Spin busiest = std::ranges::max(around, {}, [&](Spin other) { return degrees_[other]; });
        degrees_[spin] = around.size();
        list_neighbours(busiest, beyond);
        remove(busiest, kHeld, beyond);
        if (degrees_[spin] > kWidth) enqueue(spin, degrees_[spin]);
      }
    }
  }

  Move solve(Spins& state) {
    for (Step& step : steps_) {
      const auto held = std::ranges::remove(scope_of(step), kHeld, [&](Spin spin) { return step_of_[spin]; });
      step.width -= held.size();
    }
    for (std::uint32_t index = 0; index < steps_.size(); ++index) maximise(index, state);
    for (std::size_t index = steps_.size(); index-- > 0;) {
      const Step& step = steps_[index];
      std::size_t entry = 0;
      for (std::size_t bit = 0; bit < step.width; ++bit)
        entry |= (state[scope_of(step)[bit]] > 0 ? std::size_t{1} : 0) << bit;
      state[step.spin] = choices_[step.first_choice + entry];
    }
    return {work_, steps_.size() == ising_.size()};
  }

 private:
  struct Step {
    Spin spin;
    std::size_t first;  // of its neighbours, in `scopes_`
    std::size_t width;
    bool is_absorbed = false;  // by a later step, whose neighbours include these
    std::size_t first_choice = 0;
    std::vector<double> table;  // the best of -energy for each state of the neighbours, until it is used
  };
  // A spin's having been a neighbour in a step, in a list for that spin.
  struct Part {
    std::uint32_t step;
    std::uint32_t before;
  };

  std::span<Spin> scope_of(const Step& step) { return std::span(scopes_).subspan(step.first, step.width); }

  void enqueue(Spin spin, std::size_t degree) {
    degrees_[spin] = degree;
    queues_[std::min(degree, queues_.size() - 1)].push_back(spin);
  }

  bool pop(Spin& spin) {
    for (std::size_t degree = 0; degree < queues_.size(); ++degree) {
      for (std::vector<Spin>& queue = queues_[degree]; !queue.empty();) {
        spin = queue.back();
        queue.pop_back();
        if (step_of_[spin] == kWaiting && std::min(degrees_[spin], queues_.size() - 1) == degree) return true;
      }
    }
    return false;
  }

  void list_neighbours(Spin spin, std::vector<Spin>& around) {
    around.clear();
    seen_[spin] = ++visit_;
    const auto meet = [&](Spin other) {
      if (step_of_[other] == kWaiting && std::exchange(seen_[other], visit_) != visit_)
        around.push_back(other);
    };
    for (const Ising::Link& link : ising_[spin]) meet(link.spin);
    work_ += static_cast<double>(40 + (2 * ising_[spin].size()));
    for (std::uint32_t part = last_part_[spin]; part != kHeld; part = parts_[part].before) {
      const Step& step = steps_[parts_[part].step];
      if (!step.is_absorbed) std::ranges::for_each(scope_of(step), meet);
      work_ += 10;
    }
  }

  // The neighbours' degrees become lower bounds, which are checked when their turns come.
  void remove(Spin spin, std::uint32_t step, std::span<const Spin> around) {
    step_of_[spin] = step;
    for (const Spin other : around) {
      degrees_[other] -= degrees_[other] > 0 ? 1 : 0;
      if (degrees_[other] <= kWidth) enqueue(other, degrees_[other]);
    }
  }

  void eliminate(Spin spin, std::span<const Spin> around) {
    const auto index = static_cast<std::uint32_t>(steps_.size());
    for (std::uint32_t part = last_part_[spin]; part != kHeld; part = parts_[part].before)
      steps_[parts_[part].step].is_absorbed = true;
    steps_.push_back({spin, scopes_.size(), around.size()});
    for (const Spin other : around) {
      scopes_.push_back(other);
      parts_.push_back({index, std::exchange(last_part_[other], parts_.size())});
    }
    remove(spin, index, around);
  }

  // Sets entry i to `first` plus the increments at the bits of i.
  template <typename Number>
  static void fill_sums(std::vector<Number>& sums, Number first, std::span<const Number> increments) {
    sums.resize(std::size_t{1} << increments.size());
    sums[0] = first;
    for (std::size_t bit = 0, half = 1; bit < increments.size(); ++bit, half *= 2) {
      for (std::size_t entry = 0; entry < half; ++entry) sums[half + entry] = sums[entry] + increments[bit];
    }
  }

  void maximise(std::uint32_t index, const Spins& state) {
    Step& step = steps_[index];
    const std::span<const Spin> scope = scope_of(step);
    std::vector<std::size_t>& bit_of = degrees_;  // which have served their purpose
    for (std::size_t bit = 0; bit < scope.size(); ++bit) bit_of[scope[bit]] = bit;
    bit_of[step.spin] = scope.size();

    double field = ising_.field(step.spin);
    pulls_.assign(scope.size(), 0);
    for (const Ising::Link& link : ising_[step.spin]) {
      if (step_of_[link.spin] == kHeld) {
        field += link.weight * state[link.spin];
      } else if (step_of_[link.spin] > index) {
        field -= link.weight;
        pulls_[bit_of[link.spin]] = 2 * link.weight;
      }
    }
    fill_sums<double>(on_, field, pulls_);
    step.table.resize(on_.size());
    std::ranges::transform(on_, step.table.begin(), std::negate{});

    for (std::uint32_t part = last_part_[step.spin]; part != kHeld; part = parts_[part].before) {
      Step& child = steps_[parts_[part].step];
      if (child.table.empty()) continue;
      strides_.assign(scope.size() + 1, 0);
      for (std::size_t bit = 0; bit < child.width; ++bit) strides_[bit_of[scope_of(child)[bit]]] = 1U << bit;
      fill_sums<std::uint32_t>(entries_, 0, std::span(strides_).first(scope.size()));
      const std::vector<double> table = std::move(child.table);
      for (std::size_t entry = 0; entry < on_.size(); ++entry) {
        step.table[entry] += table[entries_[entry]];
        on_[entry] += table[entries_[entry] + strides_.back()];
      }
      work_ += static_cast<double>(40 + (2 * on_.size()));
    }

    step.first_choice = choices_.size();
    choices_.resize(choices_.size() + on_.size());
    for (std::size_t entry = 0; entry < on_.size(); ++entry) {
      choices_[step.first_choice + entry] = on_[entry] >= step.table[entry] ? 1 : -1;
      step.table[entry] = std::max(step.table[entry], on_[entry]);
    }
    work_ += static_cast<double>(100 + (3 * on_.size()));
  }

  const Ising& ising_;
  std::vector<std::uint32_t> step_of_;
  std::vector<std::size_t> degrees_;
  std::vector<std::size_t> seen_;
  std::size_t visit_ = 0;
  std::vector<std::uint32_t> last_part_;
  std::vector<Part> parts_;
  std::vector<std::vector<Spin>> queues_;  // by degree; the last has all that are too high
  std::vector<Step> steps_;
  std::vector<Spin> scopes_;
  Spins choices_;
  double work_ = 0;

  std::vector<double> pulls_;  // these four are scratch for one step
  std::vector<double> on_;
  std::vector<std::uint32_t> strides_;
  std::vector<std::uint32_t> entries_;
};

}  // namespace

Move solve_subgraph(const Ising& ising, Spins& state, RandomStream& random) {
  return Subgraph(ising, random).solve(state);
}

}  // namespace bmc::optimise
