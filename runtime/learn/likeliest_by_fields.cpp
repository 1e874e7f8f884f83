// The log probability of outputs y is E(y) + F(u), where E has the terms among outputs, u is the fields that
// y puts on the hidden units, and F is the log of the sum over those. F is convex, so over a box of fields it
// lies below a plane through its values at the corners. With that plane for F, the best y is a ground state,
// which bounds every y whose fields are in the box. This is Falk and Soland's method.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "runtime/learn/likeliest.hpp"
#include "runtime/solve/reference/states.hpp"
#include "runtime/support/random.hpp"

namespace bmc::learn {
namespace {

double log_add(double a, double b) {
  return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}

std::vector<Part> hidden_clusters(const Network& network, const Adjacency& adjacency, const Part& part) {
  std::vector<bool> members(network.unit_count());
  for (const UnitId unit : part.hidden) members[unit] = true;
  return connected_parts(network, adjacency, std::move(members));
}

bool joins_outputs(const Plan& among_outputs) {
  return among_outputs.width() > 0;
}

struct Range {
  double low = 0;
  double high = 0;

  [[nodiscard]] double width() const { return high - low; }
};

// Hidden units that edges join. F is a sum of one term for each such cluster.
class Cluster {
 public:
  // `exponents` has, for each state of the units, the terms of -H/T among them.
  Cluster(std::size_t first_axis, std::vector<double> exponents, double off)
      : first(first_axis),
        end(first + std::countr_zero(exponents.size())),
        exponents_(std::move(exponents)),
        off_(off) {}

  double value(std::span<const double> fields) {
    table_ = exponents_;
    for (std::size_t axis = end, half = table_.size() / 2; axis-- > first; half /= 2) {
      for (std::size_t at = 0; at < half; ++at)
        table_[at] = sum_out(table_[at], table_[at + half], fields[axis]);
    }
    return table_[0];
  }

  // Finds a plane that lies above the cluster's term throughout a box. Returns its height at fields of 0.
  double fit_plane(std::span<const Range> box, std::span<double> slopes) {
    fill_corners(box);
    std::ranges::fill(slopes.subspan(first, end - first), 0);
    const auto sides = static_cast<double>(table_.size()) / 2;
    for_sides([&](std::size_t axis, double low, double high) {
      if (box[axis].width() > 0)
        slopes[axis] += std::clamp((high - low) / box[axis].width(), off_, 1.0) / sides;
    });
    for_sides([&](std::size_t axis, double& low, double& high) {
      low -= slopes[axis] * box[axis].low;
      high -= slopes[axis] * box[axis].high;
    });
    return std::ranges::max(table_);
  }

  // The axis along which the term is least like a plane. Cutting merely the widest would multiply the boxes
  // along saturated units.
  std::size_t most_bent_axis(std::span<const Range> box, std::span<const double> slopes) {
    std::vector<double> bends(end);
    fill_corners(box);
    for_sides([&](std::size_t axis, double low, double high) {
      bends[axis] = std::max(bends[axis], std::abs(high - low - (slopes[axis] * box[axis].width())));
    });
    std::vector<double> centre(end);
    for (std::size_t axis = first; axis < end; ++axis)
      centre[axis] = std::midpoint(box[axis].low, box[axis].high);
    const double at_centre = value(centre);
    for (std::size_t axis = first; axis < end; ++axis) {
      for (const double side : {box[axis].low, box[axis].high}) {
        const double middle = std::exchange(centre[axis], side);
        bends[axis] += value(centre) - at_centre;
        centre[axis] = middle;
      }
    }
    return std::max_element(bends.begin() + static_cast<std::ptrdiff_t>(first), bends.end()) - bends.begin();
  }

  // The field at which a lone unit's term has this slope, and so lies furthest below such a plane.
  [[nodiscard]] double field_at(double slope) const {
    return std::log((slope - off_) / (1 - slope)) / (1 - off_);
  }

