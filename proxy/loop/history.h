#pragma once

#include <chrono>
#include <deque>
#include <map>
#include <string>
#include <vector>

namespace mcpd::loop {

// Where the time of one turn went. It holds no message text and no arguments.
struct TurnReport {
  struct Span {
    std::string server;  // empty for the model's time
    std::string tool;
    std::string outcome;  // of a call: done, error, timeout, lost, unavailable or cancelled
    std::chrono::microseconds start{};  // since the turn began
    std::chrono::microseconds duration{};
  };

  std::chrono::system_clock::time_point time;
  std::chrono::microseconds duration{};
  std::string api;
  std::string model;
  std::string outcome;         // "answered", "client_calls", "asked", "failed" or "cancelled"
  int64_t context_tokens = 0;  // 0 if unknown
  int64_t prompt_tokens = 0;   // of the last round
  int64_t tools_offered = 0;
  std::vector<Span> spans;
};

// What the loop has done since the daemon started.
struct History {
  struct Total {
    int64_t count = 0;
    std::chrono::microseconds duration{};
  };

  std::deque<TurnReport> recent;  // the last 50, newest first
  int64_t active_turns = 0;
  std::map<std::string, Total> turns_by_outcome;
  std::map<std::pair<std::string, std::string>, Total> calls_by_server_and_outcome;
  Total rounds;

  void add(TurnReport report);
};

}  // namespace mcpd::loop
