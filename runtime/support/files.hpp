// Reading files, and writing them so that a failure never leaves half of one. Errors are InputErrors.
#pragma once

#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace bmc {

// In place of a file's name: standard input or standard output.
inline constexpr std::string_view kStandardStream = "-";

void read_pieces(const std::filesystem::path& path, const std::function<void(std::string_view)>& consume);

// Text in memory, in the pieces that read_pieces would give.
void for_each_piece(std::string_view text, const std::function<void(std::string_view)>& consume);

std::string read_file(const std::filesystem::path& path);

// Whether two names lead to one file that keeps its bytes, or will once it is made.
bool same_file(const std::filesystem::path& a, const std::filesystem::path& b);

// Whether the name leads to an open descriptor, a pipe or a device, which take bytes as they come.
bool is_stream(const std::filesystem::path& path);

// Throws what writing would. It changes nothing, and the reader of a pipe does not notice.
void require_writable(const std::filesystem::path& path);

class Draft;

// Writes a draft that replaces the target on commit(); without a commit, nothing is left behind. A link
// is followed, and a stream is written through.
class AtomicFile {
 public:
  explicit AtomicFile(std::filesystem::path name);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::string_view bytes);

  // Puts all bytes on the disk, but leaves the target as it was.
  void finish();

  // If a finished draft cannot take the target's place it is kept, and the error says where.
  void commit();

 private:
  std::filesystem::path name_;  // as the user gave it
  std::filesystem::path target_;
  std::unique_ptr<Draft> draft_;  // none for a stream
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
};

// Replaces none of the files until all are on the disk. Null entries are skipped.
void commit_together(std::initializer_list<AtomicFile*> files);

void write_file(const std::filesystem::path& path, std::string_view bytes);

struct FileContents {
  std::filesystem::path path;
  std::string bytes;
};

// For results that were costly to get. Each is tried, whatever becomes of the others. One that cannot be
// written goes to the temporary directory, and the error says where.
void save_results(std::span<const FileContents> results);

}  // namespace bmc
