#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace mcpd {

// Cuts a byte stream into lines, holding at most `max_line` bytes.
class LineSplitter {
 public:
  struct Line {
    // Without its LF or CRLF. Valid until the splitter or the fed bytes are next used.
    std::string_view text;
    // The line passed the limit: `text` is its start, and the rest is skipped.
    bool too_long = false;
  };

  explicit LineSplitter(size_t max_line) : max_line_(max_line) {}

  // Borrows `bytes` until `next` returns nothing.
  void feed(std::string_view bytes) { unread_ = bytes; }
  std::optional<Line> next();

  // What follows the last newline, for the end of the stream.
  std::string_view rest() const { return handed_out_ ? std::string_view() : partial_; }

 private:
  size_t max_line_;
  std::string_view unread_;
  std::string partial_;
  bool handed_out_ = false;
  bool skipping_ = false;
};

}  // namespace mcpd
