#pragma once

#include <functional>
#include <memory>

#include "proxy/loop/loop.h"

namespace mcpd::proxy {

// The answer to a GET or HEAD under /mcpd/.
struct OwnReply {
  int status = 200;
  http::Headers headers;
  std::string body;
};

// Gets the decoded path, such as "/mcpd/status", once access is granted. Nothing means 404.
// "/mcpd/health", and the page's own files, which hold no data ("/mcpd/" and "/mcpd/assets/..."),
// need no key.
using OwnRoutes = std::function<std::optional<OwnReply>(std::string_view path)>;

// Listens, checks access, and routes each request to the loop, to `own_routes` or to Ollama.
// Each request is judged by the loop's config at that moment.
class Server {
 public:
  // Is listening when it returns. Throws Error, which says what to do.
  Server(const Executor& executor, const config::Listen& listen, loop::Loop& loop,
         OwnRoutes own_routes);
  ~Server();

  // With the real port, if 0 was asked for.
  config::Listen address() const;
  size_t connections() const;

  // Stops accepting, gives requests in flight `grace` to finish, then cancels them. Must be awaited
  // before destruction.
  Task<> stop(Clock::duration grace);

 private:
  class Router;
  std::unique_ptr<Router> router_;
};

}  // namespace mcpd::proxy
