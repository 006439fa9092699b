#include "proxy/dialects/openai.h"

#include "base/text.h"
#include "proxy/dialects/codecs.h"
#include "proxy/dialects/conversation.h"

namespace mcpd::dialects {

json::string read_image_url(json::string url) {
  for (const auto* type : {"", "image/jpeg", "image/jpg", "image/png", "image/webp"}) {
    const std::string prefix = fmt::format("data:{};base64,", type);
    if (url.starts_with(prefix)) return std::move(url.erase(0, prefix.size()));
  }
  throw Untranslated();
}

json::object read_arguments(std::string_view text) {
  if (text.empty()) return {};
  auto arguments = parse_json(text);
  if (arguments && arguments->is_null()) return {};
  if (!arguments || !arguments->is_object()) throw Untranslated();
  return std::move(arguments->get_object());
}

json::value read_effort(std::string_view effort) {
  if (effort.empty()) return nullptr;
  if (effort == "none") return false;
  if (!is_thinking_level(effort)) throw Untranslated();
  return json::string(effort);
}

json::value read_format(std::string_view type, json::value schema) {
  if (equal_ignoring_case(trim(type), "json_object")) return "json";
  if (equal_ignoring_case(trim(type), "json_schema")) return schema;
  return nullptr;
}

loop::ToolChoice read_tool_choice(const json::value& choice) {
  using enum loop::ToolChoice::Kind;
  const JsonView view(choice);
  if (view.text() == "none") return {none};
  if (view.text() == "required") return {required};
  if (view["type"].text() != "function") return {automatic};
  return {required, (view["function"] ? view["function"] : view)["name"].string()};
}

json::value or_one(const json::value& number) { return number.is_null() ? 1 : number; }

json::object error_details(int status, std::string_view message) {
  const auto* type = status == 400   ? "invalid_request_error"
                     : status == 404 ? "not_found_error"
                                     : "api_error";
  return {{"message", valid_utf8(message)}, {"type", type}, {"param", nullptr}, {"code", nullptr}};
}

std::string openai_error(int status, std::string_view message) {
  return to_json(json::object{{"error", error_details(status, message)}});
}

}  // namespace mcpd::dialects
