#include "mcp/listing.h"

#include <algorithm>

#include "base/log.h"
#include "mcp/request_headers.h"

namespace mcpd::mcp {
namespace {

constexpr size_t max_pages = 1000;

std::string unused_name(const Catalog& catalog, std::string name) {
  while (std::ranges::find(catalog.tools, name, &Tool::name) != catalog.tools.end()) {
    name.insert(0, "mcp_");
  }
  return name;
}

void append_entries(std::string& text, JsonView entries, std::string_view address) {
  for (const JsonView entry : entries.array()) {
    text += entry[address].text();
    for (const std::string_view key : {"name", "mimeType", "description"}) {
      if (!entry[key].text().empty()) text.append(" | ").append(entry[key].text());
    }
    text += '\n';
  }
}

}  // namespace

std::optional<std::string> Pages::add(json::object page) {
  bytes_ += to_json(page).size();
  if (json::array* items = page[key_].if_array()) {
    std::ranges::move(*items, std::back_inserter(items_));
  }
  const JsonView cursor = JsonView(page)["nextCursor"];
  if (!cursor.value().is_string() || !cursors_.insert(cursor.string()).second) return std::nullopt;
  if (cursors_.size() < max_pages && bytes_ < max_message_bytes) return cursor.string();
  log::warn("a server's list of {} was cut after {} entries", key_, items_.size());
  return std::nullopt;
}

json::object Pages::whole() && { return {{key_, std::move(items_)}}; }

std::vector<Tool> read_tools(const json::array& listed, bool argument_headers_apply) {
  std::vector<Tool> tools;
  std::set<std::string_view> names;
  for (const JsonView tool : listed) {
    const std::string_view name = tool["name"].text();
    const json::value& schema = tool["inputSchema"].value();
    if (name.empty() || !names.insert(name).second) continue;
    if (tool["execution"]["taskSupport"].text() == "required") continue;
    if (argument_headers_apply) {
      if (const auto headers = argument_headers(schema, {}); !headers) {
        log::debug("the tool {} is left out: {}", name, headers.error());
        continue;
      }
    }
    tools.push_back(
        {.name = std::string(name),
         .description = (tool["description"] ? tool["description"] : tool["title"]).string(),
         .input_schema = schema,
         .read_only = tool["annotations"]["readOnlyHint"].boolean(),
         .open_world = tool["annotations"]["openWorldHint"].boolean(true)});
  }
  return tools;
}

void add_resource_tools(Catalog& catalog) {
  const std::string list = unused_name(catalog, "list_resources");
  const std::string read = unused_name(catalog, "read_resource");
  catalog.has_resources = true;
  catalog.tools.push_back(
      {.name = list,
       .description = "List this server's resources (documents and data) with their URIs.",
       .input_schema = {{"type", "object"}, {"properties", json::object()}},
       .read_only = true,
       .open_world = false});
  // Open-world, since a server may fetch whatever URI it is given.
  catalog.tools.push_back({.name = read,
                           .description = "Read one of this server's resources by its URI.",
                           .input_schema = {{"type", "object"},
                                            {"properties", {{"uri", {{"type", "string"}}}}},
                                            {"required", json::array{"uri"}}},
                           .read_only = true,
                           .open_world = true});
}

ResourceTool resource_tool(const Catalog& catalog, std::string_view name) {
  if (!catalog.has_resources) return ResourceTool::none;
  if (name == catalog.tools.back().name) return ResourceTool::read;
  return name == catalog.tools.end()[-2].name ? ResourceTool::list : ResourceTool::none;
}

json::object resource_list_result(JsonView resources, JsonView templates) {
  std::string text;
  append_entries(text, resources["resources"], "uri");
  if (!templates["resourceTemplates"].array().empty()) {
    text += "URI templates (fill in the parts in braces):\n";
    append_entries(text, templates["resourceTemplates"], "uriTemplate");
  }
  const json::object block{{"type", "text"}, {"text", text.empty() ? "No resources." : text}};
  return {{"content", json::array{block}}};
}

json::object resource_read_result(JsonView contents) {
  json::array blocks;
  for (const json::value& resource : contents["contents"].array()) {
    blocks.push_back(json::object{{"type", "resource"}, {"resource", resource}});
  }
  return {{"content", std::move(blocks)}};
}

}  // namespace mcpd::mcp
