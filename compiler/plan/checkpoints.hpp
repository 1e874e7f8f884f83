// Places the tensors of fused passes in memory. On the way back a pass needs its inputs again, so they are
// kept, or made anew from checkpoints where memory is short.
#pragma once

#include <optional>

#include "compiler/plan/fusion.hpp"

namespace bmc::plan {

inline constexpr std::uint32_t kMostTasks = 64;

// What follows the forward passes.
enum class WayBack : std::uint8_t {
  None,
  States,         // follows a few states back through the tiles that they lie in
  Probabilities,  // of every entry of every tensor
};

struct ContractionLimits {
  double memory = 4e9;  // bytes
  unsigned parts = 2;   // numbers in an entry
  WayBack way_back = WayBack::Probabilities;
  std::uint32_t tile_lines = 1024;  // for entries of one or two parts
  std::uint32_t widest = 31;
};

// Places count lines. A tensor's place holds one line for its scale, and then its entries.
struct PassAction {
  struct Input {
    std::uint32_t values = kNone;  // unless the action does not need them; factors are made for each action
    std::uint32_t probabilities = kNone;
  };

  bool back = false;
  std::uint32_t pass = 0;
  std::uint32_t result = kNone;  // on the way back, its probabilities
  std::vector<Input> inputs;
};

// How threads share a pass. Each task has a run of tiles, and scratch space of its own.
struct Tasks {
  std::uint32_t count = 1;
  std::uint32_t scratch_lines = 0;
  // For each input, whether the tasks would meet in its probabilities, and so have a copy each.
  std::vector<bool> copied;
};

struct Schedule {
  std::vector<Tasks> tasks;       // for each pass
  std::vector<PassAction> total;  // for the sum alone
  std::vector<PassAction> there_and_back;
  std::uint64_t scratch_lines = 0;  // these come first in the arena
  std::uint64_t lines = 0;
};

// The quickest that fits, if any does.
std::optional<Schedule> schedule_passes(const Fusion& fusion, const ContractionLimits& limits);

}  // namespace bmc::plan
