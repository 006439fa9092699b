#pragma once

#include <memory>

#include "base/async.h"
#include "config/config.h"
#include "mcp/protocol.h"

namespace mcpd::mcp {

class OutputTail;
class Watcher;

// The server has not acted on the message.
class Unsent : public Error {
 public:
  using Error::Error;
};

// Nothing will change until somebody installs a program or supplies credentials.
class NeedsUser : public Unsent {
 public:
  using Unsent::Unsent;
};

// An HTTP server has forgotten us, and wants a new handshake.
class SessionExpired : public Unsent {
 public:
  using Unsent::Unsent;
};

inline LimitError oversized_answer() {
  return LimitError("its answer was over the limit of {} MiB", max_message_mib);
}

// Takes what a server sends.
class Receiver {
 public:
  virtual void on_message(json::object message) = 0;
  // A message was past `max_message_bytes`, and only its start was kept.
  virtual void on_oversized(std::string_view start) = 0;

 protected:
  ~Receiver() = default;
};

// Carries messages to and from one server. Failures throw Error.
class Transport {
 public:
  virtual ~Transport() = default;

  // Receives until the connection ends, and throws why it did.
  virtual Task<> run() = 0;

  // May return before the answer reaches the Receiver. Returns a refusal that came by another way
  // than a message, such as an HTTP status. Cancelling leaves the connection usable.
  virtual Task<std::optional<Fault>> send(const json::object& message, http::Headers headers) = 0;

  // The revision in use from now on, or "" while none is.
  virtual void speak(std::string_view /*version*/) {}

  // Leaves nothing behind. Must be awaited to its end before destruction.
  virtual Task<> close() = 0;
};

// Starts the server's process.
std::unique_ptr<Transport> open_stdio(const Executor& executor, const config::Launch& launch,
                                      Receiver& receiver, Watcher& watcher, OutputTail& tail);
// Streamable HTTP.
std::unique_ptr<Transport> open_http(const config::Launch& launch, Receiver& receiver);
// The older HTTP+SSE.
std::unique_ptr<Transport> open_sse(const config::Launch& launch, Receiver& receiver);

}  // namespace mcpd::mcp
