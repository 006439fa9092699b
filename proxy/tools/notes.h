#pragma once

#include <span>
#include <string>

#include "proxy/tools/roster.h"

// What the system text says about our tools.
namespace mcpd::tools {

using Tools = std::vector<const Tool*>;

// The instructions of the tool's server, cut to about `tokens`. Empty if it has none.
std::string instructions_of(const Tool& tool, int64_t tokens);
// Those of every server that has a tool in `tools`, which are in the toolbox's order.
std::string instructions_of(const Tools& tools, int64_t tokens_each);

// The names of tools that are not declared, by server.
struct Index {
  std::string text;
  Tools named;  // best first
  bool complete = false;
};

// Names all of `others`, which are in the toolbox's order, if that is within `tokens`. Otherwise
// it names their servers and as many of `best` as fit, or is empty.
Index make_index(const Roster& roster, const Tools& others, const Tools& best, int64_t tokens);

}  // namespace mcpd::tools
