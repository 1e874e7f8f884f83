#include "runtime/support/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <optional>
#include <utility>
#include <vector>

#include "runtime/support/draft.hpp"
#include "runtime/support/error.hpp"

namespace bmc {

namespace fs = std::filesystem;

namespace {

constexpr std::size_t kPieceBytes = std::size_t{1} << 18U;
constexpr int kMostLinks = 40;  // as in the kernel

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

class WriteError : public InputError {
 public:
  explicit WriteError(const fs::path& name, int error = errno)
      : WriteError(
            fmt::format("cannot write '{}': {}", name.string(), std::generic_category().message(error)), "") {
  }
  WriteError(const std::string& why, const fs::path& copy)
      : InputError(why + note_of(copy)), cause(why + note_of(copy)) {}

  std::string cause;

 private:
  static std::string note_of(const fs::path& copy) {
    return copy.empty() ? "" : fmt::format("; the result is kept in '{}'", copy.string());
  }
};

// Where a name leads, once all links are followed, also those to files that are yet to be made.
struct Destination {
  explicit Destination(const fs::path& name) : path(name == kStandardStream ? "/dev/fd/1" : name) {
    std::error_code error;  // opening the file reports any trouble with the path
    const fs::path descriptors = fs::weakly_canonical("/dev/fd", error);
    for (int links = 0;; ++links) {
      const fs::path directory = fs::weakly_canonical(fs::absolute(path, error).parent_path(), error);
      if (!error) path = directory / path.filename();
      if (!error && directory == descriptors) {
        const std::string number = path.filename();
        std::from_chars(number.data(), number.data() + number.size(), descriptor.emplace(-1));
        break;
      }
      const fs::path linked = fs::read_symlink(path, error);
      if (error || links == kMostLinks) break;
      path = directory / linked;
    }
    status = fs::status(name == kStandardStream ? path : name, error);
    if (status.type() == fs::file_type::none) trouble = error.value();
  }

  [[nodiscard]] bool is_stream() const { return descriptor || fs::is_other(status); }

