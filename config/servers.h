#pragma once

#include "config/config.h"
#include "config/expander.h"

namespace mcpd::config {

// Gathers the servers of a config's files.
class ServerList {
 public:
  // `self` is this program, which serves the clock.
  ServerList(Expander& expander, std::filesystem::path self, std::vector<std::string>& warnings)
      : expander_(expander), self_(std::move(self)), warnings_(warnings) {}

  // The servers of an mcpServers file, unless an earlier file has their names. A bad entry becomes
  // a server with a problem. Returns false if the file has no such list.
  bool import(const Document& document, Origin origin = Origin::import);

  // The [servers] table, after the imports: each entry replaces an imported server or, if it has
  // no command or url, adjusts it.
  void define(const Field& table, bool has_imports);

  // The enabled servers or, if none was even named, the clock.
  std::vector<Server> finish() const;

 private:
  struct Entry {
    Server server;
    bool enabled = true;
  };

  Entry clock() const;
  Entry read_foreign(const Field& field, Origin origin);

  Expander& expander_;
  std::filesystem::path self_;
  std::vector<std::string>& warnings_;
  std::map<std::string, Entry> entries_;
};

}  // namespace mcpd::config
