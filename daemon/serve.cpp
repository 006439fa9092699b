#include <boost/asio/signal_set.hpp>

#include "config/address.h"
#include "daemon/commands.h"
#include "daemon/daemon.h"
#include "daemon/service_manager.h"

namespace mcpd::commands {
namespace {

using namespace std::chrono_literals;

// The units in systemd/ and launchd/ wait longer than this before they kill.
constexpr auto stop_grace = 20s;
// A stat of each file: it works on every system, through links, and for a folder yet to be made.
constexpr auto file_check_interval = 2s;
// An editor may empty a file before it writes it.
constexpr auto file_settling_time = 200ms;

Task<> receive(asio::signal_set& signals) { co_await signals.async_wait(); }

Task<> files_changed(const config::Loader& loader) {
  std::string seen = loader.loaded_version();
  while (true) {
    const bool differs = seen != loader.loaded_version();
    co_await sleep_for(differs ? file_settling_time : file_check_interval);
    const std::string before = std::exchange(seen, loader.current_version());
    if (differs && seen == before) co_return;
  }
}

std::string summary(const Daemon& daemon) {
  if (!daemon.config_problem().empty()) return "keeping the old config: " + daemon.config_problem();
  return "listening on http://" + config::to_string(daemon.address());
}

Task<> keep_configured(Daemon& daemon, asio::signal_set& hang_up, const ServiceManager& manager) {
  while (true) {
    co_await race(receive(hang_up), files_changed(daemon.loader()));
    manager.reloading();
    co_await daemon.reload();
    manager.ready(summary(daemon));
  }
}

}  // namespace

Task<int> serve(config::Loader loader) {
  const Executor executor = co_await asio::this_coro::executor;
  asio::signal_set stop(executor, SIGTERM, SIGINT);
  asio::signal_set hang_up(executor, SIGHUP);
  const ServiceManager manager(loader.environment());

  Daemon daemon(executor, std::move(loader));
  log::info("{}", summary(daemon));
  manager.ready(summary(daemon));

  Job watchdog(executor, manager.keep_alive());
  co_await race(receive(stop), keep_configured(daemon, hang_up, manager));

  stop.remove(SIGINT);  // a second Ctrl-C does not wait; the watcher then ends the servers
  manager.stopping();
  if (const auto turns = daemon.loop().history().active_turns; turns > 0) {
    log::info("stopping; chats in flight ({}) get {} s to finish", turns, stop_grace.count());
  }
  co_await daemon.stop(stop_grace);
  watchdog.cancel();
  co_await watchdog.join();
  co_return 0;
}

}  // namespace mcpd::commands