  fs::path path;
  std::optional<int> descriptor;  // of this process
  fs::file_status status;
  int trouble = 0;
};

// Sharing the descriptor keeps its place and its append mode, which opening its name again would lose.
File share(int descriptor, const char* mode) {
  const int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
  File file(copy < 0 ? nullptr : fdopen(copy, mode), std::fclose);
  if (!file && copy >= 0) close(copy);
  return file;
}

fs::path temporary_directory() {
  std::error_code error;
  const fs::path directory = fs::temp_directory_path(error);
  return error ? "/tmp" : directory;
}

// For a target that no rename can replace: a mount point, or one in a directory that is not ours. Room is
// claimed first, so that a full disk leaves the old bytes.
bool overwrite(const fs::path& target, const fs::path& draft) {
  const int descriptor = open(target.c_str(), O_WRONLY | O_CLOEXEC);
  const File file(descriptor < 0 ? nullptr : fdopen(descriptor, "wb"), std::fclose);
  if (!file) return false;
  const auto size = static_cast<off_t>(fs::file_size(draft));
  if (fallocate(fileno(file.get()), FALLOC_FL_KEEP_SIZE, 0, size) != 0 &&
      (errno == ENOSPC || errno == EDQUOT))
    return false;
  read_pieces(draft, [&](std::string_view piece) { std::fwrite(piece.data(), 1, piece.size(), file.get()); });
  return std::fflush(file.get()) == 0 && std::ferror(file.get()) == 0 &&
         ftruncate(fileno(file.get()), size) == 0 && fsync(fileno(file.get())) == 0;
}

// Empty if that fails too.
fs::path rescue(const FileContents& result) try {
  const fs::path unique = Draft(temporary_directory()).path();
  const fs::path copy =
      unique.parent_path() / (unique.stem().string().substr(1) + '-' + result.path.filename().string());
  write_file(copy, result.bytes);
  return copy;
} catch (const WriteError&) {
  return {};
}

}  // namespace

void read_pieces(const fs::path& path, const std::function<void(std::string_view)>& consume) {
  const auto fail = [&] {
    throw InputError(
        fmt::format("cannot read '{}': {}", path.string(), std::generic_category().message(errno)));
  };
  const File file = path == kStandardStream ? share(STDIN_FILENO, "rb")
                                            : File(std::fopen(path.c_str(), "rbe"), std::fclose);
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

bool same_file(const fs::path& a, const fs::path& b) {
  const Destination first(a);
  const Destination second(b);
  std::error_code absent;
  if (!fs::exists(first.status)) return first.path == second.path;
  return fs::is_regular_file(first.status) && fs::equivalent(first.path, second.path, absent);
}

bool is_stream(const fs::path& path) {
  return Destination(path).is_stream();
}

void require_writable(const fs::path& path) {
  if (const Destination destination(path); destination.descriptor || !fs::is_fifo(destination.status)) {
    const AtomicFile trial(path);
  } else if (access(path.c_str(), W_OK) != 0) {
    throw WriteError(path);
  }
}

AtomicFile::AtomicFile(fs::path name) : name_(std::move(name)) {
  const Destination destination(name_);
  const bool replaces = fs::is_regular_file(destination.status);
  target_ = destination.path;
  if (destination.descriptor) {
    file_ = share(*destination.descriptor, "wb");
  } else if (destination.trouble != 0) {
    throw WriteError(name_, destination.trouble);
  } else if (fs::exists(destination.status) && !replaces) {
    file_.reset(std::fopen(name_.c_str(), "wbe"));
  } else if (!replaces || access(target_.c_str(), W_OK) == 0) {
    const auto start_draft = [&](const fs::path& directory) {
      draft_ = std::make_unique<Draft>(directory);
      file_.reset(std::fopen(draft_->path().c_str(), "wbxe"));
    };
    start_draft(target_.parent_path());
    if (!file_ && replaces) start_draft(temporary_directory());
  }
  if (!file_) throw WriteError(name_);
  if (struct stat old{}; draft_ && replaces && stat(target_.c_str(), &old) == 0) {
    // Only the superuser can hand on the owner, and some file systems have no modes.
    std::ignore = fchown(fileno(file_.get()), geteuid() == 0 ? old.st_uid : geteuid(), old.st_gid);
    fchmod(fileno(file_.get()), old.st_mode);
  }
}

AtomicFile::~AtomicFile() = default;

void AtomicFile::write(std::string_view bytes) {
  if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size())
    throw WriteError(name_);
}

void AtomicFile::finish() {
  if (!file_) return;
  if (std::fflush(file_.get()) != 0 || (draft_ && fsync(fileno(file_.get())) != 0)) throw WriteError(name_);
  if (std::fclose(file_.release()) != 0) throw WriteError(name_);
}

void AtomicFile::commit() {
  finish();
  const std::unique_ptr<Draft> draft = std::move(draft_);
  if (!draft) return;
  const Uninterrupted uninterrupted;
  if (std::rename(draft->path().c_str(), target_.c_str()) == 0 || overwrite(target_, draft->path())) return;
  const std::string cause = WriteError(name_).cause;
  std::error_code gone;
  draft->keep();
  throw WriteError(cause, fs::exists(draft->path(), gone) ? draft->path() : "");
}

void commit_together(std::initializer_list<AtomicFile*> files) {
  const auto for_each = [&](void (AtomicFile::*stage)()) {
    for (AtomicFile* file : files) {
      if (file != nullptr) (file->*stage)();
    }
  };
  for_each(&AtomicFile::finish);
  const Uninterrupted uninterrupted;
  for_each(&AtomicFile::commit);
}

void write_file(const fs::path& path, std::string_view bytes) {
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
}

void save_results(std::span<const FileContents> results) {
  std::string causes;
  for (const FileContents& result : results) {
    bool is_on_disk = false;
    try {
      AtomicFile file(result.path);
      file.write(result.bytes);
      file.finish();
      is_on_disk = true;
      file.commit();
    } catch (const WriteError& error) {
      causes +=
          (causes.empty() ? "" : "\n") + WriteError(error.cause, is_on_disk ? "" : rescue(result)).cause;
    }
  }
  if (!causes.empty()) throw InputError(causes);
}

}  // namespace bmc
