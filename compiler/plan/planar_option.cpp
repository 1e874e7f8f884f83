#include "compiler/plan/planar_option.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "compiler/plan/cost.hpp"
#include "runtime/graph/portfolio.hpp"
#include "runtime/model/energy_grid.hpp"
#include "runtime/solve/planar/layout.hpp"
#include "runtime/support/option_names.hpp"
#include "runtime/support/text.hpp"

namespace bmc::plan {
namespace {

using Asks = Workload::Asks;

// A smaller core has narrow tables, if it lies on a surface at all.
constexpr std::size_t kLeastCore = 50;

// Seconds that tables may take where they tell more: the magnetization's variance, and the number of ground
// states. They are also far quicker for each further draw.
constexpr double kWorthMore = 30;
constexpr double kForJointState = 1e-9;  // seconds

// Tables can seldom be narrower than the longest cut of the dissection.
double longest_cut(const planar::Layout& layout) {
  std::size_t rows = 0;
  for (const planar::Piece& piece : layout.pieces) {
    const std::vector<planar::Front>& fronts = piece.dissection().fronts;
    rows = std::max(
        {rows, fronts.back().rim(), std::size_t{std::ranges::max(fronts, {}, &planar::Front::inner).inner}});
  }
  return static_cast<double>(rows) / 2;
}

bool can_count_ground_states(const Network& network) {
  std::vector<double> clamps(network.unit_count(), NAN);
  for (const UnitId unit : network.inputs()) clamps[unit] = 1;
  return energy_grid(network, clamps).has_value();
}

}  // namespace

// Returns why there is none.
std::string PlanarOption::find_layout(Phase& phase) const {
  if (!network_.is_ising()) return "the planar engine needs two-state units with only edges and biases";
  if (workload_.asks == Asks::InterpretedStates)
    return "the planar engine gives neither lists of the lowest states, nor states for the rows of a batch";
  std::vector<bool> free(network_.unit_count());
  for (const std::vector<UnitId>* units : {&phase.order, &phase.core}) {
    for (const UnitId unit : *units) free[unit] = true;
  }
  const bool may_change = workload_.zero_edges == Workload::ZeroEdges::MayChange;
  std::vector<bool> needed = planar::possible_links(network_, free, may_change);
  for (std::size_t index = 0; index < network_.edges.size(); ++index) {
    const Edge& edge = network_.edges[index];
    if (free[edge.a] && free[edge.b] && !is_given_as_zero(network_, edge.weight)) needed[index] = true;
  }
  const bool needs_plane = workload_.asks == Asks::GroundState;
  std::vector<bool> measured(network_.edges.size(), workload_.asks == Asks::Derivatives);
  measured.resize(needed.size(),
                  workload_.asks == Asks::Moments || (workload_.asks == Asks::Derivatives && !may_change));
  if (std::optional<planar::Layout> layout = planar::lay_out(
          network_,
          {free, needed, measured, needs_plane ? planar::Surfaces::Plane : planar::Surfaces::PlaneOrTorus})) {
    const double bytes = planar_bytes(*layout, workload_);
    const double room = memory_for_workspaces(network_, budget_);
    if (bytes > room) {
      // This is also why it is not exact, if tables fail too.
      return phase.reason =
                 fmt::format("the planar engine needs {} for '{}', but the memory budget leaves {}; raise {}",
                             shown_bytes(bytes), network_.name, shown_bytes(room), option("max_memory"));
    }
    phase.planar = std::make_shared<const planar::Layout>(std::move(*layout));
    return "";
  }
  const auto fields = std::count(needed.begin() + std::ssize(network_.edges), needed.end(), true);
  return fmt::format("'{}' is not planar{}{}", network_.name,
                     needs_plane ? ", as a ground state needs" : ", nor a lattice on a torus",
                     fields == 0 ? ""
                                 : fmt::format(", with the bias as one more unit: {} of its units {} a field",
                                               fields, may_change ? "can have" : "have"));
}

bool PlanarOption::offer(Phase& phase) {
  const bool is_first = !std::exchange(has_seen_first_, true);
  if (!is_first && workload_.only_first_phase) return false;
  if (budget_.choice == EngineChoice::Planar) {
    if (!is_first && phase.decimatable()) return false;
    phase.reason = find_layout(phase);
    return true;
  }
  if ((budget_.choice != EngineChoice::Auto && budget_.choice != EngineChoice::Exact) ||
      phase.core.size() < kLeastCore || !find_layout(phase).empty())
    return false;
  // A matching is quicker than even the search for an order.
  if (workload_.asks == Asks::GroundState && !can_count_ground_states(network_)) return true;
  const double cut = longest_cut(*phase.planar);
  // Only tables solve rows with missing cells, so for those they are sought as long as there is any hope.
  if (workload_.missing_outputs) return cut > 2 * kWidestSearched;
  return !yields_to_tables(phase, kForJointState * cut * std::exp2(std::min(cut, 100.0)), 1);
}

double PlanarOption::seconds(const Phase& phase) const {
  return planar_seconds(network_, *phase.planar, workload_);
}

bool PlanarOption::yields_to_tables(const Phase& phase, double row_seconds, double rows) const {
  if (workload_.for_library || row_seconds <= seconds(phase)) return true;
  if (workload_.asks == Asks::Derivatives || row_seconds * rows > kWorthMore) return false;
  return workload_.asks != Asks::GroundState || can_count_ground_states(network_);
}

bool PlanarOption::has_rival_without_zeros(const Phase& phase) const {
  if (!phase.planar) return false;
  const auto links = phase.planar->links.begin();
  return workload_.asks != Asks::Derivatives || std::count(links, links + std::ssize(network_.edges), false) >
                                                    static_cast<std::ptrdiff_t>(workload_.pairs);
}

}  // namespace bmc::plan
