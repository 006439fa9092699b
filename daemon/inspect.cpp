#include "base/text.h"
#include "config/address.h"
#include "daemon/client.h"
#include "daemon/commands.h"
#include "daemon/status.h"
#include "daemon/terminal.h"
#include "daemon/trial.h"

namespace mcpd::commands {
namespace {

using terminal::Colour;
using terminal::Row;

bool is_down(JsonView server) {
  return server["state"].text() == "failed" || server["state"].text() == "backing off";
}

bool has_trouble(JsonView status) {
  return !status["config_error"].text().empty() || !status["storage_error"].text().empty() ||
         std::ranges::any_of(status["servers"].array(), is_down);
}

Row heading(std::initializer_list<const char*> titles) {
  Row row;
  for (const char* title : titles) row.push_back({title, Colour::dim});
  return row;
}

void print_status(JsonView status) {
  std::vector<Row> facts = {{{"Daemon", Colour::dim},
                             {fmt::format("{} on http://{} since {}", status["version"].text(),
                                          status["listen"].text(), status["started"].text())}},
                            {{"Ollama", Colour::dim}, {status["ollama"].string()}},
                            {{"Config", Colour::dim}, {status["config_file"].string()}}};
  for (const JsonView warning : status["config_warnings"].array()) {
    facts.push_back({{}, {warning.string(), Colour::yellow}});
  }
  if (const auto error = status["config_error"].string(); !error.empty()) {
    facts.push_back({{}, {"keeping the old config: " + error, Colour::red}});
  }
  if (const auto error = status["storage_error"].string(); !error.empty()) {
    facts.push_back({{"Storage", Colour::dim}, {error, Colour::red}});
  }
  std::string turns = fmt::format("{} running", status["turns"]["active"].integer());
  for (const auto& [outcome, number] : status["turns"]["by_outcome"].object()) {
    turns += fmt::format(", {} {}", JsonView(number).integer(), std::string_view(outcome));
  }
  facts.push_back({{"Turns", Colour::dim}, {turns}});
  terminal::print_table(facts);

  std::vector<Row> servers = {heading({"SERVER", "STATE", "TOOLS", "RESTARTS", "LAST ERROR"})};
  for (const JsonView server : status["servers"].array()) {
    servers.push_back({{server["name"].string()},
                       {server["state"].string(), is_down(server) ? Colour::red : Colour::green},
                       {std::to_string(server["tools"].integer())},
                       {std::to_string(server["restarts"].integer())},
                       {server["reason"].string()}});
  }
  fmt::println("");
  terminal::print_table(servers);
}

// A daemon outlives a broken edit, and that is when its status matters most.
config::Config load_or_assume_defaults(config::Loader& loader) {
  try {
    return loader.load();
  } catch (const Error& error) {
    terminal::complain(fmt::format("warning: {}", error.what()));
  }
  config::Config config;
  if (const auto listen = config::parse_listen(loader.flags().listen)) config.listen = *listen;
  return config;
}

// The status of a running daemon that has this very config.
Task<std::optional<json::value>> status_of_own_daemon(const config::Loader& loader,
                                                      const config::Config& config) {
  try {
    auto status = co_await ask_daemon(config, "/mcpd/status");
    if (status && JsonView(*status)["config_file"].text() == loader.file().string())
      co_return status;
  } catch (const Error& error) {
    log::debug("{}", error.what());
  }
  co_return std::nullopt;
}

}  // namespace

void print_tools(JsonView listing) {
  std::vector<Row> rows = {heading({"TOOL", "POLICY", "TOKENS", "DESCRIPTION"})};
  for (const JsonView tool : listing["tools"].array()) {
    const std::string_view description = trim(tool["description"].text());
    const std::string permission = tool["permission"].string();
    rows.push_back({{fmt::format("{}/{}", tool["server"].text(), tool["name"].text())},
                    {permission, permission == "ask" ? Colour::yellow : Colour::green},
                    {std::to_string(tool["tokens"].integer())},
                    {abbreviate(description.substr(0, description.find('\n')), 60)}});
  }
  terminal::print_table(rows);
  fmt::println("\n{}, about {} tokens", counted(std::ssize(rows) - 1, "tool"),
               listing["tokens"].integer());
}

int addresses(config::Loader loader) {
  const config::Config config = loader.load();
  fmt::println("{} {}", daemon_url(config.listen).origin(), config.ollama.url.origin());
  return 0;
}

Task<int> status(config::Loader loader, Format format) {
  const config::Config config = load_or_assume_defaults(loader);
  const auto status = co_await ask_daemon(config, "/mcpd/status");
  if (!status) {
    terminal::complain(
        fmt::format("No daemon answers at {}. Start one with `ollama-mcpd serve` or `ollama-mcpd "
                    "service install`.",
                    daemon_url(config.listen).origin()));
    co_return not_running;
  }
  format == Format::json ? terminal::print_json(*status) : print_status(*status);
  co_return has_trouble(*status) ? failed : 0;
}

Task<int> list_tools(config::Loader loader, Format format) {
  const config::Config config = load_quietly(loader);
  json::value listing;
  json::array servers;
  if (const auto status = co_await status_of_own_daemon(loader, config)) {
    listing = (co_await ask_daemon(config, "/mcpd/tools")).value_or(nullptr);
    servers = JsonView(*status)["servers"].array();
  } else {
    const Trial trial = co_await try_servers(loader, config.servers);
    listing = tools_json(*trial.toolbox);
    servers = servers_json(trial.servers, *trial.toolbox);
  }
  format == Format::json ? terminal::print_json(listing) : print_tools(listing);

  int code = 0;
  for (const JsonView server : servers) {
    if (server["state"].text() == "ready" || server["tools"].integer() > 0) continue;
    terminal::complain(fmt::format("{} offers no tools ({}): {}", server["name"].text(),
                                   server["state"].text(), server["reason"].text()));
    code = failed;
  }
  co_return code;
}

}  // namespace mcpd::commands
