#include "base/async.h"

#include <gmock/gmock.h>

#include "base/error.h"
#include "base/worker.h"
#include "tests/support/run.h"

namespace mcpd {
namespace {

using namespace std::chrono_literals;

Task<> fail() {
  co_await sleep_for(0ms);
  throw Error("broken");
}

Task<> wait_then_set(Signal& signal, bool& flag) {
  co_await signal.wait();
  flag = true;
}

TEST(Async, TheWinnerOfARaceDecidesItsOutcome) {
  testing::run([]() -> Task<> {
    EXPECT_TRUE(co_await race(sleep_for(0ms), forever()));
    EXPECT_FALSE(co_await within(0ms, forever()));
  }());
  EXPECT_THROW(testing::run([]() -> Task<> { co_await race(forever(), fail()); }()), Error);
}

TEST(Async, OneFailureEndsAll) {
  std::vector<Task<>> tasks;
  tasks.push_back(forever());
  tasks.push_back(fail());
  EXPECT_THROW(testing::run(all(std::move(tasks))), Error);
}

TEST(Async, ACancelledJobDoesNotGoOnEvenIfNotified) {
  testing::run([]() -> Task<> {
    Signal signal;
    bool notified = false;
    bool cancelled_went_on = false;
    Job kept(co_await asio::this_coro::executor, wait_then_set(signal, notified));
    Job cancelled(co_await asio::this_coro::executor, wait_then_set(signal, cancelled_went_on));
    co_await sleep_for(1ms);
    signal.notify();
    cancelled.cancel();
    co_await kept.join();
    co_await cancelled.join();
    EXPECT_TRUE(notified);
    EXPECT_FALSE(cancelled_went_on);
  }());
}

TEST(Worker, ReturnsResultsAndFailures) {
  Worker worker;
  EXPECT_THROW(testing::run([](Worker& worker) -> Task<> {
                 EXPECT_EQ(co_await worker.run([] { return 7; }), 7);
                 co_await worker.run([]() -> int { throw Error("broken"); });
               }(worker)),
               Error);
}

}  // namespace
}  // namespace mcpd
