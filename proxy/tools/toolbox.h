#pragma once

#include <memory>
#include <span>
#include <string>

#include "mcp/pool.h"

namespace mcpd::tools {

enum class Permission {
  allowed,
  // Read-only, but could carry out what another server returned: asks once the chat holds that.
  allowed_alone,
  ask,
};

// "allow", "allow alone" or "ask".
std::string_view to_string(Permission permission);

// One server's tool as a model meets it.
struct Tool {
  const config::Server* server = nullptr;
  const mcp::Tool* original = nullptr;
  std::string name;  // [A-Za-z0-9_], unique in its toolbox
  Permission permission = Permission::ask;
  json::object parameters;  // the lowered schema
  std::string declaration;  // its element of Ollama's `tools`, serialised
  int64_t tokens = 0;       // of the declaration

  // "server/tool", with the server's own name for it. Stable, unlike `name`.
  std::string path() const;
};

// What to change in the config so that `tool` runs unasked, as one sentence in Markdown that reads
// well as plain text.
std::string how_to_allow(const Tool& tool);

// The tools that `only` and `deny` leave, prepared once for every chat. Immutable.
class Toolbox {
 public:
  explicit Toolbox(std::shared_ptr<const mcp::Offerings> offerings);

  const std::shared_ptr<const mcp::Offerings>& offerings() const { return offerings_; }
  std::span<const Tool> tools() const { return tools_; }
  const Tool* find(std::string_view server, std::string_view original_name) const;

 private:
  std::shared_ptr<const mcp::Offerings> offerings_;
  std::vector<Tool> tools_;
};

// A request's narrowing of the toolbox: a list of `server` and `server/glob`. Empty text means all.
// Lists that are joined by ';' must each agree.
class Scope {
 public:
  explicit Scope(std::string_view text);

  bool includes(const Tool& tool) const;
  bool includes_server(std::string_view server) const;

 private:
};

}  // namespace mcpd::tools
