#pragma once

#include "base/worker.h"
#include "config/loader.h"
#include "proxy/http/server.h"

namespace mcpd {

// The servers, the loop and the port, under one config.
class Daemon {
 public:
  // Is listening, with its servers starting, when it returns. Throws Error.
  Daemon(const Executor& executor, config::Loader loader);

  // With the real port, if 0 was asked for.
  config::Listen address() const { return server_.address(); }
  size_t connections() const { return server_.connections(); }
  const config::Loader& loader() const { return loader_; }
  mcp::Pool& pool() { return pool_; }
  loop::Loop& loop() { return loop_; }
  std::chrono::system_clock::time_point start_time() const { return start_time_; }
  // Why the last reload kept the old config; empty if it did not.
  const std::string& config_problem() const { return config_problem_; }

  // One at a time.
  Task<> reload();

  // Gives requests in flight `grace` to finish. Must be awaited before destruction.
  Task<> stop(Clock::duration grace);

 private:
  void adopt(const config::Config& config, const config::Config& previous);

  config::Loader loader_;
  Worker file_reader_;
  mcp::Pool pool_;
  loop::Loop loop_;
  proxy::Server server_;
  std::chrono::system_clock::time_point start_time_ = std::chrono::system_clock::now();
  std::string config_problem_;
};

}  // namespace mcpd
