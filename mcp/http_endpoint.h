#pragma once

#include "base/event_splitter.h"
#include "base/http_client.h"
#include "mcp/transport.h"

namespace mcpd::mcp {

// What the two HTTP transports share. Every request to a server passes through `send`, so that is
// where OAuth would add its token and answer a challenge.
class HttpEndpoint {
 public:
  explicit HttpEndpoint(const config::Launch& launch);

  const Url& url() const { return client_.url(); }

  // The path and query that `reference` names. Throws Unsent if it names another origin, which
  // must not get the configured headers.
  std::string target_of(std::string_view reference) const;

  // Adds the configured headers, and follows a redirect that keeps the method and the origin.
  // Throws Unsent if there is no connection, and NeedsUser for want of authorisation.
  Task<http::Response> send(http::Request request);

 private:
  http::Client client_;
  http::Headers headers_;
};

bool succeeded(const http::Response& response);
bool is_event_stream(const http::Response& response);

// What a response that did not succeed says.
Task<Fault> read_refusal(http::Response& response);

// Returns nothing at the end of the body.
Task<std::optional<EventSplitter::Event>> next_event(http::Response& response,
                                                     EventSplitter& events);

// Reads a body that should be over, so that its connection can be used again.
Task<> finish(http::Response& response);

}  // namespace mcpd::mcp
