#include "base/files.h"

#include <cstring>
#include <fstream>
#include <unistd.h>

#include "base/error.h"

namespace mcpd {
namespace {

namespace fs = std::filesystem;

// The content beside `file` under a name of its own, which is removed at the end.
class Draft {
 public:
  Draft(const fs::path& file, std::string_view content) : path_(file.string() + ".XXXXXX") {
    std::error_code error;
    fs::create_directories(file.parent_path(), error);
    const int descriptor = error ? -1 : mkstemp(path_.data());
    if (descriptor < 0) {
      throw Error("cannot write {}: {}", file.string(),
                  error ? error.message() : std::strerror(errno));
    }
    complete_ = std::cmp_equal(write(descriptor, content.data(), content.size()), content.size()) &&
                fsync(descriptor) == 0;
    close(descriptor);
    if (!complete_) errno = ENOSPC;
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() { unlink(path_.c_str()); }

  bool complete() const { return complete_; }
  const char* path() const { return path_.c_str(); }

 private:
  std::string path_;
  bool complete_ = false;
};

}  // namespace

std::string read_file(const fs::path& file, size_t max_bytes) {
  std::error_code error;
  const auto size = fs::file_size(file, error);
  if (error) throw Error("cannot read {}: {}", file.string(), error.message());
  if (size > max_bytes) throw LimitError("{} is larger than {} bytes", file.string(), max_bytes);
  std::string content(size, '\0');
  std::ifstream stream(file, std::ios::binary);
  if (!stream) throw Error("cannot read {}: {}", file.string(), std::strerror(errno));
  if (!stream.read(content.data(), std::ssize(content))) {
    throw Error("cannot read all of {}", file.string());
  }
  return content;
}

void replace_file(const fs::path& file, std::string_view content) {
  const Draft draft(file, content);
  if (!draft.complete() || rename(draft.path(), file.c_str()) != 0) {
    throw Error("cannot write {}: {}", file.string(), std::strerror(errno));
  }
}

bool create_file(const fs::path& file, std::string_view content) {
  const Draft draft(file, content);
  if (draft.complete() && link(draft.path(), file.c_str()) == 0) return true;
  if (errno == EEXIST) return false;
  throw Error("cannot write {}: {}", file.string(), std::strerror(errno));
}

void make_private_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (!error) fs::permissions(folder, fs::perms::owner_all, error);
  if (error) throw Error("cannot make the folder {}: {}", folder.string(), error.message());
}

}  // namespace mcpd
