// Where to look for the modes of spins. Nothing here depends on their order, or on which state is called on.
#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>

#include "runtime/solve/sample/mean_field.hpp"
#include "runtime/solve/sample/spin_system.hpp"

namespace bmc::gibbs {
namespace {

constexpr std::size_t kEigenvectors = 3;

// Lanczos's recurrence on the couplings, clipped to `limit`. Visits each basis vector with the tridiagonal
// matrix's entries on and below the diagonal.
void lanczos(const SpinSystem& system, float limit, Eigen::VectorXf vector, std::size_t steps,
             const auto& visit) {
  Eigen::VectorXf next = Eigen::VectorXf::Zero(vector.size());
  float below = 0;
  for (std::size_t step = 0; step < steps; ++step) {
    for (std::size_t spin = 0; spin < system.size(); ++spin) {
      float sum = 0;
      for (const SpinSystem::Link& link : system.links_of(spin))
        sum += std::min(std::max(link.pull, -limit), limit) * vector[link.spin];
      next[spin] = (sum / limit) - (below * next[spin]);
    }
    const float before = next.norm();
    const float diagonal = next.dot(vector);
    next -= diagonal * vector;
    below = next.norm();
    visit(vector, diagonal, below);
    if (below <= 1e-4F * before) return;
    next /= below;
    next.swap(vector);
  }
}

// Roughly, which is enough for a start. The recurrence runs twice so that its basis need not be kept.
void add_leading_eigenvectors(const SpinSystem& system, float limit, RandomStream& random,
                              std::vector<Means>& directions) {
  const auto size = static_cast<double>(system.size());
  // A lattice needs about as many steps as it is long.
  const double degree = static_cast<double>(system.links.size()) / size;
  const auto steps = static_cast<std::size_t>(std::min(10 + (6 * std::sqrt(size / degree)), size));
  Eigen::VectorXf first(system.size());
  for (float& entry : first) entry = static_cast<float>(random.uniform() - 0.5);
  first.normalize();
  std::vector<double> diagonal;
  std::vector<double> below;
  lanczos(system, limit, first, std::min<std::size_t>(steps, 300),
          [&](const auto& /*vector*/, float on, float under) {
            diagonal.push_back(on);
            below.push_back(under);
          });
  const auto count = static_cast<Eigen::Index>(diagonal.size());
  Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver;
  solver.computeFromTridiagonal(Eigen::VectorXd::Map(diagonal.data(), count),
                                Eigen::VectorXd::Map(below.data(), count - 1));
  // Rounding makes copies of an eigenvalue that has converged.
  std::vector<Eigen::Index> chosen;
  const Eigen::VectorXd& values = solver.eigenvalues();
  for (Eigen::Index index = count - 1; index >= 0 && chosen.size() < kEigenvectors; --index) {
    if (chosen.empty() || values[chosen.back()] - values[index] > 1e-4 * std::abs(values[count - 1]))
      chosen.push_back(index);
  }
  const std::size_t known = directions.size();
  directions.resize(known + chosen.size(), Means(system.size()));
  Eigen::Index step = 0;
  lanczos(system, limit, first, diagonal.size(),
          [&](const Eigen::VectorXf& vector, float /*on*/, float /*under*/) {
            for (std::size_t index = 0; index < chosen.size(); ++index) {
              Eigen::VectorXf::Map(directions[known + index].data(), vector.size()) +=
                  static_cast<float>(solver.eigenvectors()(step, chosen[index])) * vector;
            }
            ++step;
          });
}

// Entries of a typical size become +-1, and only those near 0 stay undecided.
Means saturated(Means direction) {
  const float typical = Eigen::VectorXf::Map(direction.data(), std::ssize(direction)).cwiseAbs().mean();
  for (float& entry : direction) entry = typical > 0 ? std::clamp(10 * entry / typical, -1.0F, 1.0F) : 0;
  return direction;
}

}  // namespace

std::vector<Means> SpinSystem::global_starts(std::size_t count, RandomStream& random) const {
  std::vector<Means> directions(1);
  for (const double field : fields) directions[0].push_back(static_cast<float>(field / scale));
  std::vector<float> sizes;
  for (const Bond& bond : bonds) sizes.push_back(static_cast<float>(std::abs(4 * bond.weight / scale)));
  std::erase(sizes, 0.0F);
  if (!sizes.empty()) {
    // A few strong bonds can hide the order that many weak ones make, so they are also clipped.
    const float largest = std::ranges::max(sizes);
    const auto median = sizes.begin() + (std::ssize(sizes) / 2);
    std::ranges::nth_element(sizes, median);
    add_leading_eigenvectors(*this, largest, random, directions);
    if (*median < largest / 2) add_leading_eigenvectors(*this, *median, random, directions);
  }
  std::vector<Means> starts;
  for (Means& direction : directions) {
    starts.push_back(saturated(std::move(direction)));
    starts.push_back(mirrored(starts.back()));
  }
  while (starts.size() < count) {
    std::uint64_t bits = 0;
    Means& start = starts.emplace_back(size());
    for (std::size_t spin = 0; spin < start.size(); ++spin, bits >>= 1U) {
      if (spin % 52 == 0) bits = static_cast<std::uint64_t>(random.uniform() * 0x1p52);
      start[spin] = (bits & 1U) != 0 ? 1 : -1;
    }
  }
  return starts;
}

std::vector<bool> SpinSystem::cluster_around(std::size_t seed_spin, RandomStream& random) const {
  // Each member draws in about this many neighbours, favouring its strong bonds.
  const double reach = 2 * std::pow(2.0 + static_cast<double>(links_of(seed_spin).size()), random.uniform());
  const bool squared = random.uniform() < 0.5;
  const auto strength = [&](double pull) { return squared ? pull * pull : std::abs(pull); };
  std::vector<bool> inside(size());
  inside[seed_spin] = true;
  for (std::vector<std::size_t> waiting{seed_spin}; !waiting.empty();) {
    const auto own = links_of(waiting.back());
    waiting.pop_back();
    double total = 0;
    for (const Link& link : own) total += strength(link.pull);
    // Systematic sampling, which needs one random number for all of a member's bonds.
    double position = random.uniform() * total;
    for (const Link& link : own) {
      position += reach * strength(link.pull);
      if (position <= total) continue;
      position = position < 2 * total ? position - total : random.uniform() * total;
      if (!inside[link.spin]) waiting.push_back(link.spin);
      inside[link.spin] = true;
    }
  }
  return inside;
}

}  // namespace bmc::gibbs
