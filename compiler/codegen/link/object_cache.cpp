#include "compiler/codegen/link/object_cache.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/BLAKE3.h>
#include <llvm/Support/Path.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "runtime/support/files.hpp"

namespace bmc::codegen {
namespace {

namespace fs = std::filesystem;

std::string digest(std::string_view bytes) {
  return llvm::toHex(llvm::BLAKE3::hash(llvm::arrayRefFromStringRef(bytes)), /*LowerCase=*/true);
}

// An entry starts with its own name and the digest of its object, so neither damage nor a renamed file goes
// unseen.
std::string seal(const fs::path& entry, std::string_view object) {
  return entry.stem().string() + digest(object);
}

std::optional<std::string> read_entry(const fs::path& entry) try {
  if (!fs::is_regular_file(entry)) return std::nullopt;
  const std::string bytes = read_file(entry);
  std::string object = bytes.substr(std::min(bytes.size(), seal(entry, "").size()));
  if (!bytes.starts_with(seal(entry, object))) return std::nullopt;
  std::error_code read_only;
  fs::last_write_time(entry, fs::file_time_type::clock::now(), read_only);
  return object;
} catch (const std::runtime_error&) {
  return std::nullopt;
}

// Drops the entries used longest ago. Another process may be doing the same.
void trim(const fs::path& directory, std::size_t most_bytes) {
  std::vector<std::tuple<fs::file_time_type, std::uintmax_t, fs::path>> entries;
  std::error_code gone;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory)) {
    const std::uintmax_t size = entry.file_size(gone);
    if (!gone && (entry.path().extension() == ".kernel" || entry.path().extension() == ".tmp")) {
      entries.emplace_back(entry.last_write_time(gone), size, entry.path());
    }
  }
  std::ranges::sort(entries, std::greater{});
  std::uintmax_t kept = 0;
  for (const auto& [time, size, path] : entries) {
    kept += size;
    if (kept > most_bytes) fs::remove(path, gone);
  }
}

bool write_entry(const fs::path& entry, const std::string& object, std::size_t most_bytes) try {
  fs::create_directories(entry.parent_path());
  write_file(entry, seal(entry, object) + object);
  trim(entry.parent_path(), most_bytes);
  return true;
} catch (const std::runtime_error&) {
  return false;
}

}  // namespace

std::string cached_object(const std::string& recipe, const std::function<std::string()>& make,
                          std::size_t most_bytes) {
  llvm::SmallString<128> home;
  if (std::getenv("BMC_NO_CACHE") != nullptr || recipe.size() > most_bytes / 8 ||
      !llvm::sys::path::cache_directory(home) || !llvm::sys::path::is_absolute(home)) {
    return make();
  }
  const fs::path entry = fs::path(std::string(home)) / "bmc" / (digest(recipe) + ".kernel");
  if (std::optional<std::string> object = read_entry(entry)) return std::move(*object);
  std::string object = make();
  write_entry(entry, object, most_bytes);
  return object;
}

}  // namespace bmc::codegen
