#include "config/servers.h"

#include "base/text.h"
#include "config/launch.h"

namespace mcpd::config {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view launch_keys[] = {"command", "args", "env", "cwd", "url", "headers"};
constexpr std::string_view own_keys[] = {"command", "args",    "env",     "cwd",  "url",
                                         "headers", "enabled", "timeout", "lazy", "idle_timeout",
                                         "only",    "deny",    "ask",     "allow"};
constexpr std::string_view foreign_keys[] = {"type",          "disabled",     "toolFilter",
                                             "disabledTools", "includeTools", "excludeTools"};

// A request narrows its tools with lists such as "files/read_*,clock".
std::string server_name(std::string_view key) {
  std::string name = printable(trim(key));
  std::ranges::replace_if(name, [](char c) { return c == '/' || c == ',' || c == ';'; }, '-');
  return name.empty() ? "unnamed" : name;
}

void add_globs(Globs& globs, const std::optional<Field>& field) {
  if (field) std::ranges::copy(field->texts(), std::back_inserter(globs));
}

void read_options(const Field& field, Server& server, bool& enabled) {
  if (const auto value = field.find("enabled")) enabled = value->boolean();
  if (const auto value = field.find("timeout")) server.timeout = value->seconds();
  if (const auto value = field.find("lazy")) server.lazy = value->boolean();
  if (const auto value = field.find("idle_timeout")) server.idle_timeout = value->seconds();
  if (const auto value = field.find("only")) server.policy.only = value->texts();
  add_globs(server.policy.deny, field.find("deny"));
  add_globs(server.policy.ask, field.find("ask"));
  add_globs(server.policy.allow, field.find("allow"));
}

// What other programs withhold stays withheld. What they approve, such as `alwaysAllow`, was
// approved for another model, and is not read.
void read_foreign_filters(const Field& field, Policy& policy) {
  if (const auto tools = field.find("includeTools")) policy.only = tools->texts();
  add_globs(policy.deny, field.find("excludeTools"));
  add_globs(policy.deny, field.find("disabledTools"));

  const auto filter = field.find("toolFilter");
  if (!filter) return;
  static constexpr std::string_view keys[] = {"mode", "tools"};
  static constexpr std::string_view modes[] = {"include", "exclude"};
  filter->expect_keys(keys);
  const auto mode = filter->find("mode");
  const auto tools = filter->find("tools");
  if (mode && modes[mode->choice(modes)] == "exclude") {
    add_globs(policy.deny, tools);
  } else if (tools && !tools->items().empty()) {
    policy.only = tools->texts();
  }
}

void check_foreign_support(const Field& field) {
  if (const auto file = field.find("envFile")) file->fail("not read; list the variables in env");
  if (const auto type = field.find("type"); type && type->text().starts_with("w")) {
    type->fail("WebSocket servers are not supported; use stdio, http or sse");
  }
}

// Other programs have keys of their own, so only a near miss is worth a word.
void warn_of_misspellings(const Field& field, std::vector<std::string>& warnings) {
  for (const Field& member : field.members()) {
    std::string_view meant = nearest(member.key(), own_keys);
    if (meant.empty()) meant = nearest(member.key(), foreign_keys);
    if (meant.empty() || meant == member.key()) continue;
    warnings.push_back(member.describe(fmt::format("unknown key; did you mean \"{}\"?", meant)));
  }
}

}  // namespace

bool ServerList::import(const Document& document, Origin origin) {
  const Field root(document);
  auto list = root.find("mcpServers");
  if (!list) list = root.find("servers");
  if (const auto settings = root.find("mcp"); !list && settings) list = settings->find("servers");
  if (!list) return false;

  std::set<std::string> seen;
  for (const Field& field : list->members()) {
    const std::string name = server_name(field.key());
    if (!seen.insert(name).second)
      warnings_.push_back(field.describe("appears twice; the first is used"));
    if (!entries_.contains(name)) entries_[name] = read_foreign(field, origin);
  }
  return true;
}

ServerList::Entry ServerList::read_foreign(const Field& field, Origin origin) {
  Entry entry{.server = {.source = field.document().file, .origin = origin}};
  try {
    warn_of_misspellings(field, warnings_);
    if (const auto disabled = field.find("disabled")) entry.enabled = !disabled->boolean();
    read_options(field, entry.server, entry.enabled);
    // Some programs count seconds and others milliseconds.
    if (entry.server.timeout >= 1000s) entry.server.timeout /= 1000;
    read_foreign_filters(field, entry.server.policy);
    check_foreign_support(field);
    entry.server.launch = read_launch(field, expander_);
  } catch (const Error& error) {
    entry.server.launch = {.problem = error.what()};
  }
  return entry;
}

void ServerList::define(const Field& table, bool has_imports) {
  for (const Field& field : table.members()) {
    field.expect_keys(own_keys);
    const std::string name = server_name(field.key());
    const auto has = [&](std::string_view key) { return field.find(key).has_value(); };
    if (!std::ranges::any_of(launch_keys, has) && (has_imports || name == "clock")) {
      // Removing a server in another program must not stop this one.
      const Launch missing{.problem = field.describe("needs a command or a url: no import has it")};
      const Entry orphan{.server = {.launch = missing, .source = field.document().file}};
      entries_.try_emplace(name, name == "clock" ? clock() : orphan);
    } else {
      entries_[name] = {
          .server = {.launch = read_launch(field, expander_), .source = field.document().file}};
    }
    read_options(field, entries_[name].server, entries_[name].enabled);
  }
}

ServerList::Entry ServerList::clock() const {
  return {.server = {
              .name = "clock", .launch = {.command = self_, .args = {"clock"}}, .built_in = true}};
}

std::vector<Server> ServerList::finish() const {
  if (entries_.empty()) return {clock().server};
  std::vector<Server> servers;
  for (const auto& [name, entry] : entries_) {
    if (entry.enabled) servers.emplace_back(entry.server).name = name;
  }
  return servers;
}

}  // namespace mcpd::config
