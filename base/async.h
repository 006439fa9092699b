#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <vector>

#include <boost/asio/any_io_executor.hpp>
#include <boost/asio/awaitable.hpp>

// Everything here belongs to the one I/O thread. A cancelled task gets a
// boost::system::system_error from the co_await it is in, or else from its next one.
namespace mcpd {

namespace asio = boost::asio;

template <class T = void>
using Task = asio::awaitable<T>;
using Executor = asio::any_io_executor;
using Clock = std::chrono::steady_clock;

Task<> sleep_for(Clock::duration duration);

// Ends only by cancellation.
Task<> forever();

// Throws if the calling task has been cancelled: tells that apart from a failed operation.
Task<> throw_if_cancelled();

// Runs both until one returns or throws, then cancels the other and waits for it to unwind.
// Returns whether `first` won, or rethrows what the winner threw.
Task<bool> race(Task<> first, Task<> second);

// Runs all side by side. The first to throw cancels the rest, and is rethrown once they end.
Task<> all(std::vector<Task<>> tasks);

// Returns false if `task` ran out of time and was cancelled.
Task<bool> within(Clock::duration limit, Task<> task);

// Lets a task with a result take part in `race` or `all`.
template <class T>
Task<> store_result(Task<T> task, std::optional<T>& result) {
  result.emplace(co_await std::move(task));
}

// Returns nothing if `task` ran out of time and was cancelled.
template <class T>
Task<std::optional<T>> within(Clock::duration limit, Task<T> task) {
  std::optional<T> result;
  co_await within(limit, store_result(std::move(task), result));
  co_return result;
}

// A condition variable for tasks. It keeps no state, so wait in a loop on the real condition.
// It must outlive its waiters.
class Signal {
 public:
  Signal() = default;
  Signal(const Signal&) = delete;
  Signal& operator=(const Signal&) = delete;

  Task<> wait();
  // Returns false at the deadline.
  Task<bool> wait_until(Clock::time_point deadline);
  void notify();

 private:
  struct Waiter;
  std::vector<Waiter*> waiters_;
};

// A task in the background, cancelled when its handle goes. It unwinds later, so the task must
// own what it touches, or its owner must `join` it first. A stray exception is logged.
class Job {
 public:
  Job() = default;
  Job(const Executor& executor, Task<> task);
  Job(Job&&) noexcept = default;
  Job& operator=(Job&& other) noexcept;
  ~Job() { cancel(); }

  bool running() const;
  void cancel();
  Task<> join();
  // Lets the task run to its end without a handle.
  void detach() { state_.reset(); }

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace mcpd
