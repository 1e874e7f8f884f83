#include <algorithm>
#include <cmath>
#include <map>

#include "compiler/codegen/contract/module.hpp"
#include "compiler/plan/phases.hpp"
#include "support/catch.hpp"
#include "support/networks.hpp"

namespace bmc::test {
namespace {

// Each factor's entries, as they are stored.
using Factors = std::map<std::uint32_t, std::vector<double>>;

double sum_by_enumeration(const plan::Fusion& fusion, const Factors& factors) {
  const std::vector<std::uint32_t>& sizes = fusion.tree.sizes;
  double sum = 0;
  for (std::vector<std::uint32_t> state(sizes.size()); state.back() < sizes.back();) {
    double product = 1;
    for (const auto& [tensor, entries] : factors) {
      std::size_t offset = 0;
      for (const plan::Index index : fusion.tree.tensors[tensor].indices)
        offset = (offset * sizes[index]) + state[index];
      product *= entries[offset];
    }
    sum += product;
    for (std::size_t index = 0; ++state[index] == sizes[index] && index + 1 < sizes.size(); ++index)
      state[index] = 0;
  }
  return sum;
}

double sum_by_contractions(const plan::WideTables& tables, const Factors& factors) {
  const auto program = lower::lower_contractions(tables);
  const codegen::ContractionModule module(*codegen::sum_product(false));
  std::vector<double> arena(tables.plane_bytes() / sizeof(double));
  std::array<codegen::TaskReport, plan::kMostTasks> reports;
  codegen::ContractionJob job{
      .words = program.words.data(), .arena = arena.data(), .reports = reports.data()};
  double sum = 0;
  for (const plan::PassAction& action : tables.schedule.total) {
    job.action = &program.words[program.total[action.pass]];
    for (std::size_t input = 0; input < action.inputs.size(); ++input) {
      const auto factor = factors.find(tables.fusion.passes[action.pass].inputs[input]);
      if (factor == factors.end()) continue;
      double* place = &arena[std::size_t{action.inputs[input].values} * plan::kLineLanes];
      *place = 1;
      std::ranges::copy(factor->second, place + plan::kLineLanes);
    }
    for (std::size_t task = 0; task < tables.schedule.tasks[action.pass].count; ++task)
      module.task(&job, task);
    sum = arena[(action.result + 1UL) * plan::kLineLanes] * std::exp2(job.scale_exponent);
    REQUIRE(module.finish(&job) == 0);
  }
  return sum;
}

}  // namespace

TEST_CASE("contractions take indices of any size") {
  const Network network = parse("output s[9]; for i in 4..9 { s[i] -- s[i - 4..i] }");
  const Plan plan = plan::plan_phases(network, {.tables_only = true})[0].plan.value();
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    plan::ContractionTree tree = plan::contraction_tree(Adjacency(network), plan);
    for (std::uint32_t& size : tree.sizes) size = 2 + random.below(4);
    Factors factors;
    for (std::uint32_t tensor = 0; tensor < tree.tensors.size(); ++tensor) {
      if (!tree.tensors[tensor].is_factor()) continue;
      factors[tensor].resize(static_cast<std::size_t>(tree.entries(tree.tensors[tensor].indices)));
      for (double& entry : factors[tensor]) entry = random.uniform(0.1, 2);
    }
    const plan::Fusion fusion(tree, seed % 2 == 0 ? 5 : 1024);
    const plan::WideTables tables{
        {{}, plan}, fusion, schedule_passes(fusion, {.way_back = plan::WayBack::None}).value()};
    CHECK_THAT(sum_by_contractions(tables, factors) / sum_by_enumeration(fusion, factors),
               WithinAbs(1, 1e-11));
  }
}

}  // namespace bmc::test
