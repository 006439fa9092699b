#pragma once

#include "base/http_message.h"

namespace mcpd::proxy {

// Frames the response to one request, as bytes appended to `out`.
class Reply {
 public:
  explicit Reply(std::string& out) : out_(&out) {}
  Reply(std::string& out, const http::RequestHead& request);

  // For the head, whatever the response turns out to be.
  http::Headers& headers() { return headers_; }
  // Whether the connection may serve another request. The head tells the client if not.
  void set_reusable(bool reusable) { reusable_ = reusable; }

  // Without a Content-Length in `headers` the body is streamed.
  void begin(int status, const http::Headers& headers);
  void append(std::string_view data);
  void end();
  // All three at once.
  void whole(int status, http::Headers headers, std::string_view body);

  bool begun() const { return framing_ != Framing::undecided; }
  bool ended() const { return ended_; }
  bool reusable() const { return reusable_; }
  // Whether only the closing of the connection marks the end of the body.
  bool ends_by_closing() const { return framing_ == Framing::closing; }

 private:
  enum class Framing { undecided, no_body, length, chunks, closing };

  std::string* out_;
  http::Headers headers_;
  bool to_head_request_ = false;
  bool understands_chunks_ = false;
  bool reusable_ = false;
  Framing framing_ = Framing::undecided;
  bool ended_ = false;
};

}  // namespace mcpd::proxy
