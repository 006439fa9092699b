#pragma once

#include "mcp/pool.h"
#include "proxy/loop/audit.h"
#include "proxy/loop/history.h"
#include "proxy/loop/memory.h"
#include "proxy/ollama/models.h"
#include "proxy/tools/search.h"

namespace mcpd::loop {

// What all turns share.
struct Services {
  Services(const Executor& executor, mcp::Pool& pool, const std::filesystem::path& state_folder)
      : pool(pool),
        memory(executor, worker, state_folder),
        audit(worker, state_folder),
        search(worker) {}

  // Prepared again only when the pool's offerings have changed.
  std::shared_ptr<const tools::Toolbox> toolbox() {
    auto offerings = pool.offerings();
    if (!latest_toolbox || latest_toolbox->offerings() != offerings) {
      latest_toolbox = std::make_shared<const tools::Toolbox>(std::move(offerings));
    }
    return latest_toolbox;
  }

  mcp::Pool& pool;
  Worker worker;
  Memory memory;
  Audit audit;
  tools::Search search;
  tools::Shelf shelf;
  ollama::Models models;
  History history;
  // Replaced on reload, so a turn takes its own copies.
  std::shared_ptr<const config::Config> config;
  std::shared_ptr<ollama::Upstream> upstream;
  std::shared_ptr<const tools::Toolbox> latest_toolbox;
};

}  // namespace mcpd::loop
