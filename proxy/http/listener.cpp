#include "proxy/http/listener.h"

#include "base/log.h"

namespace mcpd::proxy {
namespace {

using asio::ip::tcp;

// So many connections past the limit are told why; further ones wait in the system's backlog.
constexpr size_t max_surplus = 16;
constexpr auto accept_pause = std::chrono::milliseconds(100);

tcp::acceptor open_acceptor(const Executor& executor, const config::Listen& listen) {
  try {
    return {executor, tcp::endpoint(asio::ip::make_address(listen.host), listen.port)};
  } catch (const boost::system::system_error& error) {
    const bool taken = error.code() == asio::error::address_in_use;
    throw Error("cannot listen on {} port {}: {}. {} another address with --listen", listen.host,
                listen.port, error.code().message(),
                taken ? "Stop the program that has it, or choose" : "Choose");
  }
}

}  // namespace

Listener::Listener(const Executor& executor, const config::Listen& listen, Limits limits,
                   Handler handler)
    : acceptor_(open_acceptor(executor, listen)),
      endpoint_(acceptor_.local_endpoint()),
      handler_(std::move(handler)),
      commons_{.limits = limits},
      accepting_(executor, accept_all()),
      timekeeping_(executor, keep_time()) {}

Task<> Listener::accept_all() {
  const size_t limit = commons_.limits.connections;
  for (bool failing = false;;) {
    while (connections() >= limit + max_surplus) {
      evict_one();
      co_await closed_.wait_until(Clock::now() + accept_pause);
    }
    tcp::endpoint peer;
    auto [error, socket] = co_await acceptor_.async_accept(peer, asio::as_tuple);
    co_await throw_if_cancelled();
    if (error) {
      if (!std::exchange(failing, true)) log::warn("cannot accept a client: {}", error.message());
      evict_one();  // the usual cause is a lack of descriptors
      co_await closed_.wait_until(Clock::now() + accept_pause);
      continue;
    }
    failing = false;
    const bool surplus = connections() >= limit && !evict_one();
    const auto connection = connections_.emplace(connections_.end(), std::move(socket),
                                                 peer.address(), commons_, surplus);
    connection->start(serve(connection));
    opened_.notify();
  }
}

Task<> Listener::serve(std::list<Connection>::iterator connection) {
  try {
    co_await handler_(*connection);
  } catch (const std::exception& error) {
    log::debug("connection from {} ended: {}", connection->peer().to_string(), error.what());
  }
  co_await asio::this_coro::reset_cancellation_state();
  co_await connection->close();
  connections_.erase(connection);
  closed_.notify();
}

// Ends the connection that has waited longest for a request, so that idle and slow clients cannot
// keep others out. One that has only just come is spared.
bool Listener::evict_one() {
  const auto oldest = std::ranges::max_element(connections_, {}, &Connection::waiting);
  if (oldest == connections_.end() || oldest->waiting() < 2) return false;
  oldest->cancel();
  return true;
}

Task<> Listener::keep_time() {
  while (true) {
    while (connections_.empty()) co_await opened_.wait();
    co_await sleep_for(commons_.limits.tick);
    for (Connection& connection : connections_) connection.tick();
  }
}

Task<> Listener::until_all_closed() {
  while (!connections_.empty()) co_await closed_.wait();
}

Task<> Listener::stop(Clock::duration grace) {
  commons_.stopping = true;
  accepting_.cancel();
  co_await accepting_.join();
  acceptor_.close();
  for (Connection& connection : connections_) {
    if (connection.waiting()) connection.cancel();
  }
  co_await within(grace, until_all_closed());
  for (Connection& connection : connections_) connection.cancel();
  co_await until_all_closed();
  timekeeping_.cancel();
  co_await timekeeping_.join();
}

}  // namespace mcpd::proxy
