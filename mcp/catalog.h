#pragma once

#include <string>
#include <vector>

#include "base/json.h"

namespace mcpd::mcp {

struct Tool {
  std::string name;
  std::string description;
  json::value input_schema;  // as the server sent it, so it may be anything
  bool read_only = false;
  bool open_world = true;

  bool operator==(const Tool&) const = default;
};

// What a server offers. All text is valid UTF-8. If the server has resources, `tools` ends with
// two of ours that list and read them; they are called like any other.
struct Catalog {
  std::vector<Tool> tools;
  std::string instructions;
  bool has_prompts = false;
  bool has_resources = false;

  bool operator==(const Catalog&) const = default;
};

}  // namespace mcpd::mcp
