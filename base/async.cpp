#include "base/async.h"

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/deferred.hpp>
#include <boost/asio/experimental/parallel_group.hpp>
#include <boost/asio/steady_timer.hpp>

#include "base/log.h"

namespace mcpd {
namespace {

// Runs `tasks` until `condition` cancels the rest. Returns the order in which they ended, and
// what each threw.
template <class Condition>
auto run_group(const Executor& executor, std::vector<Task<>> tasks, Condition condition) {
  std::vector<decltype(asio::co_spawn(executor, Task<>(), asio::deferred))> operations;
  operations.reserve(tasks.size());
  for (auto& task : tasks) {
    operations.push_back(asio::co_spawn(executor, std::move(task), asio::deferred));
  }
  return asio::experimental::make_parallel_group(std::move(operations))
      .async_wait(condition, asio::deferred);
}

// A time limit is nearly always cancelled, and an exception would cost more than most tasks.
Task<> sleep_unless_cancelled(Clock::duration duration) {
  asio::steady_timer timer(co_await asio::this_coro::executor, duration);
  co_await timer.async_wait(asio::as_tuple);
}

}  // namespace

Task<> sleep_for(Clock::duration duration) {
  asio::steady_timer timer(co_await asio::this_coro::executor, duration);
  co_await timer.async_wait();
}

Task<> forever() {
  Signal never;
  co_await never.wait();
}

Task<> throw_if_cancelled() {
  const auto state = co_await asio::this_coro::cancellation_state;
  if (state.cancelled() != asio::cancellation_type::none) {
    throw boost::system::system_error(asio::error::operation_aborted);
  }
}

Task<bool> race(Task<> first, Task<> second) {
  std::vector<Task<>> tasks;
  tasks.push_back(std::move(first));
  tasks.push_back(std::move(second));
  const Executor executor = co_await asio::this_coro::executor;
  const auto [order, thrown] =
      co_await run_group(executor, std::move(tasks), asio::experimental::wait_for_one());
  if (thrown[order[0]]) std::rethrow_exception(thrown[order[0]]);
  co_return order[0] == 0;
}

Task<> all(std::vector<Task<>> tasks) {
  if (tasks.empty()) co_return;
  if (tasks.size() == 1) co_return co_await std::move(tasks[0]);
  const Executor executor = co_await asio::this_coro::executor;
  const auto [order, thrown] =
      co_await run_group(executor, std::move(tasks), asio::experimental::wait_for_one_error());
  for (const size_t index : order) {
    if (thrown[index]) std::rethrow_exception(thrown[index]);
  }
}

Task<bool> within(Clock::duration limit, Task<> task) {
  if (co_await race(std::move(task), sleep_unless_cancelled(limit))) co_return true;
  co_await throw_if_cancelled();
  co_return false;
}

struct Signal::Waiter {
  Waiter(Signal& owner, const Executor& executor, Clock::time_point deadline)
      : signal(&owner), timer(executor, deadline) {
    owner.waiters_.push_back(this);
  }
  ~Waiter() {
    if (signal) std::erase(signal->waiters_, this);
  }

  Signal* signal;  // null once notified
  asio::steady_timer timer;
};

Task<> Signal::wait() { co_await wait_until(Clock::time_point::max()); }

Task<bool> Signal::wait_until(Clock::time_point deadline) {
  Waiter waiter(*this, co_await asio::this_coro::executor, deadline);
  co_await waiter.timer.async_wait(asio::as_tuple);
  co_await throw_if_cancelled();
  co_return waiter.signal == nullptr;
}

void Signal::notify() {
  for (Waiter* waiter : waiters_) {
    waiter->signal = nullptr;
    waiter->timer.cancel();
  }
  waiters_.clear();
}

struct Job::State {
  asio::cancellation_signal cancellation;
  Signal ended;
  bool running = true;
  bool cancelled = false;
};

Job::Job(const Executor& executor, Task<> task) : state_(std::make_shared<State>()) {
  auto on_end = [state = state_](const std::exception_ptr& thrown) {
    state->running = false;
    state->ended.notify();
    if (!thrown || state->cancelled) return;
    try {
      std::rethrow_exception(thrown);
    } catch (const std::exception& error) {
      log::error("a background task failed: {}", error.what());
    }
  };
  asio::co_spawn(executor, std::move(task),
                 asio::bind_cancellation_slot(state_->cancellation.slot(), std::move(on_end)));
}

Job& Job::operator=(Job&& other) noexcept {
  cancel();
  state_ = std::move(other.state_);
  return *this;
}

bool Job::running() const { return state_ && state_->running; }

void Job::cancel() {
  if (!running() || std::exchange(state_->cancelled, true)) return;
  state_->cancellation.emit(asio::cancellation_type::terminal);
}

Task<> Job::join() {
  const auto state = state_;
  while (state && state->running) co_await state->ended.wait();
}

}  // namespace mcpd
