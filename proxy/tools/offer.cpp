#include "proxy/tools/offer.h"

#include <algorithm>
#include <ranges>

#include <fmt/ranges.h>

#include "base/text.h"
#include "proxy/tools/names.h"
#include "proxy/tools/tokens.h"

namespace mcpd::tools {
namespace {

constexpr size_t max_remembered = 8;
constexpr size_t max_loaded = 16;
constexpr size_t loaded_by_query = 5;
constexpr size_t max_listed = 30;
constexpr size_t max_name_shown = 80;
constexpr size_t max_query = 1000;

json::array stored_names(const Tools& tools) {
  json::array names;
  for (const Tool* tool : tools) names.emplace_back(tool->name);
  return names;
}

// Small models also write "name" or "tools", and a list as one string.
std::vector<std::string_view> requested_names(const json::object& arguments) {
  std::vector<std::string_view> names;
  for (const auto& [key, value] : arguments) {
    if (key == "query") continue;
    const std::span items = value.is_array() ? std::span(value.get_array()) : std::span(&value, 1);
    for (const JsonView item : items) {
      std::ranges::copy(split(item.text(), ','), std::back_inserter(names));
    }
  }
  names.resize(std::min(names.size(), max_loaded));
  return names;
}

void append_new(Tools& tools, const Tools& more, size_t limit) {
  for (const Tool* tool : more) {
    if (tools.size() < limit && !std::ranges::contains(tools, tool)) tools.push_back(tool);
  }
}

}  // namespace

Offer::Offer(std::shared_ptr<const Toolbox> toolbox, const Options& options)
    : roster_(std::move(toolbox), options.scope, options.without_approval, options.client_tools) {
  const JsonView previous = options.previous;
  wishes_.used_before = tools_named(previous["used"]);
  read_more_ = previous["read_more"].boolean();
  if (previous["tokens"]) {
    plan_ = {previous["tokens"].integer(), tools_named(previous["declared"]),
             tools_named(previous["named"]), !previous["named"]};
  }
}

Selection Offer::selection() const {
  Selection selection;
  Tools used;
  append_new(used, wishes_.in_use, max_remembered);
  append_new(used, wishes_.used_before, max_remembered);
  if (!used.empty()) selection["used"] = stored_names(used);
  if (read_more_) selection["read_more"] = true;
  if (plan_ && layout_.load_tools) {
    selection["tokens"] = plan_->tokens;
    selection["declared"] = stored_names(plan_->declared);
    if (!plan_->names_all) selection["named"] = stored_names(plan_->named);
  }
  return selection;
}

Tools Offer::tools_named(JsonView names) const {
  Tools tools;
  for (const JsonView name : names.array()) {
    if (const Tool* tool = roster_.toolbox().named(name.text())) tools.push_back(tool);
  }
  return candidates_among(tools);
}

Tools Offer::candidates_among(const Tools& tools) const {
  Tools found = tools;
  std::erase_if(found, [&](const Tool* tool) { return !roster_.is_candidate(*tool); });
  return found;
}

bool Offer::has_candidates() const { return !roster_.candidates().empty(); }

bool Offer::needs_ranking(int64_t tokens) const {
  return has_candidates() &&
         !lay_out_whole(roster_, tokens - (read_more_ ? roster_.read_more().tokens : 0));
}

void Offer::set_ranking(const Ranking& ranking) {
  wishes_.ranked = candidates_among(ranking);
  if (plan_ && !serves(roster_, *plan_, wishes_)) plan_.reset();
}

void Offer::fit(int64_t tokens) {
  limit_ = tokens;
  const int64_t room = tokens - read_more_tokens();
  if (auto whole = lay_out_whole(roster_, room)) {
    layout_ = std::move(*whole);
    return;
  }
  // A little more room is not worth a new prompt, which Ollama would have to read again.
  if (plan_ && tokens <= plan_->tokens + plan_->tokens / 2) {
    layout_ = lay_out(roster_, *plan_, wishes_.in_use, room);
    const bool intact =
        size() == plan_->declared.size() && (layout_.index.complete || !plan_->names_all);
    if (intact) return;
  }
  plan_ = make_plan(roster_, wishes_, tokens);
  layout_ = lay_out(roster_, *plan_, wishes_.in_use, room);
}

void Offer::squeeze(int64_t tokens) {
  if (!plan_ || !layout_.load_tools) return fit(tokens);
  limit_ = tokens;
  layout_ = lay_out(roster_, *plan_, wishes_.in_use, tokens - read_more_tokens());
}

void Offer::use(const Tool& tool) {
  if (!roster_.is_candidate(tool)) return;
  std::erase(wishes_.in_use, &tool);
  wishes_.in_use.insert(wishes_.in_use.begin(), &tool);
  if (plan_ && !std::ranges::contains(plan_->declared, &tool)) plan_.reset();
}

void Offer::add_read_more() {
  if (!std::exchange(read_more_, true)) squeeze(limit_);
}

// 0 unless it is declared.
int64_t Offer::read_more_tokens() const {
  const int64_t tokens = roster_.read_more().tokens;
  return read_more_ && tokens <= limit_ ? tokens : 0;
}

bool Offer::is_declared(const Tool& tool) const {
  return std::ranges::binary_search(layout_.declared, &tool);
}

// A name that leads nowhere still says what the model is looking for.
std::string Offer::query_of(const json::object& arguments) const {
  std::string query = JsonView(arguments)["query"].string();
  for (const std::string_view name : requested_names(arguments)) {
    if (resolve(name).kind == Target::Kind::unknown && tools_of_server(name).empty()) {
      query.append(" ").append(name);
    }
  }
  return std::string(utf8_prefix(trim(query), max_query));
}

Tools Offer::tools_of_server(std::string_view name) const {
  const std::string wanted = folded(name);
  Tools tools;
  for (const Tools* source : {&wishes_.ranked, &roster_.candidates()}) {
    for (const Tool* tool : *source) {
      if (folded(tool->server->name) == wanted) append_new(tools, {tool}, max_listed + 1);
    }
  }
  return tools;
}

std::string Offer::load(const json::object& arguments, const Ranking& ranking) {
  Tools wanted;
  Tools siblings;
  for (const std::string_view name : requested_names(arguments)) {
    if (const Tool* tool = resolve(name).tool) {
      append_new(wanted, candidates_among({tool}), max_loaded);
    } else {
      const Tools all = tools_of_server(name);
      append_new(wanted, all, std::min(wanted.size() + loaded_by_query, max_loaded));
      append_new(siblings, all, max_listed + 1);
    }
  }
  append_new(wanted, candidates_among(ranking),
             std::min(wanted.size() + loaded_by_query, max_loaded));
  if (wanted.empty()) {
    return "Error: no tool matches. Give names from the list, or a query in other English words.";
  }
  for (const Tool* tool : wanted | std::views::reverse) use(*tool);
  fit(limit_);

  const auto loaded = [&](const Tool* tool) { return is_declared(*tool); };
  Tools left = wanted;
  append_new(left, siblings, max_listed + 1);
  std::erase_if(left, loaded);
  std::erase_if(wanted, std::not_fn(loaded));
  if (wanted.empty()) return fmt::format("Error: there is no room to load {}.", names_of(left));
  return fmt::format("Loaded: {}.{} Now call the tool that you need.", names_of(wanted),
                     left.empty() ? "" : fmt::format(" Not loaded: {}.", names_of(left)));
}

std::string Offer::names_of(const Tools& tools) const {
  const auto name = [&](const Tool* tool) { return std::string_view(roster_.name(*tool)); };
  return fmt::format(
      "{}{}", fmt::join(tools | std::views::take(max_listed) | std::views::transform(name), ", "),
      tools.size() > max_listed ? " and more" : "");
}

std::vector<std::string_view> Offer::declarations() const {
  std::vector<std::string_view> all;
  all.reserve(roster_.client_tools().size() + layout_.declared.size() + 2);
  for (const Roster::Entry& tool : roster_.client_tools()) all.push_back(tool.declaration);
  for (const Tool* tool : layout_.declared) all.push_back(roster_.declaration(*tool));
  if (layout_.load_tools) all.push_back(roster_.load_tools().declaration);
  if (read_more_tokens() > 0) all.push_back(roster_.read_more().declaration);
  return all;
}

std::string Offer::declaration(const Target& target) const { return roster_.declaration(target); }

std::string Offer::notes() const {
  return std::string(trim(layout_.instructions + layout_.index.text));
}

int64_t Offer::client_tokens() const {
  int64_t total = 0;
  for (const Roster::Entry& tool : roster_.client_tools()) total += tool.tokens;
  return total;
}

int64_t Offer::tokens() const {
  return tokens_without_index() + estimate_tokens(layout_.index.text);
}

int64_t Offer::tokens_without_index() const {
  return layout_.tokens_without_index + read_more_tokens();
}

size_t Offer::size() const { return layout_.declared.size(); }

Target Offer::resolve(std::string_view name) const { return roster_.resolve(name); }

std::string Offer::explain_unknown(std::string_view name) const {
  std::string text = "Error: there is no tool named ";
  append_json_string(text, abbreviate(name, max_name_shown));
  std::vector<std::string> names;
  for (const Target& target : roster_.near_misses(name)) names.push_back(target.name);
  if (!names.empty()) {
    return fmt::format("{}. Did you mean {}?", text,
                       fmt::join(names | std::views::take(max_listed), " or "));
  }
  for (const Roster::Entry& tool : roster_.client_tools() | std::views::take(max_listed)) {
    names.push_back(tool.name);
  }
  if (!layout_.declared.empty()) names.push_back(names_of(layout_.declared));
  if (layout_.load_tools) names.push_back(fmt::format("or {} for more", roster_.load_tools().name));
  if (names.empty()) return text + ". Answer without tools.";
  return fmt::format("{}. You can call {}.", text, fmt::join(names, ", "));
}

}  // namespace mcpd::tools
