#pragma once

#include <filesystem>
#include <memory>

#include "config/config.h"
#include "mcp/pool.h"
#include "proxy/loop/events.h"
#include "proxy/loop/history.h"
#include "proxy/loop/request.h"
#include "proxy/ollama/upstream.h"
#include "proxy/tools/toolbox.h"

namespace mcpd::loop {

struct Services;

// Serves chat turns, and keeps what they share.
class Loop {
 public:
  Loop(const Executor& executor, std::shared_ptr<const config::Config> config, mcp::Pool& pool,
       const std::filesystem::path& state_folder);
  // Waits until what is still to be stored has been.
  ~Loop();

  // Turns that are under way keep the config that they started with.
  void configure(std::shared_ptr<const config::Config> config);
  std::shared_ptr<const config::Config> config() const;
  std::shared_ptr<ollama::Upstream> upstream() const;

  // One whole turn; the sink has its last event, and is flushed, when this returns. Cancelling
  // cancels Ollama's request and the running calls, and leaves a failure in the sink.
  Task<> serve(ChatRequest request, Caller caller, Sink& sink);

  // To be called when a model may have been created, replaced or deleted.
  void forget_models();

  std::shared_ptr<const tools::Toolbox> toolbox();
  const History& history() const;
  // Why memory or the audit log is not working; empty if they are.
  std::string storage_problem() const;

 private:
  std::unique_ptr<Services> services_;
};

// Wipes the stored conversations, whether or not a daemon is using them. Throws Error.
void forget_conversations(const std::filesystem::path& state_folder);

}  // namespace mcpd::loop
