#include "proxy/tools/roster.h"

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "proxy/tools/lowering.h"
#include "proxy/tools/names.h"
#include "proxy/tools/tokens.h"

namespace mcpd::tools {
namespace {

using Entry = Roster::Entry;

// What models put before a name, having met tools in other programs.
constexpr std::string_view namespaces[] = {"functions.", "tools.", "tool.", "default_api.", "mcp_"};

Entry entry(std::string_view name, std::string declaration, json::value schema = {}) {
  const int64_t tokens = estimate_tokens(declaration);
  return {std::string(name), std::move(declaration), tokens, std::move(schema)};
}

std::shared_ptr<const Entry> own_tool(std::string_view name, std::string_view description,
                                      std::string_view schema_text) {
  const json::value schema = json::parse(schema_text);
  return std::make_shared<Entry>(entry(name, declare(name, description, lower(schema)), schema));
}

std::shared_ptr<const Entry> make_load_tools(std::string_view name) {
  return own_tool(name, "Loads more tools, by their names or by a query that says what you need.",
                  R"({"properties": {"names": {"type": "array", "items": {"type": "string"}},
                                     "query": {"type": "string"}}})");
}

std::shared_ptr<const Entry> make_read_more(std::string_view name) {
  return own_tool(name, "Reads on in a result that was cut.",
                  R"({"properties": {"id": {"type": "string"}, "offset": {"type": "integer"}},
                      "required": ["id", "offset"]})");
}

std::string_view without_namespace(std::string_view name) {
  for (const std::string_view prefix : namespaces) {
    if (name.starts_with(prefix)) return name.substr(prefix.size());
  }
  return name;
}

}  // namespace

Roster::Roster(std::shared_ptr<const Toolbox> toolbox, std::string_view scope,
               bool without_approval, const json::array& client_tools)
    : toolbox_(std::move(toolbox)), scope_(scope), without_approval_(without_approval) {
  static const auto usual_load_tools = make_load_tools(load_tools_name);
  static const auto usual_read_more = make_read_more(read_more_name);
  load_tools_ = usual_load_tools;
  read_more_ = usual_read_more;

  candidates_.reserve(toolbox_->tools().size());
  for (const Tool& tool : toolbox_->tools()) {
    if (is_candidate(tool)) candidates_.push_back(&tool);
  }
  for (const json::value& tool : client_tools) {
    const JsonView function = JsonView(tool)["function"];
    client_tools_.push_back(
        entry(function["name"].text(), to_json(tool), function["parameters"].value()));
  }
  make_way_for_client();
}

void Roster::make_way_for_client() {
  for (const Entry& theirs : client_tools_) {
    const Tool* ours = toolbox_->named(theirs.name);
    if (!ours || !scope_.includes(*ours) || renamed(*ours)) continue;
    const std::string name = free_name(ours->server->name, ours->original->name);
    renamed_[ours] = entry(name, declare(name, ours->original->description, ours->parameters));
  }
  if (client_tool(load_tools_name))
    load_tools_ = make_load_tools(free_name("mcpd", load_tools_name));
  if (client_tool(read_more_name)) read_more_ = make_read_more(free_name("mcpd", read_more_name));
}

std::string Roster::free_name(std::string_view server, std::string_view tool) const {
  const auto is_taken = [&](const std::string& name) {
    return client_tool(name) || toolbox_->named(name) || name == load_tools_name ||
           name == read_more_name || std::ranges::any_of(renamed_, [&](const auto& each) {
             return each.second.name == name;
           });
  };
  std::string name = prefixed_name(server, tool);
  if (is_taken(name)) name = suffixed_name(server, tool);
  while (is_taken(name)) name = suffixed_name(server, name);
  return name;
}

bool Roster::is_candidate(const Tool& tool) const {
  return scope_.includes(tool) && !(without_approval_ && tool.permission == Permission::ask);
}

const Entry* Roster::client_tool(std::string_view name) const {
  const auto found = std::ranges::find(client_tools_, name, &Entry::name);
  return found == client_tools_.end() ? nullptr : &*found;
}

const Entry* Roster::renamed(const Tool& tool) const {
  const auto found = renamed_.find(&tool);
  return found == renamed_.end() ? nullptr : &found->second;
}

const std::string& Roster::name(const Tool& tool) const {
  const Entry* other = renamed(tool);
  return other ? other->name : tool.name;
}

const std::string& Roster::declaration(const Tool& tool) const {
  const Entry* other = renamed(tool);
  return other ? other->declaration : tool.declaration;
}

int64_t Roster::tokens(const Tool& tool) const {
  const Entry* other = renamed(tool);
  return other ? other->tokens : tool.tokens;
}

Target Roster::target(const Tool& tool) const {
  return {Target::Kind::server_tool, name(tool), &tool, &tool.original->input_schema};
}

std::vector<Target> Roster::own_and_client_targets() const {
  std::vector<Target> targets;
  const auto add = [&](Target::Kind kind, const Entry& each) {
    targets.push_back({kind, each.name, nullptr, &each.schema});
  };
  for (const Entry& each : client_tools_) add(Target::Kind::client_tool, each);
  add(Target::Kind::load_tools, *load_tools_);
  add(Target::Kind::read_more, *read_more_);
  return targets;
}

Target Roster::resolve(std::string_view name) const {
  for (Target& each : own_and_client_targets()) {
    if (each.name == name) return std::move(each);
  }
  if (const Tool* tool = toolbox_->named(name)) {
    // A tool that is out of scope is not a misspelling of another.
    return scope_.includes(*tool) ? target(*tool) : Target{.name = std::string(name)};
  }
  for (const auto& [tool, other] : renamed_) {
    if (other.name == name) return target(*tool);
  }
  std::vector<Target> found = near_misses(name);
  return found.size() == 1 ? std::move(found.front()) : Target{.name = std::string(name)};
}

std::vector<Target> Roster::near_misses(std::string_view name) const {
  const std::string whole = folded(name);
  const std::string bare = folded(without_namespace(name));
  const auto matches = [&](std::string_view spelling) {
    const std::string form = folded(spelling);
    return !form.empty() && (form == whole || form == bare);
  };
  std::vector<Target> found = own_and_client_targets();
  std::erase_if(found, [&](const Target& each) { return !matches(each.name); });
  for (const Tool& tool : toolbox_->tools()) {
    if ((matches(this->name(tool)) || matches(tool.original->name) || matches(tool.path())) &&
        scope_.includes(tool)) {
      found.push_back(target(tool));
    }
  }
  return found;
}

std::string Roster::declaration(const Target& target) const {
  switch (target.kind) {
    case Target::Kind::server_tool:
      return declaration(*target.tool);
    case Target::Kind::client_tool:
      return client_tool(target.name)->declaration;
    case Target::Kind::load_tools:
      return load_tools_->declaration;
    case Target::Kind::read_more:
      return read_more_->declaration;
    case Target::Kind::unknown:
      return "";
  }
  std::unreachable();
}

bool Roster::has_name_starting(std::string_view prefix) const {
  const auto starts = [&](const Entry& each) { return each.name.starts_with(prefix); };
  return toolbox_->has_name_starting(prefix) || starts(*load_tools_) || starts(*read_more_) ||
         std::ranges::any_of(client_tools_, starts) ||
         std::ranges::any_of(renamed_ | std::views::values, starts);
}

}  // namespace mcpd::tools
