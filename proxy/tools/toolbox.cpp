#include "proxy/tools/toolbox.h"

#include <set>

#include "proxy/tools/lowering.h"
#include "proxy/tools/names.h"
#include "proxy/tools/tokens.h"

namespace mcpd::tools {
namespace {

// Each tool gets the first form of its name that no other wants, so none depends on their order.
void assign_names(std::vector<Tool>& tools) {
  std::set<std::string> taken{std::string(load_tools_name), std::string(read_more_name)};
  const auto assign = [&](const auto& form) {
    std::map<std::string, std::vector<Tool*>> claims;
    for (Tool& tool : tools) {
      if (tool.name.empty()) claims[form(tool.server->name, tool.original->name)].push_back(&tool);
    }
    for (const auto& [name, claimants] : claims) {
      if (claimants.size() == 1 && taken.insert(name).second) claimants.front()->name = name;
    }
  };
  assign([](std::string_view, std::string_view tool) { return plain_name(tool); });
  assign(prefixed_name);
  for (Tool& tool : tools) {
    if (!tool.name.empty()) continue;
    tool.name = suffixed_name(tool.server->name, tool.original->name);
    while (!taken.insert(tool.name).second) tool.name = suffixed_name(tool.server->name, tool.name);
  }
}

}  // namespace

std::string Tool::path() const { return server->name + '/' + original->name; }

Toolbox::Toolbox(std::shared_ptr<const mcp::Offerings> offerings)
    : offerings_(std::move(offerings)) {
  for (const auto& [server, catalog] : *offerings_) {
    for (const mcp::Tool& original : catalog->tools) {
      const auto permission = permission_for(server, original);
      if (!permission ||
          !by_path_.try_emplace({server.name, original.name}, tools_.size()).second) {
        continue;
      }
      tools_.push_back({.server = &server,
                        .original = &original,
                        .permission = *permission,
                        .instructions = catalog->instructions});
    }
  }
  assign_names(tools_);
  for (Tool& tool : tools_) {
    tool.parameters = lower(tool.original->input_schema);
    tool.declaration = declare(tool.name, tool.original->description, tool.parameters);
    tool.tokens = estimate_tokens(tool.declaration);
    by_name_[tool.name] = &tool;
  }
  for (const Tool& tool : tools_) link_to_names_within(tool);
}

void Toolbox::link_to_names_within(const Tool& tool) {
  const std::string_view name = tool.name;
  for (size_t start = 0; start < name.size(); ++start) {
    for (size_t length = 1; start + length <= name.size(); ++length) {
      const std::string_view part = name.substr(start, length);
      const auto next = by_name_.lower_bound(part);
      if (next == by_name_.end() || !next->first.starts_with(part)) break;
      if (next->first != part || next->second == &tool) continue;
      auto& longer = next->second->longer_names;
      if (longer.empty() || longer.back() != &tool) longer.push_back(&tool);
    }
  }
}

const Tool* Toolbox::find(std::string_view server, std::string_view original_name) const {
  const auto found = by_path_.find({server, original_name});
  return found == by_path_.end() ? nullptr : &tools_[found->second];
}

const Tool* Toolbox::named(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : found->second;
}

bool Toolbox::has_name_starting(std::string_view prefix) const {
  const auto next = by_name_.lower_bound(prefix);
  return next != by_name_.end() && next->first.starts_with(prefix);
}

}  // namespace mcpd::tools
