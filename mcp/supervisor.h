#pragma once

#include "mcp/catalog_store.h"
#include "mcp/connector.h"
#include "mcp/pool.h"
#include "mcp/restart_policy.h"
#include "mcp/watcher.h"

namespace mcpd::mcp {

// What the supervisors of one pool have in common.
struct Commons {
  Executor executor;
  Watcher watcher;
  CatalogStore store;
  OnInput on_input;
  // Null once a catalog or a server's config has changed.
  std::shared_ptr<const Offerings> offerings;
};

// The one owner of a server. Its own task makes every change of state; callers say what they want
// and wait.
class Supervisor {
 public:
  // Starts once `predecessor`, if any, has ended: the two may want the same files or ports.
  Supervisor(Commons& commons, config::Server server, std::shared_ptr<Supervisor> predecessor);

  const config::Server& server() const { return server_; }
  // Null while its tools cannot be offered.
  const std::shared_ptr<const Catalog>& catalog() const { return catalog_; }
  Status status() const;

  // Takes new settings for the same `launch`, and tries a failed server again.
  void update(const config::Server& server);
  // Says that a chat could use this server, which brings a distant retry forward.
  void nudge();

  bool settled() const;
  Task<> settle();

  // The caller must hold a share of the supervisor.
  Task<Reply> call(Request request);

  // Ends the server once the calls under way have ended.
  void retire();
  void stop();
  bool ended() const { return !job_.running(); }
  // One of `retire` and `stop`, then this, must come before destruction.
  Task<> join() { return job_.join(); }

 private:
  class Demand;

  Task<> run(std::shared_ptr<Supervisor> predecessor);
  Task<> run_once();
  Task<> serve();
  Task<> start();
  Task<> keep_checking();
  Task<> until_unneeded();
  Task<> until_dismissed();
  RestartPolicy::Duration on_failure(std::string_view reason, RestartPolicy::Verdict verdict);

  Task<> deliver(const Request& request, Reply& reply);
  Task<> until_ready();

  bool dismissed() const { return stopping_ || (retiring_ && calls_ == 0); }
  bool may_rest() const { return server_.lazy && calls_ == 0 && catalog_; }
  void enter(State state);
  void offer(std::optional<Catalog> catalog);

  Commons& commons_;
  config::Server server_;
  Connector connector_;
  RestartPolicy policy_;
  std::shared_ptr<const Catalog> catalog_;

  State state_ = State::starting;
  std::string reason_;
  int restarts_ = 0;
  int failed_starts_ = 0;
  int calls_ = 0;
  bool in_doubt_ = false;
  bool retiring_ = false;
  bool stopping_ = false;
  Clock::time_point settle_by_;
  Clock::time_point entered_at_;
  Clock::time_point last_used_;
  Clock::time_point retry_at_;

  Signal changed_;
  Job job_;
};

}  // namespace mcpd::mcp
