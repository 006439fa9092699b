#pragma once

#include <filesystem>

#include "base/worker.h"
#include "config/config.h"
#include "mcp/catalog.h"

namespace mcpd::mcp {

// Remembers what lazy servers offer, in one file each. It is a cache: what cannot be read or
// written costs one start of the server.
class CatalogStore {
 public:
  explicit CatalogStore(std::filesystem::path folder) : folder_(std::move(folder)) {}

  // Nothing if the server's definition has changed since.
  Task<std::optional<Catalog>> load(const config::Server& server);
  void save(const config::Server& server, const Catalog& catalog);

 private:
  std::filesystem::path file_of(const config::Server& server) const;
  Worker& worker();

  std::filesystem::path folder_;
  std::optional<Worker> worker_;
};

}  // namespace mcpd::mcp
