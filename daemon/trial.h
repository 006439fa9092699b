#pragma once

#include "config/loader.h"
#include "proxy/tools/toolbox.h"

// For commands that run servers by themselves, with no daemon.
namespace mcpd {

// Such a command reports what went wrong itself, so only debugging gets a log.
config::Config load_quietly(config::Loader& loader);

// Returns once each server, lazy or not, is ready or has failed, or a minute has passed.
Task<> start_servers(mcp::Pool& pool, std::vector<config::Server> servers);

struct Trial {
  std::vector<mcp::Status> servers;
  std::shared_ptr<const tools::Toolbox> toolbox;
};

// Starts the servers, notes what they offer, and stops them.
Task<Trial> try_servers(const config::Loader& loader, std::vector<config::Server> servers);

}  // namespace mcpd
