#pragma once

#include "proxy/http/connection.h"
#include "proxy/http/route.h"
#include "proxy/ollama/upstream.h"

namespace mcpd::proxy {

// Passes the client's request to Ollama with `headers`, and the response back, each piece as it
// arrives. `body` is the request's, if it has been read already. Throws Rejection.
Task<> relay(Connection& client, ollama::Upstream& upstream, const Route& route,
             http::Headers headers, std::optional<std::string> body);

}  // namespace mcpd::proxy
