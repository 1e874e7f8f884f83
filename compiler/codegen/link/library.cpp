#include "compiler/codegen/link/library.hpp"

#include <llvm/Object/ArchiveWriter.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FileUtilities.h>
#include <llvm/Support/Program.h>
#include <wordexp.h>

#include "compiler/codegen/ir/llvm_error.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"
#include "runtime/support/option_names.hpp"

namespace bmc::codegen {
namespace {

class TemporaryFile {
 public:
  explicit TemporaryFile(const char* extension) {
    if (const std::error_code error = llvm::sys::fs::createTemporaryFile("bmc", extension, path_)) {
      throw InputError("cannot create a temporary file: " + error.message());
    }
    remover_.setFile(path_);
  }

  [[nodiscard]] std::string path() const { return std::string(path_); }

 private:
  llvm::SmallString<128> path_;
  llvm::FileRemover remover_;
};

// The words of $CC. It may also be the bare path of a program, even one with spaces in it.
std::vector<std::string> compiler_command() {
  const char* chosen = std::getenv("CC");
  if (chosen == nullptr) return {"cc"};
  if (llvm::sys::fs::can_execute(chosen)) return {chosen};
  wordexp_t split{};
  if (wordexp(chosen, &split, WRDE_NOCMD) != 0) {
    throw InputError(fmt::format(
        "CC must be a program and its arguments, with every quote closed, but it is '{}'", chosen));
  }
  std::vector<std::string> words(split.we_wordv, split.we_wordv + split.we_wordc);
  wordfree(&split);
  if (words.empty() || words.front().empty()) return {"cc"};
  return words;
}

}  // namespace

std::string static_library(const std::string& object, const std::string& name) {
  const std::string member_name = name + ".o";
  const llvm::NewArchiveMember member(llvm::MemoryBufferRef(object, member_name));
  return unwrap(llvm::writeArchiveToBuffer(member, llvm::SymtabWritingMode::NormalSymtab,
                                           llvm::object::Archive::K_GNU,
                                           /*Deterministic=*/true, /*Thin=*/false))
      ->getBuffer()
      .str();
}

std::optional<std::filesystem::path> find_own_library(const std::string& name) {
  const std::filesystem::path program = llvm::sys::fs::getMainExecutable(nullptr, nullptr);
  for (const char* relative : {".", "..", BMC_LIBRARIES_FROM_PROGRAMS}) {
    if (const auto path = program.parent_path() / relative / name; exists(path))
      return weakly_canonical(path.parent_path()) / name;
  }
  return std::nullopt;
}

std::vector<std::string> gibbs_link_flags() {
  const std::optional<std::filesystem::path> library = find_own_library("libbmc_gibbs.so");
  if (!library) return {"-lbmc_gibbs"};
  const std::string directory = library->parent_path();
  return {"-L" + directory, "-lbmc_gibbs", "-Wl,-rpath," + directory};
}

std::string shared_library(const std::string& object, const std::string& name,
                           const std::vector<std::string>& link_flags) {
  std::vector<std::string> words = compiler_command();
  const std::string compiler = words.front();
  const llvm::ErrorOr<std::string> program = llvm::sys::findProgramByName(compiler);
  if (!program || !llvm::sys::fs::can_execute(*program))
    throw InputError(
        fmt::format("{} links with the C compiler '{}', which was not found; install gcc or set CC",
                    option("shared"), compiler));

  const TemporaryFile input("o");
  const TemporaryFile output("so");
  write_file(input.path(), object);
  words.insert(words.end(), {"-shared", "-o", output.path(), input.path(), "-Wl,-soname,lib" + name + ".so"});
  words.insert(words.end(), link_flags.begin(), link_flags.end());
  if (llvm::sys::ExecuteAndWait(*program, std::vector<llvm::StringRef>(words.begin(), words.end())) != 0) {
    throw InputError(fmt::format("'{}' could not link the shared library", compiler));
  }
  return read_file(output.path());
}

}  // namespace bmc::codegen
