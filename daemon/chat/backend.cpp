#include "daemon/chat/backend.h"

#include "daemon/client.h"
#include "daemon/terminal.h"
#include "daemon/trial.h"

namespace mcpd::chat {
namespace {

constexpr size_t max_reply_bytes = size_t{64} << 20;

}  // namespace

Task<bool> Backend::running_daemon_fits() const {
  try {
    const auto status = co_await ask_daemon(config_, "/mcpd/status");
    if (!status) co_return false;
    const JsonView daemon = *status;
    const config::Flags& flags = loader_.flags();
    co_return (flags.config.empty() || daemon["config_file"].text() == loader_.file().string()) &&
        (flags.ollama_url.empty() || daemon["ollama"].text() == config_.ollama.url.origin());
  } catch (const Error& error) {
    terminal::complain(fmt::format("warning: {}; starting a daemon for this chat", error.what()));
  }
  co_return false;
}

Task<> Backend::start() {
  if (co_await running_daemon_fits()) {
    client_.emplace(daemon_url(config_.listen));
    co_return;
  }
  config::Flags flags = loader_.flags();
  flags.listen = "127.0.0.1:0";
  if (config_.log_level != log::Level::debug) flags.log_level = "error";
  daemon_.emplace(co_await asio::this_coro::executor,
                  config::Loader(std::move(flags), environment(), loader_.self()));
  client_.emplace(daemon_url(daemon_->address()));
}

Task<> Backend::stop() {
  client_.reset();
  if (daemon_) co_await daemon_->stop({});
  if (copies_) co_await copies_->stop();
}

Task<http::Response> Backend::send(std::string path, std::optional<json::object> body,
                                   http::Headers headers) {
  const std::string text = body ? to_json(*body) : "";
  if (body) headers.add("Content-Type", "application/json");
  if (!config_.api_keys.empty()) headers.add("Authorization", "Bearer " + config_.api_keys[0]);
  try {
    http::Response response = co_await client_->send({.method = body ? "POST" : "GET",
                                                      .target = std::move(path),
                                                      .headers = std::move(headers),
                                                      .body = text});
    if (response.status() == 200) co_return response;
    throw ollama::Refusal(response.status(), co_await response.body().read_all(max_reply_bytes));
  } catch (const http::ConnectError& error) {
    throw Error("the daemon at {} no longer answers: {}", address(), error.what());
  }
}

Task<json::value> Backend::ask(std::string path, std::optional<json::object> body) {
  http::Response response = co_await send(path, std::move(body));
  auto reply = parse_json(co_await response.body().read_all(max_reply_bytes));
  if (!reply) throw Error("the answer to {} is not JSON: {}", path, reply.error());
  co_return std::move(*reply);
}

Task<json::value> Backend::tools() {
  if (daemon_) co_await daemon_->pool().settle();
  co_return co_await ask("/mcpd/tools");
}

Task<mcp::Pool*> Backend::servers() {
  if (!daemon_ && !copies_) {
    copies_.emplace(co_await asio::this_coro::executor, loader_.self(),
                    environment().state_folder());
  }
  mcp::Pool* pool = daemon_ ? &daemon_->pool() : &*copies_;
  co_await start_servers(*pool, config_.servers);
  co_return pool;
}

}  // namespace mcpd::chat
