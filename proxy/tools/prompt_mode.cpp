#include "proxy/tools/prompt_mode.h"

#include <fmt/ranges.h>

#include "base/text.h"

namespace mcpd::tools::prompt_mode {
namespace {

// The Hermes convention, which more small models have been trained on than any other.
constexpr std::string_view default_prefix =
    "# Tools\n\nYou can call these tools to get information or to act for the user:";
// It does not name the tag of results: a small model writes what it is shown, even as a warning.
constexpr std::string_view default_instruction =
    "To call a tool, write its name and arguments as JSON between tags, exactly like this:\n"
    "<tool_call>\n"
    R"({"name": "tool_name", "arguments": {"parameter": "value"}})"
    "\n</tool_call>\n"
    "Then stop and wait for the result. When you have what you need, or if no tool fits, answer in "
    "plain words without tags.";

}  // namespace

std::string instructions(std::span<const std::string_view> declarations, const config::Chat& chat) {
  if (declarations.empty()) return "";
  return fmt::format("{}\n<tools>\n{}\n</tools>\n\n{}",
                     chat.system_prompt_prefix.value_or(std::string(default_prefix)),
                     fmt::join(declarations, "\n"),
                     chat.tool_response_instruction.value_or(std::string(default_instruction)));
}

json::object as_text_calls(const json::object& assistant_message) {
  const JsonView message = assistant_message;
  std::string content = message["content"].string();
  for (const JsonView call : message["tool_calls"].array()) {
    if (!content.empty() && !content.ends_with('\n')) content += '\n';
    content += "<tool_call>\n{\"name\": ";
    append_json_string(content, call["function"]["name"].text());
    content += ", \"arguments\": ";
    append_json(content, call["function"]["arguments"].object());
    content += "}\n</tool_call>";
  }
  json::object out = assistant_message;
  out.erase("tool_calls");
  out["content"] = content;
  return out;
}

json::object as_text_results(std::span<const json::object* const> tool_messages) {
  std::string content;
  json::array images;
  for (const json::object* each : tool_messages) {
    const JsonView message = *each;
    if (!content.empty()) content += '\n';
    // A result must not be able to close its tag and go on in the user's voice.
    content +=
        fmt::format("<tool_response>\n{}\n</tool_response>",
                    replace_all(message["content"].text(), "</tool_response", "<\\/tool_response"));
    const json::array& own = message["images"].array();
    images.insert(images.end(), own.begin(), own.end());
  }
  json::object out{{"role", "user"}, {"content", content}};
  if (!images.empty()) out["images"] = std::move(images);
  return out;
}

}  // namespace mcpd::tools::prompt_mode