  std::size_t first;
  std::size_t end;

 private:
  [[nodiscard]] double sum_out(double when_off, double when_on, double field) const {
    return log_add(when_off + (off_ * field), when_on + field);
  }

  // Leaves in the table the term's value at each corner.
  void fill_corners(std::span<const Range> box) {
    table_ = exponents_;
    for_sides([&](std::size_t axis, double& low, double& high) {
      std::tie(low, high) = std::pair(sum_out(low, high, box[axis].low), sum_out(low, high, box[axis].high));
    });
  }

  // Visits, axis by axis, each two entries of the table that differ in that axis alone.
  void for_sides(const auto& visit) {
    for (std::size_t axis = first, bit = 1; axis < end; ++axis, bit *= 2) {
      for (std::size_t at = 0; at < table_.size(); ++at) {
        if ((at & bit) == 0) visit(axis, table_[at], table_[at | bit]);
      }
    }
  }

  std::vector<double> exponents_;
  double off_;
  std::vector<double> table_;
};

class FieldSearch {
 public:
  FieldSearch(const Network& network, const Adjacency& adjacency, const Plan& among_outputs, const Part& part,
              std::span<const double> given)
      : network_(network),
        adjacency_(adjacency),
        plan_(among_outputs),
        outputs_(part.outputs),
        coupled_(joins_outputs(plan_)),
        state_(given.begin(), given.end()) {
    // With every free unit at 0, field_on() gives what does not depend on any.
    for (double& value : state_) value = std::isnan(value) ? 0 : value;
    for (const Part& cluster : hidden_clusters(network, adjacency, part)) add_cluster(cluster.hidden);
    for (const UnitId unit : hidden_) own_fields_.push_back(field_on(unit));
    for (const UnitId unit : outputs_) output_fields_.push_back(field_on(unit));
    weights_.resize(outputs_.size() * hidden_.size());
    for (std::size_t output = 0; output < outputs_.size(); ++output) {
      for (std::size_t axis = 0; axis < hidden_.size(); ++axis)
        weights_of(output)[axis] = weight(outputs_[output], hidden_[axis]);
      for (const Adjacency::Link& link : adjacency[outputs_[output]]) {
        if (link.unit < outputs_[output] && plan_.step_of[link.unit] != kNone)
          output_edges_.push_back(network.edges[link.edge]);
      }
    }
    slopes_.resize(hidden_.size());
    gaps_.resize(clusters_.size());
  }

  bool run(const Effort& effort, double most_steps) {
    std::vector<std::vector<Range>> boxes{whole_range()};
    climb(effort.seed);
    for (std::size_t step = 0; !boxes.empty(); ++step) {
      if (static_cast<double>(step) >= most_steps) return false;
      effort.job.throw_if_cancelled();
      std::vector<Range> box = std::move(boxes.back());
      boxes.pop_back();
      if (bound(box) <= log_best_ + slack()) continue;
      const auto [axis, cut] = choose_cut(box);
      if (cut <= box[axis].low || cut >= box[axis].high) continue;  // the box is as small as rounding allows
      std::vector<Range> upper = box;
      upper[axis].low = box[axis].high = cut;
      if (fields_[axis] > cut) std::swap(box, upper);
      boxes.push_back(std::move(upper));
      boxes.push_back(std::move(box));
    }
    return true;
  }

  [[nodiscard]] const std::vector<double>& best() const { return best_; }

 private:
  [[nodiscard]] double scaled(const Weight& term) const {
    return term.value(network_.values.data()) / network_.temperature;
  }

  [[nodiscard]] double weight(UnitId a, UnitId b) const {
    const auto links = adjacency_[a];
    const auto found = std::ranges::lower_bound(links, b, {}, &Adjacency::Link::unit);
    return found != links.end() && found->unit == b ? scaled(network_.edges[found->edge].weight) : 0;
  }

