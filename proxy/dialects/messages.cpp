// Requests to Anthropic's /v1/messages.

#include "base/text.h"
#include "proxy/dialects/codecs.h"
#include "proxy/dialects/conversation.h"

namespace mcpd::dialects {
namespace {

// Like Ollama, skips other types, such as documents.
void read_text_or_image(std::string_view type, Members& block, Message& message) {
  if (type == "text") append(message.content, block.text("text"));
  if (type != "image") return;
  Members source = block.members("source");
  if (source.text("type") != "base64") throw Untranslated();
  message.images.push_back(source.text("data"));
}

Message read_plain(std::string role, json::value content) {
  Message message{.role = std::move(role)};
  for (json::value& item : as_parts(std::move(content), "text")) {
    Members block(std::move(item));
    read_text_or_image(block.text("type"), block, message);
  }
  return message;
}

json::object read_call(Members& block) {
  json::string id = block.text("id");
  json::string name = block.text("name");
  if (id.empty() || name.empty()) throw Untranslated();
  return tool_call(std::move(id), std::move(name), block.object("input"));
}

// Results go before the rest of their message, so that they follow their calls.
void read_message(Members source, Conversation& conversation) {
  Message message{.role = to_lower(source.text("role"))};
  for (json::value& item : as_parts(source.any("content"), "text")) {
    Members block(std::move(item));
    const json::string type = block.text("type");
    if (type == "thinking") {
      append(message.thinking, block.text("thinking"));
    } else if (type == "tool_use") {
      message.tool_calls.push_back(read_call(block));
    } else if (type == "tool_result" && message.role == "user") {
      Message result = read_plain("tool", block.any("content"));
      result.tool_call_id = block.text("tool_use_id");
      conversation.add(std::move(result));
    } else if (type == "server_tool_use" || type.ends_with("tool_result")) {
      throw Untranslated();
    } else {
      read_text_or_image(type, block, message);
    }
  }
  if (!message.empty()) conversation.add(std::move(message));
}

json::array read_messages(Members& body) {
  json::array messages = body.array("messages");
  if (messages.empty()) throw Untranslated();
  Conversation conversation;
  Message system = read_plain("system", body.any("system"));
  if (!system.empty()) conversation.add(std::move(system));
  for (json::value& message : messages) read_message(Members(std::move(message)), conversation);
  return std::move(conversation).to_array();
}

json::array read_functions(json::array tools) {
  for (json::value& item : tools) {
    Members tool(std::move(item));
    // Ollama runs this one itself.
    if (tool.text("type").starts_with("web_search")) throw Untranslated();
    item = function_tool(tool.text("name"), tool.text("description"), tool.object("input_schema"));
  }
  return tools;
}

json::object read_options(Members& body) {
  json::object options{{"num_predict", body.integer("max_tokens")}};
  if (JsonView(options)["num_predict"].integer() <= 0) throw Untranslated();
  set_if_any(options, "temperature", body.number("temperature"));
  set_if_any(options, "top_p", body.number("top_p"));
  set_if_any(options, "top_k", body.integer("top_k"));
  set_if_any(options, "stop", body.array("stop_sequences"));
  return options;
}

json::value read_think(std::string_view thinking, Members output_config) {
  if (thinking == "enabled" || thinking == "disabled") return thinking == "enabled";
  const std::string effort = to_lower(trim(output_config.text("effort")));
  if (effort == "xhigh") return "high";
  return is_thinking_level(effort) ? json::value(effort) : json::value();
}

loop::ToolChoice read_choice(Members choice) {
  using enum loop::ToolChoice::Kind;
  const json::string type = choice.text("type");
  if (type == "any" || type == "tool") return {required, std::string(choice.text("name"))};
  return {type == "none" ? none : automatic};
}

}  // namespace

Decoded decode_messages(Members body) {
  const json::string thinking = body.members("thinking").text("type");
  loop::ChatRequest request{
      .model = std::string(body.text("model")),
      .messages = read_messages(body),
      .tools = read_functions(body.array("tools")),
      .fields = {{"options", read_options(body)}},
      .tool_choice = read_choice(body.members("tool_choice")),
      .stream = body.flag("stream"),
      // Code that asks for no thinking often takes the first block for the text.
      .accepts_thinking = thinking == "enabled" || thinking == "adaptive",
      .thinking_is_optional = true};
  set_if_any(request.fields, "think", read_think(thinking, body.members("output_config")));
  auto encoder = make_messages_encoder(request.stream);
  return {std::move(request), std::move(encoder)};
}

}  // namespace mcpd::dialects
