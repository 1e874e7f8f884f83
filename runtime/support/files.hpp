// Reading files, and writing them so that a failure never leaves half of one. Errors are InputErrors.
#pragma once

#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace bmc {

void read_pieces(const std::filesystem::path& path, const std::function<void(std::string_view)>& consume);

// Text in memory, in the pieces that read_pieces would give.
void for_each_piece(std::string_view text, const std::function<void(std::string_view)>& consume);

std::string read_file(const std::filesystem::path& path);

// Writes beside the target and renames over it on commit(). Without a commit, nothing is left behind.
class AtomicFile {
 public:
  explicit AtomicFile(std::filesystem::path target);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::string_view bytes);

  void commit();

 private:
  friend void commit_together(std::initializer_list<AtomicFile*> files);

  void finish();
  [[noreturn]] void fail(int error) const;

  std::filesystem::path name_;  // as the user gave it
  std::filesystem::path target_;
  std::filesystem::path draft_;  // empty if the target is a device or pipe, which is written directly
  std::FILE* file_ = nullptr;
};

// Replaces none of the files until all are on the disk. Null entries are skipped.
void commit_together(std::initializer_list<AtomicFile*> files);

void write_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace bmc
