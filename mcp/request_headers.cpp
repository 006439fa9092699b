#include "mcp/request_headers.h"

#include <algorithm>
#include <set>

#include "base/crypto.h"
#include "base/text.h"

namespace mcpd::mcp {
namespace {

constexpr std::string_view mark = "x-mcp-header";

std::string header_value(std::string_view text) {
  const bool plain = std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; }) &&
                     trim(text) == text && !(text.starts_with("=?base64?") && text.ends_with("?="));
  return plain ? std::string(text) : fmt::format("=?base64?{}?=", to_base64(text));
}

bool holds_mark(JsonView value) {
  return value[mark].value().is_string() || std::ranges::any_of(value.array(), holds_mark) ||
         std::ranges::any_of(value.object(), holds_mark,
                             [](const auto& member) { return JsonView(member.value()); });
}

class Marks {
 public:
  // Returns false if a mark breaks the rules.
  bool collect(JsonView schema, JsonView argument) {
    return std::ranges::all_of(schema.object(), [&](const auto& keyword) {
      const std::string_view key = keyword.key();
      if (key == mark) return add(schema, argument);
      if (key == "properties") return collect_properties(keyword.value(), argument);
      const bool is_data = key == "default" || key == "const" || key == "enum" || key == "examples";
      return is_data || !holds_mark(keyword.value());
    });
  }

  http::Headers headers;

 private:
  bool collect_properties(JsonView properties, JsonView arguments) {
    return std::ranges::all_of(properties.object(), [&](const auto& property) {
      return collect(property.value(), arguments[property.key()]);
    });
  }

  bool add(JsonView schema, JsonView argument) {
    const std::string name = schema[mark].string();
    const std::string_view type = schema["type"].text();
    if (type != "string" && type != "integer" && type != "boolean") return false;
    if (!http::is_token(name) || !names_.insert(to_lower(name)).second) return false;
    if (const json::value& value = argument.value(); !value.is_null()) {
      headers.add("Mcp-Param-" + name,
                  header_value(value.is_string() ? argument.string() : to_json(value)));
    }
    return true;
  }

  std::set<std::string> names_;
};

}  // namespace

void add_routing_headers(http::Headers& headers, JsonView message) {
  const std::string_view method = message["method"].text();
  headers.set("Mcp-Method", method);
  if (method == "tools/call" || method == "prompts/get") {
    headers.set("Mcp-Name", header_value(message["params"]["name"].text()));
  } else if (method == "resources/read") {
    headers.set("Mcp-Name", header_value(message["params"]["uri"].text()));
  }
}

Result<http::Headers> argument_headers(const json::value& schema, JsonView arguments) {
  Marks marks;
  if (!marks.collect(schema, arguments)) return problem("its schema misuses {}", mark);
  return std::move(marks.headers);
}

}  // namespace mcpd::mcp
