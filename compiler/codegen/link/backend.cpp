#include "compiler/codegen/link/backend.hpp"

#include <fmt/core.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Pass.h>
#include <llvm/PassInfo.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>

#include "compiler/codegen/ir/llvm_error.hpp"
#include "compiler/codegen/link/object_cache.hpp"

namespace bmc::codegen {
namespace {

// The vectors are explicit already. Vectorisers and unrollers would add compile time and nothing else.
constexpr const char* kPasses =
    "function(sroa,instsimplify,simplifycfg,early-cse<memssa>,dse,adce),globaldce";

// Copying more bytes of tables into an object takes no longer than hashing them for the cache.
constexpr std::size_t kMostCachedData = 1U << 24U;

constexpr llvm::CodeGenOptLevel kOptimisation = llvm::CodeGenOptLevel::Less;

// The code generator orders instructions so that chains overlap within the registers, and keeps its own
// cursors. These passes would undo the one, and take much time for the other.
constexpr const char* kSkippedMachinePasses = " machine-scheduler loop-reduce canon-freeze ";

class MachinePasses final : public llvm::legacy::PassManager {
 public:
  void add(llvm::Pass* pass) override {
    std::unique_ptr<llvm::Pass> owned(pass);
    const llvm::PassInfo* info = llvm::Pass::lookupPassInfo(pass->getPassID());
    if (info == nullptr ||
        !llvm::StringRef(kSkippedMachinePasses).contains(' ' + info->getPassArgument().str() + ' '))
      PassManager::add(owned.release());
  }
};

std::unique_ptr<llvm::TargetMachine> make_machine() {
  initialise_llvm();
  llvm::orc::JITTargetMachineBuilder builder{llvm::Triple(llvm::sys::getProcessTriple())};
  builder.setRelocationModel(llvm::Reloc::PIC_).setCodeModel(llvm::CodeModel::Small);
  builder.setCodeGenOptLevel(kOptimisation);
  return unwrap(builder.createTargetMachine());
}

void optimise(llvm::Module& module, llvm::TargetMachine& machine) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager call_graph;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(&machine);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(call_graph);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, call_graph, modules);
  llvm::ModulePassManager passes;
  unwrap(builder.parsePassPipeline(passes, kPasses));
  passes.run(module, modules);
}

std::size_t data_bytes(const llvm::Module& module) {
  std::size_t bytes = 0;
  for (const llvm::GlobalVariable& global : module.globals())
    bytes += module.getDataLayout().getTypeStoreSize(global.getValueType());
  return bytes;
}

std::string translate_afresh(llvm::Module& module, Output output) {
  const std::unique_ptr<llvm::TargetMachine> machine = make_machine();
#if LLVM_VERSION_MAJOR >= 21
  module.setTargetTriple(machine->getTargetTriple());
#else
  module.setTargetTriple(machine->getTargetTriple().str());
#endif
  module.setDataLayout(machine->createDataLayout());
  module.setPICLevel(llvm::PICLevel::BigPIC);

  llvm::SmallString<0> text;
  text.reserve(data_bytes(module) + (1U << 20U));
  llvm::raw_svector_ostream stream(text);
  if (llvm::verifyModule(module, &stream)) throw std::logic_error("invalid LLVM IR: " + std::string(text));
  optimise(module, *machine);
  if (output == Output::Llvm) {
    module.print(stream, nullptr);
  } else {
    MachinePasses passes;
    const auto type =
        output == Output::Object ? llvm::CodeGenFileType::ObjectFile : llvm::CodeGenFileType::AssemblyFile;
    if (machine->addPassesToEmitFile(passes, stream, nullptr, type))
      throw std::logic_error("LLVM cannot emit this file type");
    passes.run(module);
  }
  return std::string(text);
}

}  // namespace

void initialise_llvm() {
  static const bool failed = llvm::InitializeNativeTarget() || llvm::InitializeNativeTargetAsmPrinter() ||
                             llvm::InitializeNativeTargetAsmParser();
  if (failed) throw std::logic_error("LLVM cannot generate code for this machine");
}

std::string translate(ir::Builder& builder, Output output) {
  llvm::Module& module = builder.module();
  if (output != Output::Object || data_bytes(module) > kMostCachedData)
    return translate_afresh(module, output);
  // The module itself is the key, so no change to a network, an option or the code generator can be missed.
  std::string recipe =
      fmt::format("{} {} {} {} {} {}\n", BMC_VERSION, LLVM_VERSION_STRING, llvm::sys::getProcessTriple(),
                  kPasses, kSkippedMachinePasses, static_cast<int>(kOptimisation));
  llvm::raw_string_ostream stream(recipe);
  llvm::WriteBitcodeToFile(module, stream);
  return cached_object(recipe, [&] { return translate_afresh(module, output); });
}

}  // namespace bmc::codegen
