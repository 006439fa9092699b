#pragma once

#include <memory>
#include <optional>

#include "base/http_message.h"

namespace mcpd::http {

inline constexpr size_t max_head_bytes = 64 * 1024;

// "Not Found" for 404.
std::string_view reason_phrase(int status);

// Reads the HTTP/1 messages of one connection, one after another, in bounded memory.
// Bad or cut-off input throws Error, and input past a limit LimitError.
class Reader {
 public:
  explicit Reader(Stream& stream);
  ~Reader();

  // Each returns nothing if the peer closed before the first byte.
  Task<std::optional<RequestHead>> read_request();
  // Skips 1xx responses. The response to a HEAD request has no body.
  Task<std::optional<ResponseHead>> read_response(bool to_head_request);

  // All of the body that has arrived, valid until the next read; empty at its end.
  Task<std::string_view> read_some();
  Task<std::string> read_all(size_t max_bytes);

  // Waits for more bytes and keeps them for a later read. Returns false if the peer has closed.
  // Lets a server notice a hang-up while it answers. Throws LimitError once a head's worth waits.
  Task<bool> read_ahead();

  // About the current message:
  bool done() const;
  bool keep_alive() const;
  std::optional<uint64_t> content_length() const;
  // A request's target, if it got that far, even if the rest of its head was refused.
  std::string_view target() const;

  // Whether bytes beyond what was parsed have arrived.
  bool has_unread() const { return begin_ < end_; }

 private:
  class Parser;
  template <bool is_request>
  class BeastParser;

  Task<bool> read_head();

  Stream& stream_;
  std::unique_ptr<Parser> parser_;
  std::string input_;
  size_t begin_ = 0;
  size_t end_ = 0;
  std::string body_;
};

}  // namespace mcpd::http
