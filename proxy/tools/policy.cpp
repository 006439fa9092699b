#include <algorithm>

#include <fmt/ranges.h>

#include "base/text.h"
#include "proxy/tools/names.h"
#include "proxy/tools/toolbox.h"

namespace mcpd::tools {
namespace {

// A TOML or JSON string that cannot end the Markdown code span it is shown in, or pass for a tag.
std::string quoted_text(std::string_view text) {
  std::string out;
  append_json_string(out, text);
  return replace_all(replace_all(printable(out), "`", "\\u0060"), "<", "\\u003c");
}

std::string toml_key(std::string_view name) {
  const auto is_bare = [](char c) { return is_alphanumeric(c) || c == '_' || c == '-'; };
  return !name.empty() && std::ranges::all_of(name, is_bare) ? std::string(name)
                                                             : quoted_text(name);
}

std::string glob_for_only(std::string_view name) {
  std::string glob;
  for (const char c : name) {
    if (std::string_view("*?[\\").contains(c)) glob += '\\';
    glob += c;
  }
  return glob;
}

std::string allow_setting(const config::Server& server, std::span<const std::string> globs) {
  const std::string list = fmt::format("[{}]", fmt::join(globs, ", "));
  if (server.origin == config::Origin::json_config) {
    return fmt::format("`\"allow\": {}` in the entry `{}` of the config", list,
                       quoted_text(server.name));
  }
  return fmt::format("`allow = {}` under `[servers.{}]` in {}", list, toml_key(server.name),
                     server.origin == config::Origin::import
                         ? "ollama-mcpd's own config (add that table if it has none)"
                         : "the config");
}

}  // namespace

std::string_view to_string(Permission permission) {
  switch (permission) {
    case Permission::allowed:
      return "allow";
    case Permission::allowed_alone:
      return "allow alone";
    case Permission::ask:
      return "ask";
  }
  std::unreachable();
}

std::optional<Permission> permission_for(const config::Server& server, const mcp::Tool& tool) {
  const auto in = [&](const config::Globs& globs) { return any_glob_matches(globs, tool.name); };
  // A glob would see only what comes before a NUL.
  if (tool.name.contains('\0')) return std::nullopt;
  if (!in(server.policy.only) || in(server.policy.deny)) return std::nullopt;
  if (in(server.policy.ask)) return Permission::ask;
  if (in(server.policy.allow)) return Permission::allowed;
  if (!tool.read_only) return Permission::ask;
  return tool.open_world && !server.built_in ? Permission::allowed_alone : Permission::allowed;
}

std::string how_to_allow(const Tool& tool) { return how_to_allow(std::array{&tool}); }

std::string how_to_allow(std::span<const Tool* const> tools) {
  const config::Server& server = *tools.front()->server;
  const config::Policy& policy = server.policy;

  std::vector<std::string> allow;
  std::ranges::transform(policy.allow, std::back_inserter(allow), quoted_text);
  for (const Tool* tool : tools) {
    const std::string& name = tool->original->name;
    if (!any_glob_matches(policy.allow, name)) allow.push_back(quoted_text(glob_for_only(name)));
  }
  std::vector<std::string> asking;
  for (const std::string& glob : policy.ask) {
    const auto matches = [&](const Tool* tool) { return glob_matches(glob, tool->original->name); };
    if (std::ranges::any_of(tools, matches)) asking.push_back(quoted_text(glob));
  }

  const std::string sentence =
      fmt::format("To let {} run unasked, set {}", tools.size() == 1 ? "it" : "them",
                  allow_setting(server, allow));
  if (asking.empty()) return sentence + '.';
  return fmt::format(
      "{}, and take `{}` out of `ask`{}, which wins over `allow`.", sentence,
      fmt::join(asking, ", "),
      server.origin == config::Origin::import ? " there or in the imported file" : "");
}

Scope::Scope(std::string_view text) {
  for (const std::string_view list : split(text, ';')) {
    auto& entries = lists_.emplace_back();
    for (const std::string_view entry : split(list, ',')) {
      const size_t slash = entry.find('/');
      entries.push_back(
          {std::string(entry.substr(0, slash)),
           slash == std::string_view::npos ? "*" : std::string(entry.substr(slash + 1))});
    }
  }
}

bool Scope::includes(const Tool& tool) const {
  return each_list_has([&](const Entry& entry) {
    return entry.server == tool.server->name &&
           (glob_matches(entry.glob, tool.original->name) || glob_matches(entry.glob, tool.name));
  });
}

bool Scope::includes_server(std::string_view server) const {
  return each_list_has([&](const Entry& entry) { return entry.server == server; });
}

}  // namespace mcpd::tools
