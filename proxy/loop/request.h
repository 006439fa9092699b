#pragma once

#include <string>

#include "base/http_message.h"
#include "base/json.h"

namespace mcpd::loop {

struct ToolChoice {
  enum class Kind { automatic, none, required };

  Kind kind = Kind::automatic;
  std::string name;  // with `required`: the one function, if the client named it
};

// A request of any API, in the shape of Ollama's /api/chat. The keys that Ollama knows are in
// lower case, as are roles.
struct ChatRequest {
  std::string model;  // empty if the request names none
  // Objects. `content` is a string, and a call's `arguments` an object.
  json::array messages;
  json::array tools;  // the client's own
  // Every other field but `stream`, known to us or not: options, format, think, keep_alive...
  json::object fields;
  ToolChoice tool_choice;
  bool stream = true;
  // False if the client would be surprised by thinking that the model did not produce.
  bool accepts_thinking = true;
  // True if `think` is to be left out, rather than refused, for a model that cannot think.
  bool thinking_is_optional = false;
  // True if the client ends after this reply, and so could not answer a question.
  bool one_shot = false;

  bool has_format() const {
    const JsonView format = JsonView(fields)["format"];
    return format && format.value() != "";
  }
};

// Who asks, from the HTTP request.
struct Caller {
  std::string address;
  // For logs: "key 2" for our second key. Empty without one.
  std::string key_name;
  // The key that was presented, ours or not. It keeps memories apart and is only stored hashed.
  std::string credential;
  std::string user;         // from a user header
  std::string tool_scope;   // from X-MCP-Tools or /with/, in the form that tools::Scope parses
  bool can_answer = true;   // false with X-MCP-Ask: never
  bool background = false;  // a header says that this is a title request or the like
  std::string api;          // the route, for logs
  http::Headers upstream_headers;  // those of the client's that Ollama should get
};

}  // namespace mcpd::loop
