#pragma once

#include <functional>
#include <memory>

#include "base/http_reader.h"

namespace mcpd::http {

struct Request {
  std::string method = "GET";
  std::string target;
  // Host and the body's framing are added.
  Headers headers;
  // Borrowed until `send` returns.
  std::string_view body;
  // In place of `body`: gives the next piece, and an empty one at the end. Sent chunked unless
  // `headers` has a Content-Length.
  std::function<Task<std::string_view>()> body_source;
  // Whether it may be sent again if a kept connection turns out to be dead.
  bool repeatable = false;
};

// No connection could be made, so the peer has seen nothing of the request.
class ConnectError : public Error {
 public:
  using Error::Error;
};

struct Connection;
using IdleConnections = std::vector<std::unique_ptr<Connection>>;

// A response whose body is still to be read. Dropped before the body's end it closes the
// connection, which is how a request is cancelled; after it, the connection is kept for reuse.
class Response {
 public:
  Response(ResponseHead head, std::unique_ptr<Connection> connection,
           std::weak_ptr<IdleConnections> home);
  Response(Response&&) noexcept;
  Response& operator=(Response&&) noexcept;
  ~Response();

  int status() const { return head_.status; }
  const Headers& headers() const { return head_.headers; }
  Reader& body();

 private:
  ResponseHead head_;
  std::unique_ptr<Connection> connection_;
  std::weak_ptr<IdleConnections> home_;
};

// Talks to one origin over kept-alive connections. It follows no redirect, and sets no time limit
// once connected. Failures throw Error.
class Client {
 public:
  explicit Client(Url url);

  const Url& url() const { return url_; }

  // Returns once the response's head has arrived.
  Task<Response> send(Request request);

 private:
  std::unique_ptr<Connection> take_idle();

  Url url_;
  std::shared_ptr<IdleConnections> idle_;
};

}  // namespace mcpd::http
