#pragma once

#include "base/http_message.h"
#include "proxy/loop/request.h"

// What a request's target and headers ask for. Plain code.
namespace mcpd::proxy {

struct Route {
  std::string prefix;  // "/with/a,b" as it was written, or empty
  std::string scope;   // "a,b", decoded
  std::string target;  // the rest as it was written, for Ollama
  std::string path;    // the rest decoded, without its query

  bool is_ours() const { return path == "/mcpd" || path.starts_with("/mcpd/"); }
  bool changes_models() const;
};

Result<Route> parse_route(std::string_view target);

// The prefix's list and each X-MCP-Tools header, joined by ';'.
std::string tool_scope(const Route& route, const http::Headers& headers);
// Whether one of them is "none".
bool wants_no_tools(std::string_view tool_scope);

// Fills in what the headers say of the caller, the key aside.
void describe_caller(loop::Caller& caller, const http::Headers& headers);

// Both leave out the fields that concern only one connection.
// The client's headers as Ollama should get them. With `keys_are_ours`, that is without a key.
http::Headers for_upstream(const http::Headers& headers, bool keys_are_ours);
// Ollama's headers as the client should get them.
http::Headers for_client(const http::Headers& headers, const Route& route);

}  // namespace mcpd::proxy
