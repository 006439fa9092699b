#include <boost/asio/ip/tcp.hpp>

#include "base/secrets.h"
#include "base/text.h"
#include "config/address.h"
#include "daemon/client.h"
#include "daemon/commands.h"
#include "daemon/findings.h"
#include "daemon/terminal.h"
#include "daemon/trial.h"

namespace mcpd::commands {
namespace {

using Level = Finding::Level;
using terminal::Colour;

constexpr auto ollama_patience = std::chrono::seconds(30);

boost::system::error_code try_binding(const Executor& executor, const config::Listen& listen) {
  const asio::ip::tcp::endpoint endpoint(asio::ip::make_address(listen.host), listen.port);
  try {
    asio::ip::tcp::acceptor acceptor(executor, endpoint.protocol());
    acceptor.set_option(asio::socket_base::reuse_address(true));
    acceptor.bind(endpoint);
    return {};
  } catch (const boost::system::system_error& error) {
    return error.code();
  }
}

class Examination {
 public:
  explicit Examination(config::Loader loader) : loader_(std::move(loader)) {}

  Task<Findings> run() {
    if (check_config()) {
      co_await check_port();
      co_await check_servers();
      co_await check_ollama();
    }
    co_return findings_;
  }

 private:
  bool check_config() {
    try {
      config_ = load_quietly(loader_);
    } catch (const Error& error) {
      findings_.push_back(
          {Level::problem, "config", error.what(), "Correct that, and run doctor again."});
      return false;
    }
    const std::string file = loader_.file();
    findings_.push_back(std::filesystem::exists(file)
                            ? Finding{Level::ok, "config", file}
                            : Finding{Level::note, "config",
                                      "none at " + file + ", so only the clock runs",
                                      "`ollama-mcpd init` writes one."});
    for (const auto& warning : config_.warnings) {
      findings_.push_back(
          {Level::warning, "config", warning, "Correct the file, or the line that names it."});
    }
    return true;
  }

  Task<> check_port() {
    const std::string address = config::to_string(config_.listen);
    const auto error = try_binding(co_await asio::this_coro::executor, config_.listen);
    if (!error) {
      findings_.push_back({Level::note, "port", address + " is free, so the daemon is not running",
                           "Start it with `ollama-mcpd serve` or `ollama-mcpd service install`."});
      co_return;
    }
    std::string reason = error.message();
    try {
      if (error == asio::error::address_in_use) {
        const auto status = co_await ask_daemon(config_, "/mcpd/status");
        if (status && JsonView(*status)["servers"]) co_return check_daemon(*status);
      }
    } catch (const Error& refusal) {
      reason += fmt::format("; {}", refusal.what());
    }
    findings_.push_back(
        {Level::problem, "port", fmt::format("cannot listen on {}: {}", address, reason),
         "Stop the program that has the port, or set another address in `listen`."});
  }

  void check_daemon(JsonView status) {
    findings_.push_back(
        {Level::ok, "port", "the daemon is running on " + status["listen"].string()});
    if (status["config_file"].text() != loader_.file().string()) {
      findings_.push_back({Level::warning, "daemon",
                           "its config is " + status["config_file"].string(),
                           "Check that one with --config."});
    }
    if (const auto error = status["config_error"].string(); !error.empty()) {
      findings_.push_back({Level::problem, "daemon", "keeps its old config: " + error,
                           "Correct that, or restart it from this shell."});
    }
    if (const auto error = status["storage_error"].string(); !error.empty()) {
      findings_.push_back({Level::problem, "daemon", error,
                           "Check the space and the permissions of its state folder."});
    }
    // A service has its own PATH and variables, so a server may fail only there.
    for (const JsonView server : status["servers"].array()) {
      if (server["reason"].text().empty() || server["tools"].integer() > 0) continue;
      down_in_daemon_[server["name"].string()] = server["reason"].string();
    }
  }

