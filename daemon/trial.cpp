#include "daemon/trial.h"

namespace mcpd {
namespace {

using namespace std::chrono_literals;

// npx and uvx download a server at its first start.
constexpr auto patience = 1min;

Task<> until_started(const mcp::Pool& pool) {
  while (std::ranges::contains(pool.status(), mcp::State::starting, &mcp::Status::state)) {
    co_await sleep_for(20ms);
  }
}

}  // namespace

config::Config load_quietly(config::Loader& loader) {
  config::Config config = loader.load();
  log::set_level(config.log_level == log::Level::debug ? log::Level::debug : log::Level::error);
  return config;
}

Task<> start_servers(mcp::Pool& pool, std::vector<config::Server> servers) {
  for (auto& server : servers) server.lazy = false;
  pool.configure(servers);
  co_await within(patience, until_started(pool));
}

Task<Trial> try_servers(const config::Loader& loader, std::vector<config::Server> servers) {
  mcp::Pool pool(co_await asio::this_coro::executor, loader.self(),
                 loader.environment().state_folder());
  co_await start_servers(pool, std::move(servers));
  Trial trial{.servers = pool.status(),
              .toolbox = std::make_shared<tools::Toolbox>(pool.offerings())};
  co_await pool.stop();
  co_return trial;
}

}  // namespace mcpd
