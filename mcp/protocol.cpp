#include "mcp/protocol.h"

#include "base/secrets.h"
#include "base/text.h"

namespace mcpd::mcp {
namespace {

json::object client_info() { return {{"name", "ollama-mcpd"}, {"version", MCPD_VERSION}}; }

// Forms are declared so that a server says what it wants to know, which the model is then told.
json::object client_capabilities() { return {{"elicitation", json::object()}}; }

}  // namespace

Fault read_fault(JsonView error) {
  const std::string_view message = error["message"] ? error["message"].text() : error.text();
  return {.code = error["code"].integer(),
          .message = message.empty() ? "no reason given" : excerpt(message),
          .data = error["data"].value()};
}

std::vector<json::object> parse_messages(std::string_view text) {
  std::vector<json::object> messages;
  const auto take = [&](json::value& value) {
    if (JsonView(value)["id"] || JsonView(value)["method"]) {
      messages.push_back(std::move(value.get_object()));
    }
  };
  auto parsed = parse_json(valid_utf8(text));
  if (parsed && parsed->is_array()) {
    std::ranges::for_each(parsed->get_array(), take);
  } else if (parsed) {
    take(*parsed);
  }
  return messages;
}

json::object make_notification(std::string_view method, json::object params) {
  json::object message{{"jsonrpc", "2.0"}, {"method", method}};
  if (!params.empty()) message["params"] = std::move(params);
  return message;
}

json::object make_request(int64_t id, std::string_view method, json::object params) {
  return {{"jsonrpc", "2.0"}, {"id", id}, {"method", method}, {"params", std::move(params)}};
}

int64_t answered_id(JsonView message) {
  const bool is_answer = message["error"] || message.object().contains("result");
  return is_answer ? message["id"].integer() : 0;
}

json::object initialize_params() {
  return {{"protocolVersion", legacy_versions.front()},
          {"capabilities", client_capabilities()},
          {"clientInfo", client_info()}};
}

json::object modern_meta() {
  return {{"io.modelcontextprotocol/protocolVersion", modern_version},
          {"io.modelcontextprotocol/clientCapabilities", client_capabilities()},
          {"io.modelcontextprotocol/clientInfo", client_info()}};
}

std::string excerpt(std::string_view text) {
  // Redacted before it is cut, or half a secret could remain.
  return valid_utf8(abbreviate(trim(redact(text)), 1000));
}

}  // namespace mcpd::mcp
