#include "runtime/support/files.hpp"

#include <unistd.h>

#include <cerrno>
#include <random>
#include <utility>
#include <vector>

#include "runtime/support/error.hpp"

namespace bmc {

namespace fs = std::filesystem;

constexpr std::size_t kPieceBytes = std::size_t{1} << 18U;

void read_pieces(const fs::path& path, const std::function<void(std::string_view)>& consume) {
  const auto fail = [&] {
    throw InputError(
        fmt::format("cannot read '{}': {}", path.string(), std::generic_category().message(errno)));
  };
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  if (!file) fail();
  std::vector<char> piece(kPieceBytes);
  while (std::feof(file.get()) == 0) {
    const std::size_t size = std::fread(piece.data(), 1, piece.size(), file.get());
    if (std::ferror(file.get()) != 0) fail();
    consume({piece.data(), size});
  }
}

void for_each_piece(std::string_view text, const std::function<void(std::string_view)>& consume) {
  for (std::size_t at = 0; at < text.size(); at += kPieceBytes) consume(text.substr(at, kPieceBytes));
}

std::string read_file(const fs::path& path) {
  std::string bytes;
  read_pieces(path, [&](std::string_view piece) { bytes += piece; });
  return bytes;
}

AtomicFile::AtomicFile(fs::path target) : name_(std::move(target)) {
  std::error_code ignored;  // opening the file reports any trouble with the path
  const fs::file_status existing = fs::status(name_, ignored);
  if (fs::exists(existing) && !fs::is_regular_file(existing)) {
    file_ = std::fopen(name_.c_str(), "wb");
  } else {
    if (fs::exists(existing) && access(name_.c_str(), W_OK) != 0) fail(errno);
    target_ = fs::exists(existing) ? fs::canonical(name_) : name_;  // writes through a link
    draft_ = target_.parent_path() / fmt::format(".bmc-{:08x}.tmp", std::random_device{}());
    file_ = std::fopen(draft_.c_str(), "wbx");
  }
  if (file_ == nullptr) fail(errno);
  if (fs::is_regular_file(existing)) fs::permissions(draft_, existing.permissions(), ignored);
}

AtomicFile::~AtomicFile() {
  if (file_ != nullptr) std::fclose(file_);
  std::error_code ignored;
  if (!draft_.empty()) fs::remove(draft_, ignored);
}

void AtomicFile::write(std::string_view bytes) {
  if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size()) fail(errno);
}

void AtomicFile::finish() {
  if (file_ == nullptr) return;
  if (std::fflush(file_) != 0 || (!draft_.empty() && fsync(fileno(file_)) != 0)) fail(errno);
  if (std::fclose(std::exchange(file_, nullptr)) != 0) fail(errno);
}

void AtomicFile::commit() {
  finish();
  if (!draft_.empty() && std::rename(draft_.c_str(), target_.c_str()) != 0) fail(errno);
  draft_.clear();
}

void AtomicFile::fail(int error) const {
  throw InputError(
      fmt::format("cannot write '{}': {}", name_.string(), std::generic_category().message(error)));
}

void commit_together(std::initializer_list<AtomicFile*> files) {
  for (const auto stage : {&AtomicFile::finish, &AtomicFile::commit}) {
    for (AtomicFile* file : files) {
      if (file != nullptr) (file->*stage)();
    }
  }
}

void write_file(const fs::path& path, std::string_view bytes) {
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace bmc
