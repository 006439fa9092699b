#pragma once

#include <chrono>

namespace mcpd::mcp {

// When to start a server again. It never gives up: the network or the missing program may return.
class RestartPolicy {
 public:
  using Duration = std::chrono::steady_clock::duration;

  struct Verdict {
    Duration delay;
    // It is not expected back soon, so its tools are withdrawn.
    bool failed = false;

    bool operator==(const Verdict&) const = default;
  };

  // `uptime` is how long it had been ready.
  Verdict on_crash(Duration uptime);
  // Trying again is of no use until somebody acts.
  Verdict on_needs_user();
  // The server did useful work, so its next crash is not part of a loop.
  void on_answer() { crashes_ = 0; }

 private:
  int crashes_ = 0;
};

}  // namespace mcpd::mcp
