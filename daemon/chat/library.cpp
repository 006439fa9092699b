#include "daemon/chat/library.h"

#include "base/text.h"
#include "daemon/chat/conversation.h"
#include "daemon/terminal.h"

namespace mcpd::chat {
namespace {

using terminal::Colour;
using Entries = std::vector<Entry>;

struct Kind {
  const char* method;
  const char* key;
  bool mcp::Catalog::* offered;
};

constexpr Kind prompts{"prompts/list", "prompts", &mcp::Catalog::has_prompts};
constexpr Kind resources{"resources/list", "resources", &mcp::Catalog::has_resources};
constexpr Kind templates{"resources/templates/list", "resourceTemplates",
                         &mcp::Catalog::has_resources};

Task<json::object> request(Backend& backend, std::string server, std::string method,
                           json::object params) {
  mcp::Pool* pool = co_await backend.servers();
  mcp::Reply reply = co_await pool->request(server, std::move(method), std::move(params));
  if (reply.outcome != mcp::Reply::Outcome::answered) throw Error("{}: {}", server, reply.problem);
  co_return std::move(reply.result);
}

Task<Entries> list(Backend& backend, Kind kind) {
  mcp::Pool* pool = co_await backend.servers();
  const auto offerings = pool->offerings();
  Entries entries;
  for (const auto& [server, catalog] : *offerings) {
    if (!(*catalog.*kind.offered)) continue;
    const mcp::Reply reply = co_await pool->request(server.name, kind.method);
    // A server with resources may well refuse one of their two lists.
    if (reply.outcome != mcp::Reply::Outcome::answered &&
        reply.outcome != mcp::Reply::Outcome::rejected) {
      terminal::complain(fmt::format("warning: {}: {}", server.name, reply.problem));
    }
    for (const JsonView each : JsonView(reply.result)[kind.key].array()) {
      entries.push_back({server.name, each.object()});
    }
  }
  co_return entries;
}

Task<> print_listing(Backend& backend, std::vector<terminal::Row> rows, std::string noun) {
  terminal::print_table(rows);
  if (rows.empty()) fmt::println("No server has {}.", noun);
  for (const std::string& server : (co_await backend.servers())->unavailable()) {
    terminal::complain(fmt::format("{} is unavailable; `ollama-mcpd doctor` says why", server));
  }
}

terminal::Cell description_of(const Entry& entry) {
  const std::string_view text = trim(JsonView(entry.listed)["description"].text());
  return {abbreviate(text.substr(0, text.find('\n')), 60), Colour::dim};
}

Entry pick(Entries entries, std::string_view name, std::string_view noun) {
  std::erase_if(entries, [&](const Entry& entry) {
    const JsonView listed = entry.listed;
    return entry.path() != name && listed["name"].text() != name && listed["uri"].text() != name;
  });
  if (entries.empty()) throw Error("there is no {0} \"{1}\"; /{0}s lists them", noun, name);
  if (entries.size() > 1) {
    throw Error("several {0}s are called \"{1}\"; name the server as /{0}s does", noun, name);
  }
  return entries.front();
}

tools::ResultText describe(json::array blocks, bool vision) {
  return tools::describe({.result = {{"content", std::move(blocks)}}}, vision);
}

}  // namespace

Task<> print_prompts(Backend& backend) {
  std::vector<terminal::Row> rows;
  for (const Entry& prompt : co_await list(backend, prompts)) {
    rows.push_back({{prompt.path()}, description_of(prompt)});
  }
  co_await print_listing(backend, std::move(rows), "prompts");
}

Task<Entry> find_prompt(Backend& backend, std::string name) {
  co_return pick(co_await list(backend, prompts), name, "prompt");
}

Task<json::array> get_prompt(Backend& backend, Entry prompt, json::object arguments, bool vision) {
  json::object params{{"name", prompt.listed["name"]}, {"arguments", std::move(arguments)}};
  const json::object result =
      co_await request(backend, prompt.server, "prompts/get", std::move(params));
  json::array messages;
  for (const JsonView message : JsonView(result)["messages"].array()) {
    auto said = describe(json::array(1, message["content"].value()), vision);
    const char* role = message["role"].text() == "assistant" ? "assistant" : "user";
    messages.push_back(make_message(role, said.text, std::move(said.images)));
  }
  if (messages.empty()) throw Error("{} has no messages", prompt.path());
  co_return messages;
}

Task<> print_resources(Backend& backend) {
  std::vector<terminal::Row> rows;
  for (const auto& [kind, address] : {std::pair{resources, "uri"}, {templates, "uriTemplate"}}) {
    for (const Entry& entry : co_await list(backend, kind)) {
      rows.push_back(
          {{entry.server}, {JsonView(entry.listed)[address].string()}, description_of(entry)});
    }
  }
  co_await print_listing(backend, std::move(rows), "resources");
}

Task<tools::ResultText> read_resource(Backend& backend, std::string words, bool vision) {
  std::string server = words.substr(0, words.find(' '));
  std::string uri(trim(std::string_view(words).substr(server.size())));
  if (uri.empty() ||
      !std::ranges::contains(backend.config().servers, server, &config::Server::name)) {
    const Entry entry = pick(co_await list(backend, resources), words, "resource");
    server = entry.server;
    uri = JsonView(entry.listed)["uri"].string();
  }
  const json::object result = co_await request(backend, server, "resources/read", {{"uri", uri}});
  json::array blocks;
  for (const json::value& each : JsonView(result)["contents"].array()) {
    blocks.push_back(json::object{{"type", "resource"}, {"resource", each}});
  }
  if (blocks.empty()) throw Error("{} is empty", uri);
  co_return describe(std::move(blocks), vision);
}

}  // namespace mcpd::chat
