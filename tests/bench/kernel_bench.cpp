// log Z and its gradient on one core: compiled libraries beside the scalar peer, after checking that they
// agree. An argument picks the cases whose title contains it.
#include <dlfcn.h>
#include <fmt/core.h>

#include <chrono>
#include <cmath>
#include <functional>
#include <random>

#include "compiler/codegen/ir/variant.hpp"
#include "compiler/front/sema/elaborate.hpp"
#include "compiler/plan/phases.hpp"
#include "runtime/support/files.hpp"
#include "scalar_peer.hpp"

namespace bmc::bench {
namespace {

struct Size {
  std::size_t units;
  std::size_t rows;
};

struct Case {
  std::string title;
  std::string cpu = "any";
  double deviation = 0.5;
  bool per_row = false;
  std::vector<Size> sizes{{32, 16384}, {256, 2048}, {4096, 256}};
};

// The best of rounds that alternate, so that both meet the same noise.
std::array<double, 2> best_seconds(const std::array<std::function<void()>, 2>& jobs) {
  std::array<double, 2> best{INFINITY, INFINITY};
  for (int round = 0; round < 12; ++round) {
    for (const std::size_t job : {0, 1, 1, 1}) {
      const auto start = std::chrono::steady_clock::now();
      jobs.at(job)();
      best.at(job) = std::min(
          best.at(job), std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
  }
  return best;
}

void require_agreement(const std::vector<double>& ours, const std::vector<double>& theirs) {
  for (std::size_t index = 0; index < ours.size(); ++index) {
    if (std::abs(ours[index] - theirs[index]) <= 1e-8 * (1 + std::abs(theirs[index]))) continue;
    throw std::runtime_error(fmt::format("the answers differ: {} and {}", ours[index], theirs[index]));
  }
}

template <typename Signature>
Signature* load_function(const std::string& library, const std::string& name) {
  void* handle = dlopen(library.c_str(), RTLD_NOW);
  if (handle == nullptr) throw std::runtime_error(dlerror());
  return reinterpret_cast<Signature*>(dlsym(handle, name.c_str()));
}

double measure(const Case& test, Size size) {
  const std::string name = fmt::format("sp{}", size.units);
  const Network network =
      sema::elaborate({name, read_file(fmt::format(BMC_BENCH_DIR "/{}.bm", name))}).network;
  ScalarPeer peer(network, plan::plan_phases(network)[0].plan.value());
  const std::string library = fmt::format(BMC_BENCH_DIR "/{}/lib{}.so", test.cpu, name);
  auto* log_z = load_function<int(const bmc_call*)>(library, name + "_log_z");
  std::vector<char> workspace(load_function<std::size_t()>(library, name + "_workspace_size")());

  std::mt19937_64 random(1);
  const auto normals = [&](std::size_t count, double deviation) {
    std::vector<double> numbers(count);
    for (double& number : numbers) number = std::normal_distribution(0.0, deviation)(random);
    return numbers;
  };
  const std::vector<double> params =
      normals(network.values.size() * (test.per_row ? size.rows : 1), test.deviation);
  const std::vector<double> inputs = normals(size.rows * kInputs, 1);
  std::array values{std::vector<double>(size.rows), std::vector<double>(size.rows)};
  std::array gradients{params, params};
  const auto call = [&](std::size_t job) {
    return bmc_call{.size = sizeof(bmc_call),
                    .params = params.data(),
                    .param_stride = test.per_row ? network.values.size() : 0,
                    .temperature = 1,
                    .rows = size.rows,
                    .inputs = inputs.data(),
                    .workspace = workspace.data(),
                    .values = values.at(job).data(),
                    .gradient = gradients.at(job).data()};
  };
  const bmc_call ours = call(1);
  const auto [scalar, compiled] = best_seconds({[&] { peer.log_z(call(0)); }, [&] { log_z(&ours); }});
  require_agreement(values[1], values[0]);
  require_agreement(gradients[1], gradients[0]);

  const double to_nanoseconds = 1e9 / static_cast<double>(size.units * size.rows);
  fmt::print("  {:>7} {:>6} {:>9.1f} {:>7.2f} {:>6.1f}\n", size.units, size.rows, scalar * to_nanoseconds,
             compiled * to_nanoseconds, scalar / compiled);
  return scalar / compiled;
}

void run(std::string_view filter) {
  std::vector<Case> cases{{.title = "shared parameters"},
                          {.title = "weights 100 times larger", .deviation = 50},
                          {.title = "each row's own parameters", .per_row = true},
                          {.title = "one row", .sizes = {{100000, 1}}}};
  if (codegen::host_variants().size() > 2)
    cases.insert(cases.begin() + 1, {.title = "AVX2 only", .cpu = "avx2"});
  fmt::print("Nanoseconds for each unit and row; this CPU's widest variant is {}.\n",
             codegen::host_variants().back().name);
  for (const Case& test : cases) {
    if (test.title.find(filter) == std::string::npos) continue;
    fmt::print("\n{}\n    units   rows    scalar     bmc  ratio\n", test.title);
    double log_sum = 0;
    for (const Size size : test.sizes) log_sum += std::log(measure(test, size));
    fmt::print("  geometric mean: {:.1f}\n", std::exp(log_sum / static_cast<double>(test.sizes.size())));
  }
}

}  // namespace
}  // namespace bmc::bench

int main(int argc, char** argv) {
  try {
    bmc::bench::run(argc > 1 ? argv[1] : "");
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return 1;
  }
  return 0;
}
