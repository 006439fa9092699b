#include "proxy/http/reply.h"

#include <fmt/chrono.h>

#include "base/http_reader.h"

namespace mcpd::proxy {
namespace {

const std::string& date_field() {
  static std::time_t written = 0;
  static std::string field;
  if (const std::time_t now = std::time(nullptr); std::exchange(written, now) != now) {
    field = fmt::format("Date: {:%a, %d %b %Y %T} GMT\r\n", fmt::gmtime(now));
  }
  return field;
}

}  // namespace

Reply::Reply(std::string& out, const http::RequestHead& request)
    : out_(&out),
      to_head_request_(request.method == "HEAD"),
      understands_chunks_(request.version >= 11) {}

void Reply::begin(int status, const http::Headers& headers) {
  if (to_head_request_ || status == 204 || status == 304) {
    framing_ = Framing::no_body;
  } else if (headers.contains("Content-Length")) {
    framing_ = Framing::length;
  } else {
    framing_ = understands_chunks_ ? Framing::chunks : Framing::closing;
  }
  reusable_ = reusable_ && understands_chunks_;

  fmt::format_to(std::back_inserter(*out_), "HTTP/1.1 {} {}\r\n", status,
                 http::reason_phrase(status));
  if (!headers.contains("Date")) *out_ += date_field();
  if (framing_ == Framing::chunks) *out_ += "Transfer-Encoding: chunked\r\n";
  if (!reusable_) *out_ += "Connection: close\r\n";
  http::append_fields(*out_, headers);
  http::append_fields(*out_, headers_);
  *out_ += "\r\n";
}

void Reply::append(std::string_view data) {
  if (framing_ == Framing::chunks) {
    http::append_chunk(*out_, data);
  } else if (framing_ != Framing::no_body) {
    *out_ += data;
  }
}

void Reply::end() {
  if (framing_ == Framing::chunks) *out_ += http::last_chunk;
  ended_ = true;
}

void Reply::whole(int status, http::Headers headers, std::string_view body) {
  if (status != 204) headers.set("Content-Length", std::to_string(body.size()));
  begin(status, headers);
  append(body);
  end();
}

}  // namespace mcpd::proxy
