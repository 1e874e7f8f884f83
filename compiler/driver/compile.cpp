#include <fmt/format.h>

#include <algorithm>

#include "compiler/codegen/abi/header.hpp"
#include "compiler/codegen/link/library.hpp"
#include "compiler/driver/commands.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"

namespace bmc::driver {
namespace {

std::vector<codegen::Variant> variants_for(const std::string& cpu) {
  if (cpu == "native") return {codegen::host_variants().back()};
  std::vector<codegen::Variant> variants = codegen::all_variants();
  if (cpu != "any")
    std::erase_if(variants, [&](const codegen::Variant& variant) { return variant.name != cpu; });
  return variants;
}

}  // namespace

void compile(const Options& options, const Console& console) {
  if (options.directory == kStandardStream)
    throw UsageError("-o names a directory; --emit prints the code to standard output");
  Network network = load_model(options).network;
  if (!options.name.empty()) network.name = options.name;
  EngineOptions engine = options.engine;
  engine.on_estimate = nullptr;  // nothing is run
  plan::Workload workload = plan::kAnyCall;
  workload.for_library = true;
  const plan::Strategy strategy = admit(network, workload, engine);
  codegen::Kernel kernel = make_kernel(network, strategy, engine, {.variants = variants_for(options.cpu)});
  if (!strategy.exact()) kernel.options.sampling = engine.method();
  const std::vector<std::string> link_flags =
      codegen::needs_runtime(kernel) ? codegen::gibbs_link_flags() : std::vector<std::string>{};
  if (!options.emit.empty()) {
    console.out << codegen::compile(
        kernel, options.emit == "llvm" ? codegen::Output::Llvm : codegen::Output::Assembly);
    return;
  }

  const std::filesystem::path directory = options.directory;
  if (std::error_code error;
      !directory.empty() && (std::filesystem::create_directories(directory, error), error)) {
    throw InputError(fmt::format("cannot create the directory '{}': {}", options.directory, error.message()));
  }
  // Opened before the slow part, and committed together, so a header never meets another network's library.
  const std::string& name = network.name;
  std::vector<std::filesystem::path> taken{options.network};
  const auto claim = [&](const std::string& file) {
    for (const std::filesystem::path& other : taken) {
      if (same_file(directory / file, other))
        throw UsageError(fmt::format("'{}' cannot be written, since it is also '{}'", file, other.string()));
    }
    return taken.emplace_back(directory / file);
  };
  AtomicFile header(claim(name + ".h"));
  AtomicFile archive(claim("lib" + name + ".a"));
  std::optional<AtomicFile> shared;
  if (options.shared) shared.emplace(claim("lib" + name + ".so"));

  const std::string object = codegen::compile(kernel, codegen::Output::Object);
  header.write(codegen::header_text(kernel));
  archive.write(codegen::static_library(object, name));
  if (shared) shared->write(codegen::shared_library(object, name, link_flags));
  commit_together({&header, &archive, shared ? &*shared : nullptr});
  console.err << fmt::format("wrote {0}.h{1} lib{0}.a{2}{3}\n", name, shared ? "," : " and",
                             shared ? " and lib" + name + ".so" : "",
                             directory.empty() ? "" : " in " + options.directory);
  if (link_flags.empty()) return;
  std::string use = "samples";
  if (std::ranges::count(kernel.planar, true) > 0)
    use = strategy.exact() ? "uses the planar engine"
                           : "uses the planar engine, and samples what that cannot solve";
  console.note(fmt::format("this kernel {}, so link it with: {}", use, fmt::join(link_flags, " ")));
}

}  // namespace bmc::driver
