#pragma once

#include "base/async.h"

namespace mcpd::proxy {

// What clients may take. docs/reliability.md lists these; tests lower them.
struct Limits {
  size_t connections = 4096;
  // A chat's body is held whole, since it must be parsed. A relayed body has no limit.
  size_t body_bytes = 128 << 20;
  size_t all_bodies_bytes = 512 << 20;

  // Time is counted in ticks of one shared timer, so that no request or token has to set its own.
  Clock::duration tick = std::chrono::seconds(1);
  int idle_ticks = 600;   // between requests; longer than clients keep a connection
  int head_ticks = 30;    // for the whole head
  int body_ticks = 60;    // for each piece of the body
  int write_ticks = 600;  // for a client that has stopped reading
  int linger_ticks = 30;  // for a refused client to finish sending
  int silence_ticks = 8;  // before a stream gets a keep-alive
};

}  // namespace mcpd::proxy
