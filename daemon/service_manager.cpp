#include "daemon/service_manager.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/text.h"

namespace mcpd {

ServiceManager::ServiceManager(const config::Environment& environment)
    : socket_(environment.get("NOTIFY_SOCKET")) {
  if (socket_.starts_with('@')) socket_[0] = '\0';  // Linux's abstract namespace
  const std::string watched = environment.get("WATCHDOG_PID");
  if (watched.empty() || watched == std::to_string(getpid())) {
    const std::string interval = environment.get("WATCHDOG_USEC");
    watchdog_ = std::chrono::microseconds(std::strtoll(interval.c_str(), nullptr, 10));
  }
}

void ServiceManager::ready(std::string_view status) const {
  send("READY=1\nSTATUS=" + printable(abbreviate(status, 500)));
}

void ServiceManager::reloading() const {
  const auto now = std::chrono::floor<std::chrono::microseconds>(Clock::now().time_since_epoch());
  send(fmt::format("RELOADING=1\nMONOTONIC_USEC={}", now.count()));
}

void ServiceManager::stopping() const { send("STOPPING=1"); }

Task<> ServiceManager::keep_alive() const {
  if (watchdog_.count() <= 0) co_await forever();
  while (true) {
    send("WATCHDOG=1");
    co_await sleep_for(watchdog_ / 2);
  }
}

void ServiceManager::send(std::string_view message) const {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (socket_.empty() || socket_.size() >= sizeof address.sun_path) return;
  socket_.copy(address.sun_path, socket_.size());
  const int descriptor = socket(AF_UNIX, SOCK_DGRAM, 0);
  if (descriptor < 0) return;
  sendto(descriptor, message.data(), message.size(), MSG_DONTWAIT,
         reinterpret_cast<const sockaddr*>(&address),
         offsetof(sockaddr_un, sun_path) + socket_.size());
  close(descriptor);
}

}  // namespace mcpd
