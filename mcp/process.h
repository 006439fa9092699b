#pragma once

#include <memory>
#include <span>

#include "base/async.h"
#include "config/config.h"

namespace mcpd::mcp {

// A child that leads a process group of its own, with pipes for its standard streams. It gets a
// minimal environment plus the launch's, and no shell. Destruction kills a child that still runs.
class Process {
 public:
  enum class Output { standard, error };

  // Throws NeedsUser if the command or its folder is not there, and otherwise Error.
  Process(const Executor& executor, const config::Launch& launch);
  ~Process();

  // Also the id of its group.
  int id() const;

  // Returns 0 at the end.
  Task<size_t> read_some(Output output, std::span<char> buffer);
  // Returns false if the child no longer reads.
  Task<bool> write(std::string_view bytes);
  // Like `write`, for a few bytes, but fails where that would wait.
  bool write_now(std::string_view bytes);
  void close_input();

  // Says how it ended, as in "exited with status 1". For one waiter at a time.
  Task<std::string> wait();
  // Gives up on a child that cannot be killed, for which destruction would wait.
  void abandon();

 private:
  struct Handles;
  std::unique_ptr<Handles> handles_;
};

}  // namespace mcpd::mcp
