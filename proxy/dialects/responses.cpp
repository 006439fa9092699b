// Requests to OpenAI's /v1/responses.

#include "base/text.h"
#include "proxy/dialects/codecs.h"
#include "proxy/dialects/conversation.h"
#include "proxy/dialects/openai.h"

namespace mcpd::dialects {
namespace {

void read_part(Members part, Message& message) {
  const json::string type = part.text("type");
  if (type == "input_text" || type == "output_text") {
    append(message.content, part.text("text"));
  } else if (type == "input_image") {
    message.images.push_back(read_image_url(part.text("image_url")));
  } else {
    throw Untranslated();
  }
}

Message read_content(std::string role, json::value content) {
  Message message{.role = std::move(role)};
  for (json::value& part : as_parts(std::move(content), "input_text")) {
    read_part(Members(std::move(part)), message);
  }
  return message;
}

json::string read_reasoning(Members& item) {
  json::string thinking = item.text("encrypted_content");
  if (!thinking.empty()) return thinking;
  for (const JsonView part : item.array("summary")) thinking += part["text"].text();
  return thinking;
}

// One reply comes back as any number of reasoning, message and function_call items.
void read_item(Members item, Conversation& conversation) {
  const json::string type = item.text("type");
  const std::string role = to_lower(item.text("role"));
  if (type == "message" || (type.empty() && !role.empty())) {
    Message message = read_content(role, item.any("content"));
    if (role == "assistant") return conversation.add_to_reply(std::move(message));
    conversation.add(std::move(message));
  } else if (type == "reasoning") {
    Message piece{.thinking = read_reasoning(item)};
    if (!piece.empty()) conversation.add_to_reply(std::move(piece));
  } else if (type == "function_call") {
    conversation.add_to_reply({.tool_calls = {tool_call(item.text("call_id"), item.text("name"),
                                                        read_arguments(item.text("arguments")))}});
  } else if (type == "function_call_output") {
    Message result = read_content("tool", item.any("output"));
    result.tool_call_id = item.text("call_id");
    conversation.add(std::move(result));
  } else {
    throw Untranslated();
  }
}

json::array read_input(Members& body, json::object& echo) {
  Conversation conversation;
  Message system{.role = "system", .content = body.text("instructions")};
  echo["instructions"] = nullptr;
  set_if_any(echo, "instructions", system.content);
  if (!system.empty()) conversation.add(std::move(system));
  json::value input = body.any("input");
  if (input.is_array()) {
    for (json::value& item : input.get_array()) read_item(Members(std::move(item)), conversation);
  } else if (Message question = read_content("user", std::move(input)); !question.empty()) {
    conversation.add(std::move(question));
  }
  return std::move(conversation).to_array();
}

json::array read_functions(Members& body, json::object& echo) {
  json::array tools;
  json::array& echoed = echo["tools"].emplace_array();
  for (json::value& item : body.array("tools")) {
    Members tool(std::move(item));
    if (tool.text("type") != "function") throw Untranslated();
    json::object flat{{"type", "function"}};
    for (const auto* key : {"name", "description", "strict", "parameters"}) {
      flat[key] = tool.any(key);
    }
    echoed.push_back(flat);
    Members function(std::move(flat));
    tools.push_back(function_tool(function.text("name"), function.text("description"),
                                  function.object("parameters")));
  }
  return tools;
}

json::object read_options(Members& body, json::object& echo) {
  json::object options{{"temperature", or_one(body.number("temperature"))}};
  set_if_any(options, "top_p", body.number("top_p"));
  set_if_any(options, "num_predict", body.integer("max_output_tokens"));
  const JsonView given(options);
  echo["temperature"] = given["temperature"].value();
  echo["top_p"] = or_one(given["top_p"].value());
  echo["max_output_tokens"] = given["num_predict"].value();
  return options;
}

json::value read_text_format(Members& body, json::object& echo) {
  Members source = body.members("text").members("format");
  json::object format{{"type", "text"}};
  for (const auto* key : {"type", "name", "schema", "strict"}) {
    set_if_any(format, key, source.any(key));
  }
  echo["text"] = {{"format", format}};
  return read_format(JsonView(format)["type"].text(), JsonView(format)["schema"].value());
}

json::value read_think(Members& body, bool stream, json::object& echo) {
  Members source = body.members("reasoning");
  json::object reasoning;
  for (const auto* key : {"effort", "summary"}) set_if_any(reasoning, key, source.text(key));
  // Ollama spells out the missing one only in a stream.
  if (stream && !reasoning.empty()) reasoning.insert({{"effort", nullptr}, {"summary", nullptr}});
  echo["reasoning"] = reasoning.empty() ? json::value() : json::value(reasoning);
  return read_effort(JsonView(reasoning)["effort"].text());
}

}  // namespace

Decoded decode_responses(Members body) {
  const bool needs_stored_state = !body.text("previous_response_id").empty() ||
                                  !body.any("conversation").is_null() || body.flag("background");
  if (needs_stored_state) throw Untranslated();

  json::object echo{{"truncation", "disabled"}};
  set_if_any(echo, "truncation", body.text("truncation"));
  loop::ChatRequest request{.model = std::string(body.text("model")),
                            .messages = read_input(body, echo),
                            .tools = read_functions(body, echo),
                            .fields = {{"options", read_options(body, echo)}},
                            .tool_choice = read_tool_choice(body.any("tool_choice")),
                            .stream = body.flag("stream")};
  set_if_any(request.fields, "format", read_text_format(body, echo));
  set_if_any(request.fields, "think", read_think(body, request.stream, echo));
  // Code that asks for no reasoning often takes the first item for the message.
  request.accepts_thinking =
      JsonView(echo)["reasoning"] && JsonView(request.fields)["think"].boolean(true);
  auto encoder = make_responses_encoder(request.stream, echo);
  return {std::move(request), std::move(encoder)};
}

}  // namespace mcpd::dialects
