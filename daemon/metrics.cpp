#include "daemon/metrics.h"

#include "base/text.h"
#include "daemon/daemon.h"

namespace mcpd {
namespace {

using Labels = std::initializer_list<std::pair<std::string_view, std::string_view>>;

double seconds(std::chrono::microseconds duration) {
  return std::chrono::duration<double>(duration).count();
}

// Samples belong to the family that was begun last.
class Exposition {
 public:
  Exposition& family(std::string_view name, std::string_view type, std::string_view help) {
    name_ = fmt::format("mcpd_{}", name);
    text_ += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name_, help, type);
    return *this;
  }

  template <class Number>
  void sample(Number value, Labels labels = {}, std::string_view suffix = "") {
    text_ += fmt::format("{}{}{} {}\n", name_, suffix, braced(labels), +value);
  }

  void summary(const loop::History::Total& total, Labels labels = {}) {
    sample(seconds(total.duration), labels, "_sum");
    sample(total.count, labels, "_count");
  }

  std::string text() && { return std::move(text_); }

 private:
  static std::string braced(Labels labels) {
    std::vector<std::string> pairs;
    for (const auto& [name, value] : labels) {
      const std::string escaped =
          replace_all(replace_all(printable(value), "\\", "\\\\"), "\"", "\\\"");
      pairs.push_back(fmt::format("{}=\"{}\"", name, escaped));
    }
    return pairs.empty() ? "" : fmt::format("{{{}}}", fmt::join(pairs, ","));
  }

  std::string name_;
  std::string text_;
};

void add_daemon(Exposition& out, Daemon& daemon) {
  out.family("build_info", "gauge", "The version, as a label.")
      .sample(1, {{"version", MCPD_VERSION}});
  out.family("start_time_seconds", "gauge", "When the daemon started, in Unix time.")
      .sample(std::chrono::system_clock::to_time_t(daemon.start_time()));
  out.family("connections", "gauge", "Open client connections.").sample(daemon.connections());
  out.family("config_ok", "gauge", "0 if the last reload kept the old config.")
      .sample(daemon.config_problem().empty());
  out.family("storage_ok", "gauge", "0 if memory or the audit log is not working.")
      .sample(daemon.loop().storage_problem().empty());
}

void add_turns(Exposition& out, const loop::History& history) {
  out.family("active_turns", "gauge", "Chat turns under way.").sample(history.active_turns);

  // A rate would miss the first failure of a series that appeared only with it.
  auto by_outcome = history.turns_by_outcome;
  for (const char* outcome : {"answered", "asked", "cancelled", "client_calls", "failed"}) {
    by_outcome.try_emplace(outcome);
  }
  out.family("turn_duration_seconds", "summary", "Chat turns that have ended.");
  for (const auto& [outcome, total] : by_outcome) out.summary(total, {{"outcome", outcome}});

  out.family("round_duration_seconds", "summary", "Requests to the model.").summary(history.rounds);
  out.family("tool_call_duration_seconds", "summary", "Calls of the servers' tools.");
  for (const auto& [key, total] : history.calls_by_server_and_outcome) {
    out.summary(total, {{"server", key.first}, {"outcome", key.second}});
  }
}

void add_servers(Exposition& out, const std::vector<mcp::Status>& servers) {
  using enum mcp::State;
  out.family("server_state", "gauge", "1 for the state that the server is in.");
  for (const auto& server : servers) {
    for (const auto state : {starting, ready, idle, backing_off, failed}) {
      out.sample(server.state == state, {{"server", server.name}, {"state", to_string(state)}});
    }
  }
  out.family("server_restarts_total", "counter", "Restarts of the server.");
  for (const auto& server : servers) out.sample(server.restarts, {{"server", server.name}});
}

void add_tools(Exposition& out, const tools::Toolbox& toolbox) {
  std::map<std::string_view, int64_t> counts;
  std::map<std::string_view, int64_t> tokens;
  for (const auto& tool : toolbox.tools()) {
    ++counts[tool.server->name];
    tokens[tool.server->name] += tool.tokens;
  }
  out.family("tools", "gauge", "Tools on offer.");
  for (const auto& [server, count] : counts) out.sample(count, {{"server", server}});
  out.family("tool_tokens", "gauge", "Estimated tokens that declaring the tools takes.");
  for (const auto& [server, sum] : tokens) out.sample(sum, {{"server", server}});
}

}  // namespace

proxy::OwnReply metrics_reply(Daemon& daemon) {
  Exposition out;
  add_daemon(out, daemon);
  add_turns(out, daemon.loop().history());
  add_servers(out, daemon.pool().status());
  add_tools(out, *daemon.loop().toolbox());
  return {.headers = {{"Content-Type", "text/plain; version=0.0.4; charset=utf-8"}},
          .body = std::move(out).text()};
}

}  // namespace mcpd
