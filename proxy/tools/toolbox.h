#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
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

// Nothing if `only` or `deny` rules the tool out.
std::optional<Permission> permission_for(const config::Server& server, const mcp::Tool& tool);

// One server's tool as a model meets it.
struct Tool {
  const config::Server* server = nullptr;
  const mcp::Tool* original = nullptr;
  std::string name;  // [A-Za-z0-9_], unique in its toolbox
  Permission permission = Permission::ask;
  json::object parameters;                // the lowered schema
  std::string declaration;                // its element of Ollama's `tools`, serialised
  int64_t tokens = 0;                     // of the declaration
  std::string_view instructions;          // its server's
  std::vector<const Tool*> longer_names;  // the tools whose names contain this one's

  // "server/tool", with the server's own name for it. Stable, unlike `name`.
  std::string path() const;
};

// What to change in the config so that `tool` runs unasked, as one sentence in Markdown that reads
// well as plain text.
std::string how_to_allow(const Tool& tool);
// For one or more tools of the same server.
std::string how_to_allow(std::span<const Tool* const> tools);

// The tools that `only` and `deny` leave, prepared once for every chat. Immutable.
class Toolbox {
 public:
  explicit Toolbox(std::shared_ptr<const mcp::Offerings> offerings);
  Toolbox(const Toolbox&) = delete;
  Toolbox& operator=(const Toolbox&) = delete;

  const std::shared_ptr<const mcp::Offerings>& offerings() const { return offerings_; }
  std::span<const Tool> tools() const { return tools_; }
  const Tool* find(std::string_view server, std::string_view original_name) const;
  const Tool* named(std::string_view name) const;
  bool has_name_starting(std::string_view prefix) const;

 private:
  void link_to_names_within(const Tool& tool);

  std::shared_ptr<const mcp::Offerings> offerings_;
  std::vector<Tool> tools_;
  std::map<std::string_view, Tool*> by_name_;
  std::map<std::pair<std::string_view, std::string_view>, size_t> by_path_;
};

// A request's narrowing of the toolbox: a list of `server` and `server/glob`. Empty text means all.
// Lists that are joined by ';' must each agree.
class Scope {
 public:
  explicit Scope(std::string_view text);

  bool includes(const Tool& tool) const;
  bool includes_server(std::string_view server) const;

 private:
  struct Entry {
    std::string server;
    std::string glob;
  };

  bool each_list_has(const auto& test) const {
    return std::ranges::all_of(lists_,
                               [&](const auto& list) { return std::ranges::any_of(list, test); });
  }

  std::vector<std::vector<Entry>> lists_;
};

}  // namespace mcpd::tools
