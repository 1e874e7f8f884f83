#include "compiler/codegen/contract/module.hpp"

#include "compiler/codegen/contract/passes.hpp"
#include "compiler/codegen/ir/variant.hpp"
#include "compiler/codegen/link/backend.hpp"

namespace bmc::codegen {
namespace {

std::string compile_passes(const Semiring& semiring) {
  ir::Builder builder;
  const Variant variant = host_variants().back();
  builder.set_features(std::string(variant.features));
  const PassFunctions passes = define_passes(builder, semiring, variant.lanes, false);
  builder.define({"tile", ir::kVoid, {ir::kPointer, ir::kInt, ir::kInt}, true},
                 [&](const auto& arguments) { builder.call(passes.tile, arguments); });
  builder.define({"task", ir::kVoid, {ir::kPointer, ir::kInt}, true},
                 [&](const auto& arguments) { builder.call(passes.task, arguments); });
  builder.define({"finish", ir::kInt32, {ir::kPointer}, true},
                 [&](const auto& arguments) { builder.leave(builder.call(passes.finish, arguments)); });
  return translate(builder, Output::Object);
}

}  // namespace

ContractionModule::ContractionModule(const Semiring& semiring)
    : object_(compile_passes(semiring)),
      tile(object_.function<std::remove_pointer_t<decltype(tile)>>("tile")),
      task(object_.function<std::remove_pointer_t<decltype(task)>>("task")),
      finish(object_.function<std::remove_pointer_t<decltype(finish)>>("finish")),
      parts(semiring.parts) {}

}  // namespace bmc::codegen
