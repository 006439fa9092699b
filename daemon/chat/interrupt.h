#pragma once

#include "base/async.h"
#include "base/error.h"

namespace mcpd::chat {

class Interrupted : public Error {
 public:
  Interrupted() : Error("Stopped.") {}
};

// Ctrl-C cancels `task`, and this then throws Interrupted.
Task<> interruptible(Task<> task);

template <class T>
Task<T> interruptible(Task<T> task) {
  std::optional<T> result;
  co_await interruptible(store_result(std::move(task), result));
  co_return std::move(*result);
}

}  // namespace mcpd::chat