  [[nodiscard]] double field_on(UnitId unit) const {
    double field = scaled(network_.biases[unit]);
    for (const Adjacency::Link& link : adjacency_[unit])
      field += scaled(network_.edges[link.edge].weight) * state_[link.unit];
    return field;
  }

  std::span<double> weights_of(std::size_t output) {
    return std::span(weights_).subspan(output * hidden_.size(), hidden_.size());
  }

  [[nodiscard]] double slack() const { return kTie + (1e-14 * size_); }

  void add_cluster(const std::vector<UnitId>& units) {
    std::vector<double> exponents(std::size_t{1} << units.size());
    const auto value = [&](std::size_t state, std::size_t bit) {
      return (state >> bit & 1U) != 0 ? 1 : network_.off_value();
    };
    for (std::size_t a = 0; a < units.size(); ++a) {
      for (std::size_t b = 0; b < a; ++b) {
        const double between = weight(units[a], units[b]);
        for (std::size_t state = 0; state < exponents.size(); ++state)
          exponents[state] += between * value(state, a) * value(state, b);
      }
    }
    clusters_.emplace_back(hidden_.size(), std::move(exponents), network_.off_value());
    hidden_.insert(hidden_.end(), units.begin(), units.end());
  }

  std::vector<Range> whole_range() {
    std::vector<Range> box;
    for (std::size_t axis = 0; axis < hidden_.size(); ++axis) {
      Range& range = box.emplace_back(Range{own_fields_[axis], own_fields_[axis]});
      for (std::size_t output = 0; output < outputs_.size(); ++output) {
        const double on = weights_of(output)[axis];
        range.low += std::min(on, on * network_.off_value());
        range.high += std::max(on, on * network_.off_value());
      }
      size_ += std::max(-range.low, range.high);
    }
    return box;
  }

  // Sets the outputs to their best values beside hidden units that are held at the slopes.
  void respond() {
    if (coupled_) {
      for (std::size_t axis = 0; axis < hidden_.size(); ++axis) state_[hidden_[axis]] = slopes_[axis];
      for (const UnitId unit : outputs_) state_[unit] = NAN;
      state_ = ground_state({}, {network_, adjacency_, plan_, state_, network_.values.data(), 1});
      return;
    }
    for (std::size_t output = 0; output < outputs_.size(); ++output) {
      const double field = std::inner_product(slopes_.begin(), slopes_.end(), weights_of(output).begin(),
                                              output_fields_[output]);
      state_[outputs_[output]] = field > 0 ? 1 : network_.off_value();
    }
  }

  // Finds the fields of the present outputs, and returns E.
  double measure() {
    fields_ = own_fields_;
    double exponent = 0;
    for (std::size_t output = 0; output < outputs_.size(); ++output) {
      const double value = state_[outputs_[output]];
      exponent += output_fields_[output] * value;
      const std::span weights = weights_of(output);
      for (std::size_t axis = 0; axis < hidden_.size(); ++axis) fields_[axis] += weights[axis] * value;
    }
    for (const Edge& edge : output_edges_) exponent += scaled(edge.weight) * state_[edge.a] * state_[edge.b];
    return exponent;
  }

  // The outputs that reach the bound are also a candidate.
  double bound(std::span<const Range> box) {
    for (std::size_t index = 0; index < clusters_.size(); ++index)
      gaps_[index] = clusters_[index].fit_plane(box, slopes_);
    respond();
    log_mass_ = measure();
    for (std::size_t index = 0; index < clusters_.size(); ++index) {
      Cluster& cluster = clusters_[index];
      const double value = cluster.value(fields_);
      log_mass_ += value;
      gaps_[index] -= value;
      for (std::size_t axis = cluster.first; axis < cluster.end; ++axis)
        gaps_[index] += slopes_[axis] * fields_[axis];
    }
    if (log_mass_ > log_best_) {
      log_best_ = log_mass_;
      best_.clear();
      for (const UnitId unit : outputs_) best_.push_back(state_[unit]);
    }
    return std::accumulate(gaps_.begin(), gaps_.end(), log_mass_);
  }

