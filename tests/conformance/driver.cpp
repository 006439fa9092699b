// The client that the official MCP conformance suite runs: the daemon's own pool, pointed at the
// address in the last argument. It uses everything that the server offers once.

#include <iostream>

#include "base/log.h"
#include "mcp/pool.h"
#include "tests/support/run.h"

namespace mcpd {
namespace {

constexpr const char* server = "subject";

std::optional<json::object> fill_in_defaults(const json::object& question) {
  json::object form;
  for (const auto& [name, field] : JsonView(question)["requestedSchema"]["properties"].object()) {
    if (const JsonView preset = JsonView(field)["default"]) form[name] = preset.value();
  }
  return form;
}

json::object sample_arguments(JsonView schema) {
  json::object arguments;
  for (const JsonView name : schema["required"].array()) {
    const std::string_view type = schema["properties"][name.text()]["type"].text();
    arguments[name.text()] = type == "string" ? json::value("sample") : json::value(2);
  }
  return arguments;
}

// The calls that the scenario prescribes, or else one for each tool.
json::array planned_calls(const mcp::Catalog& catalog) {
  const char* context = std::getenv("MCP_CONFORMANCE_CONTEXT");
  const json::value parsed = parse_json(context ? context : "").value_or(nullptr);
  json::array calls = JsonView(parsed)["toolCalls"].array();
  if (!calls.empty()) return calls;
  const size_t own_tools = catalog.tools.size() - (catalog.has_resources ? 2 : 0);
  for (const mcp::Tool& tool : catalog.tools | std::views::take(own_tools)) {
    calls.push_back({{"name", tool.name}, {"arguments", sample_arguments(tool.input_schema)}});
  }
  return calls;
}

// Lists resources or prompts, and fetches each by its `key`.
Task<> fetch_each(mcp::Pool& pool, std::string kind, std::string verb, std::string key) {
  const mcp::Reply listed = co_await pool.request(server, kind + "/list");
  const std::string method = kind + "/" + verb;
  for (const JsonView entry : JsonView(listed.result)[kind].array()) {
    co_await pool.request(server, method, {{key, entry[key].value()}});
  }
}

Task<> exercise(mcp::Pool& pool, const mcp::Catalog& catalog) {
  for (const JsonView call : planned_calls(catalog)) {
    const mcp::Reply reply =
        co_await pool.call_tool(server, call["name"].string(), call["arguments"].object());
    std::cout << call["name"].text() << ": " << to_json(reply.result) << reply.problem << '\n';
  }
  if (catalog.has_resources) co_await fetch_each(pool, "resources", "read", "uri");
  if (catalog.has_prompts) co_await fetch_each(pool, "prompts", "get", "name");
}

Task<> drive(Url url, bool& connected) {
  mcp::Pool pool(co_await asio::this_coro::executor, {}, {}, fill_in_defaults);
  pool.configure({{.name = server, .launch = {.url = std::move(url)}}});
  while (pool.status().front().state == mcp::State::starting) {
    co_await sleep_for(std::chrono::milliseconds(10));
  }
  const auto offerings = pool.offerings();
  connected = !offerings->empty();
  if (connected) co_await exercise(pool, *offerings->front().catalog);
  co_await pool.stop();
}

}  // namespace
}  // namespace mcpd

int main(int argc, char** argv) {
  const auto url = mcpd::parse_url(argv[argc - 1]);
  if (!url) {
    std::cerr << "usage: conformance_driver URL\n";
    return 2;
  }
  mcpd::log::set_level(mcpd::log::Level::debug);
  bool connected = false;
  mcpd::testing::run(mcpd::drive(*url, connected));
  return connected ? 0 : 1;
}
