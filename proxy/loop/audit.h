#pragma once

#include <filesystem>
#include <memory>

#include "base/worker.h"
#include "proxy/loop/call.h"
#include "proxy/loop/request.h"

namespace mcpd::loop {

// One JSON line for each call, in audit.jsonl.
class Audit {
 public:
  struct Entry {
    const Caller& caller;
    std::string_view model;
    const Call& call;
    std::string_view outcome;
    Clock::duration duration{};
  };

  Audit(Worker& worker, const std::filesystem::path& folder);

  void write(const Entry& entry, const config::State& settings);
  // Why the last line could not be written; empty if it was.
  std::string problem() const;

 private:
  struct File;

  Worker& worker_;
  std::shared_ptr<File> file_;
};

}  // namespace mcpd::loop
