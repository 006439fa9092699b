#include "proxy/dialects/conversation.h"

#include <algorithm>

namespace mcpd::dialects {

bool Message::empty() const {
  return content.empty() && thinking.empty() && images.empty() && tool_calls.empty();
}

json::object Message::to_object() && {
  json::object object{{"role", role}, {"content", std::move(content)}};
  set_if_any(object, "thinking", std::move(thinking));
  set_if_any(object, "images", std::move(images));
  set_if_any(object, "tool_calls", std::move(tool_calls));
  set_if_any(object, "tool_name", std::move(tool_name));
  set_if_any(object, "tool_call_id", std::move(tool_call_id));
  return object;
}

void Conversation::add(Message message) {
  if (message.role == "developer") message.role = "system";
  if (message.tool_name.empty() && !message.tool_call_id.empty()) {
    message.tool_name = names_by_call_id_[std::string(message.tool_call_id)];
  }
  note_calls(message);
  messages_.push_back(std::move(message));
}

void Conversation::add_to_reply(Message piece) {
  if (messages_.empty() || messages_.back().role != "assistant") add({.role = "assistant"});
  note_calls(piece);
  Message& reply = messages_.back();
  append(reply.content, std::move(piece.content));
  append(reply.thinking, std::move(piece.thinking));
  std::ranges::move(piece.images, std::back_inserter(reply.images));
  std::ranges::move(piece.tool_calls, std::back_inserter(reply.tool_calls));
}

json::array Conversation::to_array() && {
  if (messages_.empty()) throw Untranslated();
  json::array array;
  for (Message& message : messages_) array.push_back(std::move(message).to_object());
  return array;
}

void Conversation::note_calls(const Message& message) {
  for (const JsonView call : message.tool_calls) {
    names_by_call_id_[call["id"].string()] = call["function"]["name"].text();
  }
}

void append(json::string& text, json::string more) {
  if (text.empty()) {
    text = std::move(more);
  } else {
    text += more;
  }
}

json::array as_parts(json::value content, std::string_view text_type) {
  if (content.is_null()) return {};
  if (content.is_array()) return std::move(content.get_array());
  return {json::object{{"type", text_type}, {"text", std::move(content)}}};
}

bool is_thinking_level(std::string_view level) {
  return level == "low" || level == "medium" || level == "high" || level == "max";
}

json::object tool_call(json::string id, json::string name, json::object arguments) {
  json::object call;
  set_if_any(call, "id", std::move(id));
  call["function"] = {{"name", std::move(name)}, {"arguments", std::move(arguments)}};
  return call;
}

json::object function_tool(json::string name, json::string description, json::object parameters) {
  return {{"type", "function"},
          {"function",
           {{"name", std::move(name)},
            {"description", std::move(description)},
            {"parameters", std::move(parameters)}}}};
}

json::array read_tools(json::array tools) {
  for (json::value& item : tools) {
    Members tool(std::move(item));
    Members function = tool.members("function");
    json::object definition{{"name", function.text("name")}};
    set_if_any(definition, "description", function.text("description"));
    set_if_any(definition, "parameters", function.any("parameters"));
    json::object known;
    set_if_any(known, "type", tool.text("type"));
    known["function"] = function.rest(std::move(definition));
    item = tool.rest(std::move(known));
  }
  return tools;
}

}  // namespace mcpd::dialects