  // A good first candidate cuts off most boxes. The plane over a tiny box is the tangent, and responding to
  // the tangent at a state's own fields never lowers its probability.
  void climb(std::uint64_t seed) {
    RandomStream random(seed);
    std::vector<Range> box(hidden_.size());
    for (std::size_t start = 0; start <= 4 * hidden_.size(); ++start) {
      for (const UnitId unit : outputs_) state_[unit] = random.uniform() < 0.5 ? 1 : network_.off_value();
      measure();
      for (double before = -HUGE_VAL;; before = log_mass_) {
        std::ranges::transform(fields_, box.begin(), [](double field) {
          return Range{field, field + (1e-6 * (1 + std::abs(field)))};
        });
        bound(box);
        if (!(log_mass_ > before)) break;
      }
    }
  }

  // Cuts where the plane is furthest above F at the last candidate.
  std::pair<std::size_t, double> choose_cut(std::span<const Range> box) {
    Cluster& cluster = clusters_[std::ranges::max_element(gaps_) - gaps_.begin()];
    const bool is_lone = cluster.end == cluster.first + 1;
    const std::size_t axis = is_lone ? cluster.first : cluster.most_bent_axis(box, slopes_);
    const auto [low, high] = box[axis];
    // The bound can come down to the best state only once its fields are at a corner.
    const double cut = log_mass_ >= log_best_ - slack() ? fields_[axis] : cluster.field_at(slopes_[axis]);
    return {axis, is_lone && cut > low && cut < high ? cut : std::midpoint(low, high)};
  }

  const Network& network_;
  const Adjacency& adjacency_;
  const Plan& plan_;
  const std::vector<UnitId>& outputs_;
  bool coupled_;
  std::vector<UnitId> hidden_;  // one for each axis, cluster by cluster
  std::vector<Cluster> clusters_;
  std::vector<double> own_fields_;     // by axis, from biases and clamped units
  std::vector<double> output_fields_;  // likewise, by output
  std::vector<double> weights_;        // [output][axis]
  std::vector<Edge> output_edges_;
  double size_ = 0;  // of the fields, for judging rounding

  // Of the last bound.
  std::vector<double> state_;
  std::vector<double> slopes_;
  std::vector<double> fields_;
  std::vector<double> gaps_;  // by cluster, from F up to the plane
  double log_mass_ = 0;

  std::vector<double> best_;  // by output
  double log_best_ = -HUGE_VAL;
};

double step_cost(const Network& network, const Adjacency& adjacency, const Plan& among_outputs,
                 const Part& part) {
  auto cost = static_cast<double>(2 * part.outputs.size() * (1 + part.hidden.size()));
  for (const Part& cluster : hidden_clusters(network, adjacency, part))
    cost +=
        std::ldexp(80 * static_cast<double>(cluster.hidden.size()), static_cast<int>(cluster.hidden.size()));
  if (joins_outputs(among_outputs))
    cost += (20 * among_outputs.work()) +
            static_cast<double>((500 * part.outputs.size()) + (20 * network.edges.size()));
  return cost;
}

}  // namespace

bool search_fields(const Network& network, const Adjacency& adjacency, const Plan& among_outputs,
                   const Part& part, std::span<double> state, const Effort& effort, double most_work) {
  const double most_steps = most_work / step_cost(network, adjacency, among_outputs, part);
  if (most_steps < 20 * static_cast<double>(part.hidden.size()))
    return false;  // about what the first climb takes
  FieldSearch search(network, adjacency, among_outputs, part, state);
  if (!search.run(effort, most_steps)) return false;
  for (std::size_t output = 0; output < part.outputs.size(); ++output)
    state[part.outputs[output]] = search.best().at(output);
  return true;
}

}  // namespace bmc::learn
