#pragma once

#include <filesystem>
#include <memory>

#include "base/async.h"
#include "config/config.h"
#include "mcp/catalog.h"
#include "mcp/reply.h"

namespace mcpd::mcp {

enum class State { starting, ready, idle, backing_off, failed };

std::string_view to_string(State state);

// Holds no secrets.
struct Status {
  std::string name;
  State state = State::starting;
  std::string reason;  // why it is not ready, or the last error
  std::vector<std::string> last_stderr;
  int restarts = 0;
  std::string transport;  // "stdio", "http" or "sse"
  std::string protocol;   // the agreed revision
};

// A server whose tools can be offered: ready, idle, or briefly between restarts.
struct Offering {
  config::Server server;
  std::shared_ptr<const Catalog> catalog;
};

using Offerings = std::vector<Offering>;

// The configured servers, each under one supervisor.
class Pool {
 public:
  // `self` is this program, which also serves as the watcher that outlives a SIGKILL.
  // What lazy servers offer is remembered under `state_folder`.
  Pool(Executor executor, std::filesystem::path self, std::filesystem::path state_folder,
       OnInput on_input = {});
  ~Pool();

  // Starts, restarts and stops what differs from before, in the background. Calls that are under
  // way finish first.
  void configure(const std::vector<config::Server>& servers);

  // Waits for servers that are in the first five seconds of their first start. Normally returns
  // at once.
  Task<> settle();

  // In config order. The same pointer until a catalog or a server's config changes.
  std::shared_ptr<const Offerings> offerings() const;
  std::vector<Status> status() const;
  // The servers that are not in `offerings`.
  std::vector<std::string> unavailable() const;

  // Sent at most once, within the server's timeout. Cancelling tells the server.
  Task<Reply> call_tool(std::string server, std::string tool, json::object arguments,
                        OnProgress on_progress = {});

  // prompts/list, prompts/get, resources/list or resources/read. A list comes back whole.
  Task<Reply> request(std::string server, std::string method, json::object params = {});

  // Returns once no child is left. Must be awaited before destruction.
  Task<> stop();

 private:
  struct Members;
  std::unique_ptr<Members> members_;
};

}  // namespace mcpd::mcp
