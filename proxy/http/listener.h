#pragma once

#include <list>

#include "config/config.h"
#include "proxy/http/connection.h"

namespace mcpd::proxy {

// Accepts connections, keeps their number and their time within the limits, and ends them.
class Listener {
 public:
  // Serves the requests of one connection.
  using Handler = std::function<Task<>(Connection&)>;

  // Throws Error if it cannot listen.
  Listener(const Executor& executor, const config::Listen& listen, Limits limits, Handler handler);

  const asio::ip::tcp::endpoint& endpoint() const { return endpoint_; }
  size_t connections() const { return connections_.size(); }

  // Must be awaited before destruction.
  Task<> stop(Clock::duration grace);

 private:
  Task<> accept_all();
  Task<> serve(std::list<Connection>::iterator connection);
  bool evict_one();
  Task<> keep_time();
  Task<> until_all_closed();

  asio::ip::tcp::acceptor acceptor_;
  asio::ip::tcp::endpoint endpoint_;
  Handler handler_;
  Connection::Commons commons_;
  std::list<Connection> connections_;
  Signal opened_;
  Signal closed_;
  Job accepting_;
  Job timekeeping_;
};

}  // namespace mcpd::proxy
