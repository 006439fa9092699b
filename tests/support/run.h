#pragma once

#include <filesystem>

#include "base/async.h"

namespace mcpd::testing {

// Runs `task` on a fresh I/O context until nothing is left to do, and rethrows what it threw.
void run(Task<> task);

// An empty folder that is removed with the object.
class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace mcpd::testing
