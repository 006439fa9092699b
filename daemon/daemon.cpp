#include "daemon/daemon.h"

#include "base/files.h"
#include "base/secrets.h"
#include "config/address.h"
#include "daemon/routes.h"

namespace mcpd {
namespace {

std::shared_ptr<const config::Config> first_config(config::Loader& loader) {
  auto config = std::make_shared<const config::Config>(loader.load());
  log::set_level(config->log_level);
  // Chats work without it.
  try {
    make_private_folder(loader.environment().state_folder());
  } catch (const Error& error) {
    log::warn("{}", error.what());
  }
  return config;
}

}  // namespace

Daemon::Daemon(const Executor& executor, config::Loader loader)
    : loader_(std::move(loader)),
      pool_(executor, loader_.self(), loader_.environment().state_folder()),
      loop_(executor, first_config(loader_), pool_, loader_.environment().state_folder()),
      server_(executor, loop_.config()->listen, loop_,
              [this](std::string_view path) { return answer_own_route(*this, path); }) {
  adopt(*loop_.config(), {});
}

Task<> Daemon::reload() {
  try {
    const auto next = std::make_shared<const config::Config>(
        co_await file_reader_.run([this] { return loader_.load(); }));
    // The port stays where it is, whatever the file now says.
    if (const auto safe = config::check_exposure(*next, address()); !safe) {
      throw Error("{}: until a restart, {}", loader_.file().string(), safe.error());
    }
    const auto previous = loop_.config();
    if (next->listen != previous->listen && next->listen != address()) {
      log::warn("listen takes effect after a restart");
    }
    loop_.configure(next);
    adopt(*next, *previous);
    config_problem_.clear();
    log::info("reloaded the config");
  } catch (const Error& error) {
    config_problem_ = redact(error.what());
    log::error("keeping the old config: {}", config_problem_);
  }
}

void Daemon::adopt(const config::Config& config, const config::Config& previous) {
  log::set_level(config.log_level);
  for (const auto& warning : config.warnings) {
    if (!std::ranges::contains(previous.warnings, warning)) log::warn("{}", warning);
  }
  pool_.configure(config.servers);
}

Task<> Daemon::stop(Clock::duration grace) {
  co_await server_.stop(grace);
  co_await pool_.stop();
}

}  // namespace mcpd
