#include "proxy/tools/notes.h"

#include <set>

#include <fmt/ranges.h>

#include "base/text.h"
#include "proxy/tools/names.h"
#include "proxy/tools/tokens.h"

namespace mcpd::tools {
namespace {

using ToolSet = std::set<const Tool*>;

std::string index_text(const Roster& roster, const Tools& others, const auto& is_named) {
  std::string text = fmt::format(
      "More tools are listed below by server. To use one, first call {} with its name.\n",
      roster.load_tools().name);
  for (auto next = others.begin(); next != others.end();) {
    const config::Server* server = (*next)->server;
    std::vector<std::string> names;
    size_t unnamed = 0;
    for (; next != others.end() && (*next)->server == server; ++next) {
      if (is_named(*next)) {
        names.push_back(roster.name(**next));
      } else {
        ++unnamed;
      }
    }
    if (unnamed > 0) names.push_back(fmt::format("({} more)", unnamed));
    text += fmt::format("{}: {}\n", plain_name(server->name), fmt::join(names, " "));
  }
  return text;
}

}  // namespace

std::string instructions_of(const Tool& tool, int64_t tokens) {
  const std::string_view whole = trim(tool.instructions);
  // Blank space costs almost no tokens, so bytes are bounded too.
  const std::string_view shown = prefix_within(utf8_prefix(whole, 8 * tokens), tokens);
  if (shown.empty()) return "";
  return fmt::format("About the tools of {}:\n{}{}\n\n", plain_name(tool.server->name), shown,
                     shown.size() < whole.size() ? "…" : "");
}

std::string instructions_of(const Tools& tools, int64_t tokens_each) {
  std::string text;
  for (const config::Server* last = nullptr; const Tool* tool : tools) {
    if (std::exchange(last, tool->server) != tool->server) {
      text += instructions_of(*tool, tokens_each);
    }
  }
  return text;
}

Index make_index(const Roster& roster, const Tools& others, const Tools& best, int64_t tokens) {
  if (others.empty()) return {.complete = true};
  std::string whole = index_text(roster, others, [](const Tool*) { return true; });
  if (estimate_tokens(whole) <= tokens) return {std::move(whole), best, true};

  tokens -= estimate_tokens(index_text(roster, others, [](const Tool*) { return false; }));
  if (tokens < 0) return {};
  const ToolSet listable(others.begin(), others.end());
  Index index;
  for (const Tool* tool : best) {
    if (!listable.contains(tool)) continue;
    tokens -= estimate_tokens(roster.name(*tool));
    if (tokens < 0) break;
    index.named.push_back(tool);
  }
  const ToolSet named(index.named.begin(), index.named.end());
  index.text = index_text(roster, others, [&](const Tool* tool) { return named.contains(tool); });
  return index;
}

}  // namespace mcpd::tools