  Task<> check_servers() {
    const Trial trial = co_await try_servers(loader_, config_.servers);
    for (const config::Server& server : config_.servers) {
      const auto& status = *std::ranges::find(trial.servers, server.name, &mcp::Status::name);
      std::ranges::move(judge_server(server, status, *trial.toolbox),
                        std::back_inserter(findings_));
      if (status.state == mcp::State::ready && down_in_daemon_.contains(server.name)) {
        findings_.push_back(
            {Level::problem, "server " + server.name,
             "starts here, but not in the daemon: " + down_in_daemon_[server.name],
             "Restart the daemon from this shell, or run `ollama-mcpd service install` again."});
      }
    }
    for (const auto& tool : trial.toolbox->tools()) catalog_tokens_ += tool.tokens;
  }

  Task<> check_ollama() {
    ollama::Upstream upstream(config_.ollama);
    std::string failure = upstream.address() + " does not answer in time";
    try {
      if (co_await within(ollama_patience, check_models(upstream))) co_return;
    } catch (const Error& error) {
      failure = error.what();
    }
    findings_.push_back({Level::problem, "ollama", failure,
                         "Start it with `ollama serve`, or give its address in OLLAMA_URL or as "
                         "`url` under [ollama]."});
  }

  Task<> check_models(ollama::Upstream& upstream) {
    const json::value version = co_await upstream.ask("/api/version");
    const json::value installed = co_await upstream.ask("/api/tags");
    findings_.push_back(
        {Level::ok, "ollama",
         fmt::format("{} at {}", JsonView(version)["version"].text(), upstream.address())});

    std::vector<std::string> names;
    for (const JsonView model : JsonView(installed)["models"].array())
      names.push_back(model["name"].string());
    if (names.empty()) {
      findings_.push_back(
          {Level::problem, "ollama", "has no model", "Get one: `ollama pull qwen3:4b`."});
    }
    for (const std::string& name : {config_.ollama.model, config_.ollama.embedding_model}) {
      const auto is_it = [&](const auto& each) {
        return equal_ignoring_case(each, name) || equal_ignoring_case(each, name + ":latest");
      };
      if (!name.empty() && std::ranges::none_of(names, is_it)) names.push_back(name);
    }
    for (const std::string& name : names) findings_.push_back(co_await check_model(upstream, name));
  }

  Task<Finding> check_model(ollama::Upstream& upstream, std::string name) const {
    try {
      const auto model =
          co_await ollama::Models::peek(upstream, name, config_.ollama.num_ctx.value_or(0));
      co_return judge_model(name, model, config_, catalog_tokens_);
    } catch (const ollama::Refusal& refusal) {
      co_return Finding{Level::problem, "model " + name, refusal.what(),
                        fmt::format("Get it: `ollama pull {}`.", name)};
    }
  }

  config::Loader loader_;
  config::Config config_;
  std::map<std::string, std::string> down_in_daemon_;
  int64_t catalog_tokens_ = 0;
  Findings findings_;
};

constexpr std::string_view level_names[] = {"ok", "note", "warning", "problem"};

void print_text(const Findings& findings) {
  static constexpr Colour colours[] = {Colour::green, Colour::none, Colour::yellow, Colour::red};
  for (const Finding& finding : findings) {
    const auto level = std::to_underlying(finding.level);
    fmt::println("{} {}: {}", paint(colours[level], fmt::format("{:<8}", level_names[level])),
                 paint(Colour::bold, finding.subject), printable(redact(finding.message)));
    for (const auto& line : finding.last_stderr)
      fmt::println("{:8} | {}", "", paint(Colour::dim, redact(line)));
    if (!finding.advice.empty()) fmt::println("{:8} {}", "", printable(redact(finding.advice)));
  }
}

void print_json(const Findings& findings, bool healthy) {
  json::array list;
  for (const Finding& finding : findings) {
    list.push_back(json::object{{"level", level_names[std::to_underlying(finding.level)]},
                                {"subject", finding.subject},
                                {"message", redact(finding.message)},
                                {"advice", redact(finding.advice)},
                                {"stderr", json::value_from(finding.last_stderr)}});
  }
  terminal::print_json(json::object{{"ok", healthy}, {"findings", std::move(list)}});
}

}  // namespace

Task<int> doctor(config::Loader loader, Format format) {
  Examination examination(std::move(loader));
  const Findings findings = co_await examination.run();
  const bool healthy = !std::ranges::contains(findings, Level::problem, &Finding::level);
  format == Format::json ? print_json(findings, healthy) : print_text(findings);
  co_return healthy ? 0 : failed;
}

}  // namespace mcpd::commands
