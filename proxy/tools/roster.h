#pragma once

#include <map>
#include <memory>

#include "proxy/tools/toolbox.h"

namespace mcpd::tools {

// What a name that the model used stands for.
struct Target {
  enum class Kind { unknown, server_tool, client_tool, load_tools, read_more };

  Kind kind = Kind::unknown;
  std::string name;                     // as declared; for `unknown`, as written
  const Tool* tool = nullptr;           // for `server_tool`
  const json::value* schema = nullptr;  // governs the arguments; null for `unknown`
};

// Everything that can be called in one turn, under the names that it has in that turn.
class Roster {
 public:
  struct Entry {
    std::string name;
    std::string declaration;
    int64_t tokens = 0;
    json::value schema;
  };

  Roster(std::shared_ptr<const Toolbox> toolbox, std::string_view scope, bool without_approval,
         const json::array& client_tools);

  const Toolbox& toolbox() const { return *toolbox_; }
  // Those of the servers' tools that may be offered, in the toolbox's order.
  const std::vector<const Tool*>& candidates() const { return candidates_; }
  bool is_candidate(const Tool& tool) const;
  const std::vector<Entry>& client_tools() const { return client_tools_; }
  const Entry& load_tools() const { return *load_tools_; }
  const Entry& read_more() const { return *read_more_; }

  // The tool's own, unless a client's tool has its name.
  const std::string& name(const Tool& tool) const;
  const std::string& declaration(const Tool& tool) const;
  int64_t tokens(const Tool& tool) const;

  Target resolve(std::string_view name) const;
  // All that `name` could be a misspelling of.
  std::vector<Target> near_misses(std::string_view name) const;
  std::string declaration(const Target& target) const;
  bool has_name_starting(std::string_view prefix) const;

 private:
  void make_way_for_client();
  std::string free_name(std::string_view server, std::string_view tool) const;
  const Entry* client_tool(std::string_view name) const;
  const Entry* renamed(const Tool& tool) const;
  Target target(const Tool& tool) const;
  std::vector<Target> own_and_client_targets() const;

  std::shared_ptr<const Toolbox> toolbox_;
  Scope scope_;
  bool without_approval_;
  std::vector<const Tool*> candidates_;
  std::vector<Entry> client_tools_;
  std::map<const Tool*, Entry> renamed_;
  std::shared_ptr<const Entry> load_tools_;
  std::shared_ptr<const Entry> read_more_;
};

}  // namespace mcpd::tools
