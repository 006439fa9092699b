#include "proxy/tools/plan.h"

#include <algorithm>
#include <limits>
#include <ranges>
#include <set>

#include "proxy/tools/tokens.h"

namespace mcpd::tools {
namespace {

// How many of the best-ranked tools come before an index that can name all the others, and before
// one that cannot.
constexpr size_t essential = 3;
constexpr size_t leading = 12;

// For one server's instructions, in tokens.
constexpr int64_t most_instructions = 1024;
constexpr int64_t least_instructions = 64;

int64_t instruction_limit(const Plan& plan) {
  return std::min(plan.tokens / 16, most_instructions);
}

// Gathers tools and counts what they cost, with their servers' instructions.
class Basket {
 public:
  Basket(const Roster& roster, int64_t instruction_limit)
      : roster_(roster),
        instruction_limit_(instruction_limit),
        tokens_(roster.load_tools().tokens) {}

  const Tools& tools() const { return tools_; }
  int64_t tokens() const { return tokens_; }

  // Ollama's generic parser would take a call of an undeclared `get_all` for one of a declared
  // `get`, so a tool comes with those whose names contain its own.
  bool add_family(const Tool& tool, int64_t limit) {
    if (tokens_ + roster_.tokens(tool) > limit && !held_.contains(&tool)) return false;
    Tools family{&tool};
    std::ranges::copy_if(tool.longer_names, std::back_inserter(family),
                         [&](const Tool* each) { return roster_.is_candidate(*each); });
    return add(family, limit);
  }

  void add_families(auto&& tools, int64_t limit) {
    for (const Tool* tool : tools) add_family(*tool, limit);
  }

  // Alone if need be; `others` then keeps quiet about its family.
  void insist_on(auto&& tools, int64_t limit) {
    for (const Tool* tool : tools) {
      if (!add_family(*tool, limit)) add({tool}, limit);
    }
  }

  // The candidates that an index may name, in the toolbox's order.
  Tools others() const {
    std::set<const Tool*> unlisted = held_;
    for (const Tool* tool : tools_) {
      unlisted.insert(tool->longer_names.begin(), tool->longer_names.end());
    }
    Tools rest = roster_.candidates();
    std::erase_if(rest, [&](const Tool* tool) { return unlisted.contains(tool); });
    return rest;
  }

  // All or none.
  bool add(Tools tools, int64_t limit) {
    std::erase_if(tools, [&](const Tool* tool) { return held_.contains(tool); });
    std::set<const config::Server*> new_servers;
    int64_t total = tokens_;
    for (const Tool* tool : tools) {
      total += roster_.tokens(*tool);
      if (!servers_.contains(tool->server) && new_servers.insert(tool->server).second) {
        total += estimate_tokens(instructions_of(*tool, instruction_limit_));
      }
      if (total > limit) return false;
    }
    tokens_ = total;
    servers_.merge(new_servers);
    held_.insert(tools.begin(), tools.end());
    tools_.insert(tools_.end(), tools.begin(), tools.end());
    return true;
  }

 private:
  const Roster& roster_;
  int64_t instruction_limit_;
  int64_t tokens_;
  Tools tools_;
  std::set<const Tool*> held_;
  std::set<const config::Server*> servers_;
};

// The ranked tools, and then the rest with the servers taking turns.
Tools by_merit(const Roster& roster, const Tools& ranked) {
  const std::set<const Tool*> placed(ranked.begin(), ranked.end());
  std::map<const config::Server*, size_t> counts;
  std::multimap<size_t, const Tool*> turns;
  for (const Tool* tool : roster.candidates()) {
    if (!placed.contains(tool)) turns.emplace(counts[tool->server]++, tool);
  }
  Tools all = ranked;
  std::ranges::copy(turns | std::views::values, std::back_inserter(all));
  return all;
}

// These could be mistaken for a client's tool while they are undeclared.
Tools containing_client_names(const Roster& roster) {
  Tools found = roster.candidates();
  std::erase_if(found, [&](const Tool* tool) {
    return std::ranges::none_of(roster.client_tools(), [&](const Roster::Entry& theirs) {
      return !theirs.name.empty() && roster.name(*tool).contains(theirs.name);
    });
  });
  return found;
}

int64_t whole_index_tokens(const Roster& roster, const Basket& basket) {
  constexpr int64_t unlimited = std::numeric_limits<int64_t>::max();
  return estimate_tokens(make_index(roster, basket.others(), {}, unlimited).text);
}

}  // namespace

std::optional<Layout> lay_out_whole(const Roster& roster, int64_t tokens) {
  int64_t declarations = 0;
  for (const Tool* tool : roster.candidates()) declarations += roster.tokens(*tool);
  if (declarations > tokens) return std::nullopt;
  // In coarse steps, so that the text seldom changes with the room.
  for (int64_t limit = most_instructions; limit >= least_instructions; limit /= 2) {
    std::string instructions = instructions_of(roster.candidates(), limit);
    const int64_t total = declarations + estimate_tokens(instructions);
    if (total <= tokens) {
      return Layout{.declared = roster.candidates(),
                    .instructions = std::move(instructions),
                    .index = {.complete = true},
                    .tokens_without_index = total};
    }
  }
  return std::nullopt;
}

Plan make_plan(const Roster& roster, const Wishes& wishes, int64_t tokens) {
  using std::views::take;
  Plan plan{.tokens = tokens, .blind = wishes.ranked.empty()};
  const Tools merit = by_merit(roster, wishes.ranked);
  // Cutting a result should not change anything else.
  const int64_t room = tokens - roster.read_more().tokens;

  Basket basket(roster, instruction_limit(plan));
  basket.insist_on(wishes.in_use, room);
  basket.insist_on(wishes.used_before | take(1), room);
  basket.insist_on(wishes.ranked | take(1), room);
  basket.add_families(wishes.used_before, room / 2);

  const int64_t whole_index = whole_index_tokens(roster, basket);
  const bool can_name_all = whole_index <= room / 2;
  basket.add_families(wishes.ranked | take(can_name_all ? essential : leading), room - room / 32);
  const int64_t beside_index = room - std::min(whole_index, room / 2);
  basket.add_families(wishes.ranked | take(leading), beside_index);
  basket.add_families(containing_client_names(roster), beside_index);
  basket.add_families(merit, beside_index);

  plan.declared = basket.tools();
  Index index = make_index(roster, basket.others(), merit, room - basket.tokens());
  plan.named = std::move(index.named);
  plan.names_all = index.complete;
  return plan;
}

bool serves(const Roster& roster, const Plan& plan, const Wishes& wishes) {
  if (plan.blind) return false;
  return std::ranges::all_of(wishes.ranked | std::views::take(essential), [&](const Tool* tool) {
    return std::ranges::contains(plan.declared, tool) || roster.tokens(*tool) > plan.tokens;
  });
}

Layout lay_out(const Roster& roster, const Plan& plan, const Tools& in_use, int64_t tokens) {
  Basket basket(roster, instruction_limit(plan));
  if (basket.tokens() > tokens) return {};
  if (!basket.add(plan.declared, tokens)) {
    basket.insist_on(in_use, tokens);
    basket.insist_on(plan.declared | std::views::take(1), tokens);
    basket.add_families(plan.declared, tokens);
  }
  Layout layout{.declared = basket.tools(),
                .index = make_index(roster, basket.others(), plan.named, tokens - basket.tokens()),
                .load_tools = true,
                .tokens_without_index = basket.tokens()};
  std::ranges::sort(layout.declared);
  layout.instructions = instructions_of(layout.declared, instruction_limit(plan));
  return layout;
}

}  // namespace mcpd::tools
