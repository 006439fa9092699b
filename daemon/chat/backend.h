#pragma once

#include "base/http_client.h"
#include "daemon/daemon.h"

namespace mcpd::chat {

// The daemon that a chat talks to: the running one, or one inside this process.
class Backend {
 public:
  Backend(config::Loader loader, config::Config config)
      : loader_(std::move(loader)), config_(std::move(config)) {}

  // Takes the running daemon, unless a flag asks for something that it does not have.
  Task<> start();
  // Must be awaited before destruction.
  Task<> stop();

  const config::Config& config() const { return config_; }
  const config::Environment& environment() const { return loader_.environment(); }
  std::string address() const { return client_->url().origin(); }
  bool is_own() const { return daemon_.has_value(); }

  // A GET, or with a body a POST. Any status but 200 throws Error.
  Task<http::Response> send(std::string path, std::optional<json::object> body = {},
                            http::Headers headers = {});
  Task<json::value> ask(std::string path, std::optional<json::object> body = {});

  // What /mcpd/tools says.
  Task<json::value> tools();
  // The servers, started. /mcpd/ is read-only, so beside a running daemon these are copies.
  Task<mcp::Pool*> servers();

 private:
  Task<bool> running_daemon_fits() const;

  config::Loader loader_;
  config::Config config_;
  std::optional<Daemon> daemon_;
  std::optional<mcp::Pool> copies_;
  std::optional<http::Client> client_;
};

}  // namespace mcpd::chat
