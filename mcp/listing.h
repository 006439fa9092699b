#pragma once

#include <set>

#include "mcp/catalog.h"
#include "mcp/protocol.h"

// From what a server lists to what a model is offered. No I/O.
namespace mcpd::mcp {

// Joins the pages of one list. It ends at a cursor seen before, and at our limits.
class Pages {
 public:
  // `key` names the array in each page, such as "tools".
  explicit Pages(std::string key) : key_(std::move(key)) {}

  // Returns the cursor of the next page to ask for.
  std::optional<std::string> add(json::object page);
  json::object whole() &&;

 private:
  std::string key_;
  json::array items_;
  std::set<std::string> cursors_;
  size_t bytes_ = 0;
};

// Leaves out what cannot be called: nameless and repeated tools, those that run only as tasks,
// and, if arguments go into headers, those that ask for it wrongly.
std::vector<Tool> read_tools(const json::array& listed, bool argument_headers_apply);

void add_resource_tools(Catalog& catalog);

enum class ResourceTool { none, list, read };
ResourceTool resource_tool(const Catalog& catalog, std::string_view name);

// Results of those two tools, from the results of resources/list, resources/templates/list and
// resources/read.
json::object resource_list_result(JsonView resources, JsonView templates);
json::object resource_read_result(JsonView contents);

}  // namespace mcpd::mcp
