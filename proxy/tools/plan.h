#pragma once

#include "proxy/tools/notes.h"

// Which tools are offered when not all of them fit.
namespace mcpd::tools {

// A choice that was made for one question and one size. It is kept for as long as it will do.
struct Plan {
  int64_t tokens = 0;
  Tools declared;  // the last goes first
  Tools named;     // for an index that cannot name all; best first
  bool names_all = false;
  bool blind = false;  // made without a ranking
};

// What a plan is made from. Each list holds only candidates, and the most wanted first.
struct Wishes {
  Tools in_use;       // used or loaded in this turn
  Tools used_before;  // in earlier turns
  Tools ranked;
};

// Our share of one prompt.
struct Layout {
  Tools declared;  // in the toolbox's order
  std::string instructions;
  Index index;
  bool load_tools = false;
  int64_t tokens_without_index = 0;
};

// All candidates, if they are within `tokens`.
std::optional<Layout> lay_out_whole(const Roster& roster, int64_t tokens);

Plan make_plan(const Roster& roster, const Wishes& wishes, int64_t tokens);
// Whether a plan that was made for another question has the best tools for this one.
bool serves(const Roster& roster, const Plan& plan, const Wishes& wishes);
// As much of the plan as is within `tokens`, `in_use` first.
Layout lay_out(const Roster& roster, const Plan& plan, const Tools& in_use, int64_t tokens);

}  // namespace mcpd::tools
