#pragma once

#include "base/async.h"
#include "config/environment.h"

namespace mcpd {

// systemd's notification protocol. Without NOTIFY_SOCKET it does nothing.
class ServiceManager {
 public:
  explicit ServiceManager(const config::Environment& environment);

  void ready(std::string_view status) const;
  void reloading() const;
  void stopping() const;

  // Tells the watchdog, if there is one, that the I/O thread still runs. Ends only by cancellation.
  Task<> keep_alive() const;

 private:
  void send(std::string_view message) const;

  std::string socket_;
  std::chrono::microseconds watchdog_{};
};

}  // namespace mcpd
