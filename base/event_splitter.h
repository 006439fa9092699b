#pragma once

#include <chrono>

#include "base/line_splitter.h"

namespace mcpd {

// Cuts a text/event-stream into events, holding about `max_data` bytes at most. Lines end in LF or
// CRLF. An event that the stream's end cuts short is never returned.
class EventSplitter {
 public:
  struct Event {
    std::string type = "message";
    std::string data;
    // The event passed the limit: `data` is its start.
    bool too_long = false;
  };

  explicit EventSplitter(size_t max_data);

  // Borrows `bytes` until `next` returns nothing.
  void feed(std::string_view bytes) { lines_.feed(bytes); }
  // Skips events without data.
  std::optional<Event> next();

  // For going on with a new connection: forgets an unfinished event, and keeps the two below.
  void restart();
  const std::string& last_id() const { return last_id_; }
  std::optional<std::chrono::milliseconds> retry() const { return retry_; }

 private:
  void take_field(std::string_view line);

  size_t max_data_;
  LineSplitter lines_;
  Event event_;
  std::string id_;
  std::string last_id_;
  std::optional<std::chrono::milliseconds> retry_;
  bool at_start_ = true;
};

}  // namespace mcpd
