#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <type_traits>

#include "base/async.h"

namespace mcpd {

// A thread for work that would block the I/O thread. Work runs in the order given, and what is
// queued still runs when the worker is destroyed.
class Worker {
 public:
  Worker();
  ~Worker();

  // `work` must not throw.
  void post(std::function<void()> work);

  // Returns or rethrows what `work` does. Cancelling ends the wait but not the work, which must
  // therefore own what it touches.
  template <class Work, class T = std::invoke_result_t<Work>>
  Task<T> run(Work work) {
    const auto result = std::make_shared<std::optional<T>>();
    co_await complete([result, work = std::move(work)]() mutable { result->emplace(work()); });
    co_return std::move(**result);
  }

 private:
  Task<> complete(std::function<void()> work);

  struct Thread;
  std::unique_ptr<Thread> thread_;
};

}  // namespace mcpd
