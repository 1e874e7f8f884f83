#include "compiler/codegen/ir/math.hpp"

#include <cmath>

#include "compiler/codegen/ir/variant.hpp"
#include "compiler/codegen/link/backend.hpp"
#include "compiler/codegen/link/jit.hpp"
#include "support/catch.hpp"
#include "support/networks.hpp"
#include "support/variants.hpp"

namespace bmc::test {
namespace {

// In units of the last place, over the arguments that `draw` gives.
double worst_error(const codegen::Variant& variant, ir::Value (*emit)(ir::Value),
                   long double (*exact)(long double), const std::function<double()>& draw) {
  ir::Builder builder;
  builder.set_features(std::string(variant.features));
  builder.define({"apply", ir::kVoid, {ir::kPointer}, true}, [&](const auto& arguments) {
    store(arguments[0], emit(load(ir::reals(variant.lanes), arguments[0])));
  });
  const codegen::LoadedObject object(codegen::translate(builder, codegen::Output::Object));
  auto* apply = object.function<void(double*)>("apply");
  double worst = 0;
  for (int round = 0; round < 20000; ++round) {
    std::vector<double> arguments(variant.lanes);
    std::ranges::generate(arguments, draw);
    std::vector<double> results = arguments;
    apply(results.data());
    for (unsigned lane = 0; lane < variant.lanes; ++lane) {
      const long double wanted = exact(arguments[lane]);
      const auto error =
          static_cast<double>(std::abs(results[lane] - wanted) / std::ldexp(1.0L, std::ilogb(wanted) - 52));
      if (std::isnan(error) || error > worst) worst = error;
    }
  }
  return worst;
}

}  // namespace

TEST_CASE("the inline exp and log are within 2 ULP") {
  Random random(1);
  for (const codegen::Variant& variant : variants_to_test()) {
    CAPTURE(variant.name);
    CHECK(worst_error(variant, codegen::exp, expl, [&] { return random.uniform(-700, 700); }) < 2);
    CHECK(worst_error(variant, codegen::exp, expl, [&] { return random.uniform(-1, 1); }) < 2);
    CHECK(worst_error(
              variant, codegen::exp_of_minus, [](long double x) { return expl(-x); },
              [&] { return random.uniform(0, 699); }) < 2);
    CHECK(worst_error(variant, codegen::log1p, log1pl, [&] { return random.uniform(); }) < 2);
    CHECK(worst_error(variant, codegen::log1p, log1pl, [&] { return std::exp(random.uniform(-700, 0)); }) <
          2);
  }
}

TEST_CASE("generated code finds the same CPU level as the compiler's own runtime") {
  ir::Builder builder;
  builder.define({"level", ir::kInt32, {}, true},
                 [&](const auto& /*arguments*/) { builder.leave(codegen::emit_cpu_level(builder)); });
  const codegen::LoadedObject object(codegen::translate(builder, codegen::Output::Object));
  for (int call = 0; call < 2; ++call)
    CHECK(object.function<int()>("level")() == codegen::host_variants().back().level);
}

}  // namespace bmc::test
