#pragma once

#include "base/http_message.h"
#include "base/json.h"

// Modern HTTP requests repeat parts of their body in headers, for gateways to route by.
namespace mcpd::mcp {

// Mcp-Method and Mcp-Name.
void add_routing_headers(http::Headers& headers, JsonView message);

// Mcp-Param-X for each argument whose schema has "x-mcp-header": "X". Fails for a schema that
// breaks the rules of such marks, whatever the arguments; that tool must not be offered.
Result<http::Headers> argument_headers(const json::value& schema, JsonView arguments);

}  // namespace mcpd::mcp
