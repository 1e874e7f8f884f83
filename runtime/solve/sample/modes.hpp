// Checks the plain anneal, which can pass a first-order transition without noticing, and mends it.
//
// Each mode that a search finds gets a path: an anneal that starts from independent spins near that mode. The
// states are divided into cells, each around a mode, and one path counts in each cell. Every path estimates
// every cell's share of Z without bias, but may mostly fall short, so a cell goes to a path that shows it to
// be heavier than its owner does. At first the plain anneal owns them all.
#pragma once

#include <deque>
#include <optional>

#include "runtime/solve/sample/mode_search.hpp"

namespace bmc::gibbs {

class Modes {
 public:
  struct Settings {
    std::size_t chains;  // of the plain anneal in all runs, which sets the effort here
    Pace pace;
    std::uint64_t seed;
    Job job;
  };

  // The pilot is a plain anneal that has reached beta = 1. `starts` may have NaNs for unknown spins.
  Modes(const System& system, Population pilot, std::span<const Means> starts, const Settings& settings);

  // Completes one run: anneals the other owners beside the plain population, and pools what counts of each.
  // Appends what they found to the record.
  [[nodiscard]] Population join(Population plain, std::vector<double>& record) const;

  // Judges the owners by the runs' records, or without any by the pilot. Returns whether a cell changed
  // hands, so that the runs must be made again. A share of Z below `tolerance` only adds to the doubt.
  bool revise(std::span<const std::vector<double>> records, double tolerance);

  // The share of Z that is known or suspected to be left out.
  [[nodiscard]] double doubt() const { return doubt_ + doubt_of_the_unexplored_; }
  [[nodiscard]] bool is_plain() const;
  [[nodiscard]] double bound() const { return search_.bound(); }  // on log Z, from below

  // Whether the search keeps finding the same few heavy modes, as it does not in a glass.
  [[nodiscard]] bool is_thorough() const {
    return search_.is_thorough(static_cast<double>(repeats_) / static_cast<double>(followed_.size() + 1));
  }

 private:
  static constexpr std::size_t kSettlingSweeps =
      8;  // before a mode's means are measured, and as many for that
  static constexpr double kDraws = kSettlingSweeps * kChainsInWord;
  static constexpr std::size_t kMostLeads = 512;

  // One population's findings.
  struct Tally {
    double log_z;
    double variance;
    std::vector<double> counts;  // of its chains in each cell
  };
  struct Path {
    Means means;   // where its chains end
    Means pinned;  // where they start
    Independent start;
    std::vector<double> betas;
    std::vector<Population> trials;
    std::vector<Tally> tallies;
    double share = 0;  // of Z, in the cells that it owns
    bool is_explored = false;
  };
  struct Followed {
    Means start;
    double bound;
    bool pins_all;
    Means end;  // of the chains that set out from there

    [[nodiscard]] bool covers(const Lead& lead) const;
  };
  struct Cell {
    Independent centre;
    std::size_t owner = 0;
    std::vector<std::size_t> beaten;  // paths whose runs lost it, and whose lucky trials must not win it back
  };
  struct Mass {
    double value = 0;  // as a multiple of exp(log_z_)
    double error = 0;
    double count = 0;  // of chains
  };
  struct Claim {
    std::size_t cell;
    std::size_t path;
    double excess;  // as a share of Z
  };
  struct Contest {
    Claim best;
    double held;    // the mass that the owner finds
    double margin;  // for that one's error
    double to_beat;
  };

  [[nodiscard]] std::size_t words() const { return settings_.chains / kChainsInWord; }
  [[nodiscard]] bool matters(double log_mass) const;
  [[nodiscard]] std::vector<std::size_t> cells_of(const Population& population) const;
  [[nodiscard]] Tally tally(const Population& population, std::span<const std::size_t> cells) const;
  [[nodiscard]] Mass mass(const Path& path, std::size_t cell) const;
  [[nodiscard]] bool may_claim(std::size_t path, std::size_t cell) const;
  [[nodiscard]] std::vector<std::size_t> runners() const;

  std::uint64_t next_seed() { return derive_seed(settings_.seed, seeds_used_++); }
  void follow(const std::vector<Lead>& leads, std::size_t parent, std::size_t most, std::size_t long_shots);
  void add_path(const Lead& lead, std::size_t parent, Means& end);
  [[nodiscard]] const Path* path_that_mingles_with(const Population& trial) const;
  Means try_out(Path& path);
  void explore(std::size_t parent, std::size_t most);
  void deepen(Path& path, std::size_t trials);
  void tally_new_trials(Path& path) const;
  void tally_trials();
  void challenge(std::size_t index, Contest& contest);
  std::vector<Claim> claims();
  [[nodiscard]] std::optional<Claim> steadier_path(std::size_t cell) const;
  void hand_over(std::span<const Claim> claims);
  void update_shares();

  const System& system_;
  Settings settings_;
  std::deque<Path> paths_;  // the plain anneal first
  std::vector<Cell> cells_;
  ModeSearch search_;
  double log_z_;  // the highest estimate of any path
  std::vector<Followed> followed_;
  std::size_t repeats_ = 0;  // of those leads, that led to a known mode
  std::uint64_t seeds_used_ = 1;
  bool has_second_opinion_ = false;  // on the plain anneal's own mode
  double doubt_ = 0;
  double doubt_of_the_unexplored_ = 0;
};

}  // namespace bmc::gibbs
