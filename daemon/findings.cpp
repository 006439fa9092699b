#include "daemon/findings.h"

#include "base/text.h"
#include "daemon/terminal.h"

namespace mcpd {
namespace {

using Level = Finding::Level;

// Less than this holds few tools beside a question and a result.
constexpr int64_t roomy_context = 4096;

std::string advice_on_failure(const config::Server& server) {
  if (!server.launch.problem.empty())
    return "Correct that, or set `enabled = false` for the server.";
  for (const std::string& argument : server.launch.args) {
    std::error_code ignored;
    const bool is_path = argument.starts_with('/') || argument.starts_with("./");
    if (is_path && !std::filesystem::exists(server.launch.cwd / argument, ignored)) {
      return fmt::format("Its argument {} does not exist: create it, or correct `args` in {}.",
                         argument, server.source.string());
    }
  }
  return fmt::format(
      "Check its {} in {}.",
      server.launch.url ? "`url` and `headers`" : "`command`, `args`, `env` and `cwd`",
      server.source.string());
}

// A misspelt `deny` or `ask` protects nothing.
void find_idle_globs(const config::Server& server, const mcp::Catalog& catalog,
                     Findings& findings) {
  const config::Policy& policy = server.policy;
  for (const auto& [key, globs] : {std::pair{"only", &policy.only},
                                   {"deny", &policy.deny},
                                   {"ask", &policy.ask},
                                   {"allow", &policy.allow}}) {
    for (const std::string& glob : *globs) {
      const auto matches = [&](const mcp::Tool& tool) { return glob_matches(glob, tool.name); };
      if (glob == "*" || std::ranges::any_of(catalog.tools, matches)) continue;
      findings.push_back({Level::warning, "server " + server.name,
                          fmt::format("\"{}\" in `{}` matches none of its tools", glob, key),
                          "Use the names that `ollama-mcpd tools` shows after the slash."});
    }
  }
}

}  // namespace

Findings judge_server(const config::Server& server, const mcp::Status& status,
                      const tools::Toolbox& toolbox) {
  const std::string subject = "server " + server.name;
  const auto& offerings = *toolbox.offerings();
  const auto offering =
      std::ranges::find(offerings, server.name, [](const auto& each) { return each.server.name; });
  if (status.state != mcp::State::ready || offering == offerings.end()) {
    return {{.level = Level::problem,
             .subject = subject,
             .message = status.reason.empty() ? "did not answer the handshake" : status.reason,
             .advice = advice_on_failure(server),
             .last_stderr = status.last_stderr}};
  }

  int64_t offered = 0;
  int64_t tokens = 0;
  std::vector<const tools::Tool*> asking;
  std::vector<std::string_view> names;
  for (const auto& tool : toolbox.tools()) {
    if (tool.server->name != server.name) continue;
    ++offered;
    tokens += tool.tokens;
    if (tool.permission != tools::Permission::ask) continue;
    asking.push_back(&tool);
    names.push_back(tool.original->name);
  }
  Findings findings = {{Level::ok, subject,
                        fmt::format("{}, about {} tokens ({}, {})", counted(offered, "tool"),
                                    tokens, status.transport, status.protocol)}};
  find_idle_globs(server, *offering->catalog, findings);
  if (!asking.empty()) {
    findings.push_back({Level::note, subject, fmt::format("asks before {}", fmt::join(names, ", ")),
                        tools::how_to_allow(asking)});
  }
  return findings;
}

Finding judge_model(const std::string& name, const ollama::Model& model,
                    const config::Config& config, int64_t catalog_tokens) {
  const std::string subject = "model " + name;
  if (!model.chats) return {Level::ok, subject, "not a chat model"};
  const config::ToolMode mode = config.chat_for(name).tool_mode;
  if (!model.tools && mode == config::ToolMode::native) {
    return {Level::problem, subject, "has no tool support, but its tool_mode is \"native\"",
            "Set tool_mode = \"auto\" for it."};
  }

  const bool native = model.tools && mode != config::ToolMode::prompt;
  const std::string summary =
      fmt::format("{}, context of {} tokens", native ? "calls tools" : "gets tools in its prompt",
                  model.context);
  // Our tools get half of the context at most.
  if (const int64_t needed = 2 * catalog_tokens; needed > model.context) {
    return {model.context < roomy_context ? Level::warning : Level::note, subject,
            fmt::format("{}: the tools take about {}, so it is sent a selection", summary,
                        catalog_tokens),
            fmt::format("To send them all, set num_ctx = {} under [ollama] if the model can take "
                        "that, or offer fewer with `only`.",
                        std::bit_ceil(static_cast<uint64_t>(needed)))};
  }
  if (!model.tools) {
    return {Level::note, subject, summary,
            "A model with tool support, such as qwen3:4b, calls more reliably."};
  }
  return {Level::ok, subject, summary};
}

}  // namespace mcpd
