#pragma once

#include <map>
#include <string>
#include <vector>

#include "proxy/dialects/members.h"

// The parts of an /api/chat request, for the codecs that build one.
namespace mcpd::dialects {

struct Message {
  std::string role;  // in lower case
  json::string content;
  json::string thinking;
  json::array images;  // bare base64
  json::array tool_calls;
  json::string tool_name;
  json::string tool_call_id;

  bool empty() const;
  json::object to_object() &&;
};

class Conversation {
 public:
  // Makes a developer's message a system message, and names a result after its call.
  void add(Message message);
  // Continues the last message if that is the assistant's too.
  void add_to_reply(Message piece);
  // Throws Untranslated if there are no messages, which Ollama takes for a load or refuses.
  json::array to_array() &&;

 private:
  void note_calls(const Message& message);

  std::vector<Message> messages_;
  std::map<std::string, std::string> names_by_call_id_;
};

// Moves `more` if `text` is empty, as it mostly is.
void append(json::string& text, json::string more);

// Content as an array of parts, where a string stands for one part of `text_type`.
json::array as_parts(json::value content, std::string_view text_type);

bool is_thinking_level(std::string_view level);

json::object tool_call(json::string id, json::string name, json::object arguments);
json::object function_tool(json::string name, json::string description, json::object parameters);
// Tools that have Ollama's shape already, with its keys in lower case.
json::array read_tools(json::array tools);

}  // namespace mcpd::dialects
