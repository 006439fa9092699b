#pragma once

#include <array>
#include <expected>
#include <string>
#include <vector>

#include "base/json.h"

// JSON-RPC as MCP uses it. "Modern" revisions are stateless; "legacy" ones open with `initialize`.
namespace mcpd::mcp {

inline constexpr std::string_view modern_version = "2026-07-28";
// Newest first.
inline constexpr std::array<std::string_view, 4> legacy_versions = {"2025-11-25", "2025-06-18",
                                                                    "2025-03-26", "2024-11-05"};

// For one message, and for all the pages of one list. A 4K screenshot takes about a third of it.
inline constexpr size_t max_message_mib = 32;
inline constexpr size_t max_message_bytes = max_message_mib << 20U;

// A server's refusal of one request.
struct Fault {
  static constexpr int64_t unknown_method = -32601;
  static constexpr int64_t header_mismatch = -32020;
  static constexpr int64_t missing_capability = -32021;
  static constexpr int64_t unsupported_version = -32022;

  int64_t code = 0;
  std::string message;  // short, and without secrets
  json::value data;
  int http_status = 0;
};

using Answer = std::expected<json::object, Fault>;

Fault read_fault(JsonView error);

// The message in `text`, or those of a batch, as valid UTF-8. Anything else gives none.
std::vector<json::object> parse_messages(std::string_view text);

json::object make_notification(std::string_view method, json::object params = {});
json::object make_request(int64_t id, std::string_view method, json::object params);

// The id of the request that `message` answers, or 0. Ours start at 1.
int64_t answered_id(JsonView message);

json::object initialize_params();
// What every modern request says in place of a handshake.
json::object modern_meta();

// A server's own words, fit for a status or an error.
std::string excerpt(std::string_view text);

}  // namespace mcpd::mcp
