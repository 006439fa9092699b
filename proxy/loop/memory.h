#pragma once

#include <memory>

#include "base/worker.h"
#include "config/config.h"
#include "proxy/loop/stores.h"

namespace mcpd::loop {

// The stores as the I/O thread uses them. A lookup sees every earlier write.
class Memory {
 public:
  Memory(const Executor& executor, Worker& worker, const std::filesystem::path& folder);
  ~Memory();

  void configure(const config::State& state);
  std::string problem() const { return stores_->problem(); }

  Task<Found> find(std::vector<Wanted> wanted);

  // Every reply is kept, with tools or without: else it could be taken for the end of another chat.
  void keep_reply(std::string key, const Record& record, config::Memory mode);
  void keep_servers(std::string_view key_before, const Names& servers, config::Memory mode);
  Task<> keep_question(Question question, std::string binding, config::Memory mode);

  // Runs `work` once no other answer to the same question is being acted on.
  Task<> exclusively(std::string reference, Task<> work);
  Task<Stores::Claim> claim(std::string reference, size_t position);
  void keep_result(std::string reference, size_t position, tools::ResultText result);

 private:
  struct Queue;

  void enqueue(Store::Row row, config::Memory mode);
  static Task<> write_later(std::shared_ptr<Queue> queue);
  static Task<> prune_hourly(std::shared_ptr<Queue> queue);

  Executor executor_;
  Worker& worker_;
  std::shared_ptr<Stores> stores_;
  std::shared_ptr<Queue> queue_;
  Job writer_;
  Job pruner_;
  Names busy_references_;
  Signal reference_freed_;
};

}  // namespace mcpd::loop
