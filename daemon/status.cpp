#include "daemon/status.h"

#include <fmt/chrono.h>

#include "base/secrets.h"
#include "base/text.h"
#include "config/address.h"
#include "daemon/daemon.h"

namespace mcpd {
namespace {

namespace chrono = std::chrono;

std::string shown(std::string_view text) { return valid_utf8(redact(text)); }

json::array shown_list(const std::vector<std::string>& lines) {
  json::array list;
  for (const auto& line : lines) list.emplace_back(shown(line));
  return list;
}

std::string timestamp(chrono::system_clock::time_point time) {
  return fmt::format("{:%FT%T}Z", chrono::floor<chrono::milliseconds>(time));
}

double milliseconds(chrono::microseconds duration) {
  return chrono::duration<double, std::milli>(duration).count();
}

json::object turn_json(const loop::TurnReport& turn) {
  json::array spans;
  for (const auto& span : turn.spans) {
    spans.push_back(json::object{{"server", span.server},
                                 {"tool", shown(span.tool)},
                                 {"outcome", span.outcome},
                                 {"start_ms", milliseconds(span.start)},
                                 {"duration_ms", milliseconds(span.duration)}});
  }
  return {{"time", timestamp(turn.time)},
          {"duration_ms", milliseconds(turn.duration)},
          {"api", turn.api},
          {"model", shown(turn.model)},
          {"outcome", turn.outcome},
          {"context_tokens", turn.context_tokens},
          {"prompt_tokens", turn.prompt_tokens},
          {"tools_offered", turn.tools_offered},
          {"spans", std::move(spans)}};
}

json::object turns_json(const loop::History& history) {
  json::object by_outcome;
  for (const auto& [outcome, total] : history.turns_by_outcome) by_outcome[outcome] = total.count;
  json::array recent;
  for (const auto& turn : history.recent) recent.push_back(turn_json(turn));
  return {{"active", history.active_turns},
          {"by_outcome", std::move(by_outcome)},
          {"recent", std::move(recent)}};
}

}  // namespace

json::object status_json(Daemon& daemon) {
  loop::Loop& loop = daemon.loop();
  return {{"version", MCPD_VERSION},
          {"started", timestamp(daemon.start_time())},
          {"listen", config::to_string(daemon.address())},
          {"ollama", loop.upstream()->address()},
          {"config_file", valid_utf8(daemon.loader().file().string())},
          {"config_error", shown(daemon.config_problem())},
          {"config_warnings", shown_list(loop.config()->warnings)},
          {"storage_error", shown(loop.storage_problem())},
          {"connections", daemon.connections()},
          {"servers", servers_json(daemon.pool().status(), *loop.toolbox())},
          {"turns", turns_json(loop.history())}};
}

json::array servers_json(std::span<const mcp::Status> statuses, const tools::Toolbox& toolbox) {
  std::map<std::string_view, int64_t> tool_counts;
  for (const auto& tool : toolbox.tools()) ++tool_counts[tool.server->name];
  json::array servers;
  for (const mcp::Status& server : statuses) {
    servers.push_back(json::object{{"name", server.name},
                                   {"state", mcp::to_string(server.state)},
                                   {"reason", shown(server.reason)},
                                   {"last_stderr", shown_list(server.last_stderr)},
                                   {"restarts", server.restarts},
                                   {"transport", server.transport},
                                   {"protocol", shown(server.protocol)},
                                   {"tools", tool_counts[server.name]}});
  }
  return servers;
}

json::object tools_json(const tools::Toolbox& toolbox) {
  json::array list;
  int64_t tokens = 0;
  for (const auto& tool : toolbox.tools()) {
    list.push_back(json::object{{"server", tool.server->name},
                                {"name", tool.original->name},
                                {"offered_as", tool.name},
                                {"description", shown(tool.original->description)},
                                {"permission", tools::to_string(tool.permission)},
                                {"tokens", tool.tokens}});
    tokens += tool.tokens;
  }
  return {{"tools", std::move(list)}, {"tokens", tokens}};
}

}  // namespace mcpd
