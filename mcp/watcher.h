#pragma once

#include <filesystem>
#include <memory>
#include <set>

#include "base/async.h"

namespace mcpd::mcp {

class Process;

// Ends our servers if we are killed. A small process reads their group ids from a pipe, and the
// system closes that pipe however we die.
class Watcher {
 public:
  // `self` is a program whose `watcher` subcommand calls `run_watcher`. It starts on first use.
  Watcher(Executor executor, std::filesystem::path self);
  ~Watcher();

  void watch(int group);
  void forget(int group);

 private:
  void tell(std::string_view line);

  Executor executor_;
  std::filesystem::path self_;
  std::set<int> groups_;
  std::unique_ptr<Process> process_;
};

// The other end: reads "ID" and "-ID" lines to the end of standard input, then ends those groups
// that were not taken back. Returns the exit code.
int run_watcher();

}  // namespace mcpd::mcp
