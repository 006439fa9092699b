#include "proxy/loop/memory.h"

#include <atomic>

#include <boost/scope/scope_exit.hpp>

namespace mcpd::loop {
namespace {

// Rows wait this long to share a transaction, which costs far more than a row. A kill loses them.
constexpr auto batch_delay = std::chrono::milliseconds(100);
constexpr size_t max_batch_rows = 512;
// A stalled disk costs memory of chats, not of the machine.
constexpr size_t max_backlog_bytes = 64 << 20;

}  // namespace

// Rows on their way to the worker.
struct Memory::Queue : std::enable_shared_from_this<Queue> {
  Queue(Worker& worker, std::shared_ptr<Stores> stores)
      : worker(worker), stores(std::move(stores)) {}

  void write() {
    if (disk_rows.empty() && ram_rows.empty()) return;
    worker.post([self = shared_from_this(), disk = std::exchange(disk_rows, {}),
                 ram = std::exchange(ram_rows, {}), bytes = std::exchange(unposted_bytes, 0)] {
      if (!disk.empty()) self->stores->add(disk, true);
      if (!ram.empty()) self->stores->add(ram, false);
      self->backlog_bytes -= bytes;
    });
  }

  Worker& worker;
  std::shared_ptr<Stores> stores;
  std::vector<Store::Row> disk_rows;
  std::vector<Store::Row> ram_rows;
  size_t unposted_bytes = 0;
  std::atomic<size_t> backlog_bytes = 0;
  bool closed = false;  // the worker may be gone
};

Memory::Memory(const Executor& executor, Worker& worker, const std::filesystem::path& folder)
    : executor_(executor),
      worker_(worker),
      stores_(std::make_shared<Stores>(folder)),
      queue_(std::make_shared<Queue>(worker, stores_)),
      pruner_(executor, prune_hourly(queue_)) {}

Memory::~Memory() {
  queue_->write();
  queue_->closed = true;
}

Task<> Memory::write_later(std::shared_ptr<Queue> queue) {
  co_await sleep_for(batch_delay);
  queue->write();
}

Task<> Memory::prune_hourly(std::shared_ptr<Queue> queue) {
  while (true) {
    co_await sleep_for(std::chrono::hours(1));
    if (queue->closed) co_return;
    queue->worker.post([stores = queue->stores] { stores->prune(); });
  }
}

void Memory::configure(const config::State& state) {
  const Store::Limits limits{.age = std::chrono::days(state.memory_days),
                             .bytes = int64_t{state.memory_megabytes} << 20};
  worker_.post([stores = stores_, limits] {
    stores->set_limits(limits);
    stores->prune();
  });
}

Task<Found> Memory::find(std::vector<Wanted> wanted) {
  if (wanted.empty()) co_return Found();
  queue_->write();
  co_return co_await worker_.run(
      [stores = stores_, wanted = std::move(wanted)] { return stores->find(wanted); });
}

void Memory::enqueue(Store::Row row, config::Memory mode) {
  const size_t bytes = row.key.size() + row.record.size();
  if (queue_->backlog_bytes + bytes > max_backlog_bytes) {
    return log::warn("a turn is not remembered: storage is too far behind");
  }
  queue_->backlog_bytes += bytes;
  queue_->unposted_bytes += bytes;
  auto& rows = mode == config::Memory::disk ? queue_->disk_rows : queue_->ram_rows;
  rows.push_back(std::move(row));
  if (rows.size() >= max_batch_rows) return queue_->write();
  if (!writer_.running()) writer_ = Job(executor_, write_later(queue_));
}

void Memory::keep_reply(std::string key, const Record& record, config::Memory mode) {
  enqueue(Store::Row::for_reply(std::move(key), record), mode);
}

void Memory::keep_servers(std::string_view key_before, const Names& servers, config::Memory mode) {
  enqueue(Store::Row::for_servers(key_before, servers), mode);
}

Task<> Memory::keep_question(Question question, std::string binding, config::Memory mode) {
  co_await worker_.run(
      [stores = stores_, question = std::move(question), binding = std::move(binding), mode] {
        stores->add(question, binding, mode == config::Memory::disk);
        return true;
      });
}

Task<> Memory::exclusively(std::string reference, Task<> work) {
  while (!busy_references_.insert(reference).second) co_await reference_freed_.wait();
  const boost::scope::scope_exit release([&] {
    busy_references_.erase(reference);
    reference_freed_.notify();
  });
  co_await std::move(work);
}

Task<Stores::Claim> Memory::claim(std::string reference, size_t position) {
  return worker_.run([stores = stores_, reference = std::move(reference), position] {
    return stores->claim(reference, position);
  });
}

void Memory::keep_result(std::string reference, size_t position, tools::ResultText result) {
  worker_.post([stores = stores_, reference = std::move(reference), position,
                result = std::move(result)] { stores->set_result(reference, position, result); });
}

}  // namespace mcpd::loop
