#include "daemon/chat/interrupt.h"

#include <boost/asio/signal_set.hpp>

namespace mcpd::chat {
namespace {

Task<> ctrl_c() {
  asio::signal_set signals(co_await asio::this_coro::executor, SIGINT);
  co_await signals.async_wait();
}

}  // namespace

Task<> interruptible(Task<> task) {
  if (co_await race(ctrl_c(), std::move(task))) throw Interrupted();
}

}  // namespace mcpd::chat
