// Finds a network of bounded cost for a table: the open problem of Rüger, Weinberger and Wittchen.
#pragma once

#include <functional>
#include <optional>

#include "runtime/data/dataset.hpp"

namespace bmc::search {

inline constexpr std::uint32_t kDecimatableWidth = 2;  // since every free unit has a bias
inline constexpr std::uint32_t kWidest = 16;
// Under a limit on width, a unit's neighbours at its turn may have as many joint states as this many
// two-state units, or that many.
inline constexpr std::uint32_t kLeastTableWidth = 8;
inline constexpr std::uint64_t kUsualCost = 2'000'000;
inline constexpr std::uint64_t kMostCost = 100'000'000;
inline constexpr std::size_t kMostColumns = 1000;

enum class StopReason : std::uint8_t { Settled, Effort, TimeLimit, Interrupted };
std::string_view name_of(StopReason reason);

// A network that the search moved to.
struct Stage {
  std::size_t edges = 0;
  std::size_t hidden = 0;
  double validation_loss = 0;
};

struct SearchOptions {
  std::optional<std::uint32_t> max_width;
  std::optional<std::uint64_t> max_cost;  // joint states for one row; kUsualCost if the width is free too
  std::size_t max_hidden = SIZE_MAX;
  std::optional<std::uint32_t> max_hidden_states;  // any if the width is free, and otherwise 2
  double effort = 1;  // scales the work and the patience, which are counted and not timed
  std::optional<double> seconds;
  std::uint64_t seed = 0;

  std::function<bool()> interrupted;  // ends the search with the best so far
  std::function<void(const std::string&)> on_note;
  std::function<void(const Stage& best, std::size_t moves)> on_progress;
};

// Tells why a search that starts now must end early, once it must.
std::function<std::optional<StopReason>()> watch_for_stop(const SearchOptions& options);

struct Found {
  Network network;
  std::size_t edges = 0;  // pairs of units that have weights
  std::uint32_t width = 0;
  double cost = 0;             // joint states for one row
  std::optional<double> loss;  // on all the data
  std::optional<double> validation_loss;
  std::vector<Stage> path;
  std::size_t moves = 0;
  StopReason stop_reason = StopReason::Settled;

  // Takes the network, and asks the planner for its width and cost.
  void take(Network chosen);
};

// On one core. The moves are drawn at random, so the time may be some times more or less.
double expected_seconds(const Network& visible, const Dataset& data, const SearchOptions& options);

// `visible` is a survey's network, of up to kMostColumns units. With no `validation`, a part of the data
// judges the search, and the result is then fitted to all of it. Collective; every rank needs all rows.
Found find_network(Network visible, const Dataset& data, const Dataset* validation,
                   const SearchOptions& options, const Ranks& ranks);

}  // namespace bmc::search
