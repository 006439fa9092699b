#include "base/worker.h"

#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>

namespace mcpd {

struct Worker::Thread {
  asio::thread_pool pool{1};
};

Worker::Worker() : thread_(std::make_unique<Thread>()) {}

Worker::~Worker() { thread_->pool.join(); }

void Worker::post(std::function<void()> work) { asio::post(thread_->pool, std::move(work)); }

Task<> Worker::complete(std::function<void()> work) {
  struct Completion {
    std::exception_ptr thrown;
    Signal done;
  };
  const auto completion = std::make_shared<Completion>();
  post([completion, work = std::move(work), home = co_await asio::this_coro::executor] {
    try {
      work();
    } catch (...) {
      completion->thrown = std::current_exception();
    }
    asio::post(home, [completion] { completion->done.notify(); });
  });
  co_await completion->done.wait();
  if (completion->thrown) std::rethrow_exception(completion->thrown);
}

}  // namespace mcpd
