#include "daemon/clock.h"

#include <cstdlib>
#include <ctime>
#include <fstream>
#include <iostream>

#include "base/text.h"
#include "mcp/protocol.h"

namespace mcpd {
namespace {

constexpr std::string_view tool_list = R"({"tools": [{
  "name": "get_time",
  "description": "Get the current date, time and day of the week.",
  "inputSchema": {"type": "object", "additionalProperties": false, "properties": {"timezone": {
    "type": "string",
    "description": "IANA name such as Asia/Tokyo. Leave out for the user's local time."}}},
  "annotations": {"readOnlyHint": true, "openWorldHint": false}}]})";

// The C library takes a zone that it does not know for UTC, which would be a wrong answer.
bool is_zone(const std::string& name) {
  if (equal_ignoring_case(name, "UTC")) return true;
  if (name.starts_with('/') || name.contains('.') || name.contains('\0')) return false;
  std::string magic(4, '\0');
  std::ifstream("/usr/share/zoneinfo/" + name).read(magic.data(), std::ssize(magic));
  return magic == "TZif";
}

// An empty zone is the local one.
std::string time_in(const std::string& zone) {
  static const auto local =
      std::getenv("TZ") ? std::optional<std::string>(std::getenv("TZ")) : std::nullopt;
  if (zone.empty() && !local) {
    unsetenv("TZ");
  } else {
    setenv("TZ", (zone.empty() ? *local : zone).c_str(), 1);
  }
  tzset();
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  char text[128];
  const size_t size = std::strftime(text, sizeof text, "%A, %Y-%m-%d %H:%M:%S %Z (UTC%z)",
                                    localtime_r(&now, &parts));
  return fmt::format("{}, {}", std::string_view(text, size),
                     zone.empty() ? "the user's local time" : "in " + zone);
}

json::object tool_result(std::string_view text, bool is_error) {
  const json::object block{{"type", "text"}, {"text", text}};
  return {{"content", json::array{block}}, {"isError", is_error}};
}

json::object call_tool(JsonView params) {
  if (params["name"].text() != "get_time") return tool_result("The only tool is get_time.", true);
  const json::value& given = params["arguments"]["timezone"].value();
  std::string zone = given.is_string() ? std::string(trim(given.get_string()))
                     : given.is_null() ? ""
                                       : to_json(given);
  if (equal_ignoring_case(zone, "local")) zone.clear();
  if (zone.empty() || is_zone(zone)) return tool_result(time_in(zone), false);
  return tool_result(fmt::format("Unknown time zone \"{}\". Use an IANA name such as Europe/Paris "
                                 "or America/New_York, or leave it out for local time.",
                                 abbreviate(zone, 100)),
                     true);
}

json::object respond(JsonView request) {
  json::object response{{"jsonrpc", "2.0"}, {"id", request["id"].value()}};
  const std::string_view method = request["method"].text();
  if (method == "initialize") {
    response["result"] = {{"protocolVersion", mcp::legacy_versions.front()},
                          {"capabilities", {{"tools", json::object()}}},
                          {"serverInfo", {{"name", "clock"}, {"version", MCPD_VERSION}}}};
  } else if (method == "ping") {
    response["result"] = json::object();
  } else if (method == "tools/list") {
    response["result"] = *parse_json(tool_list);
  } else if (method == "tools/call") {
    response["result"] = call_tool(request["params"]);
  } else {
    response["error"] = {{"code", mcp::Fault::unknown_method}, {"message", "Method not found"}};
  }
  return response;
}

}  // namespace

int run_clock_server() {
  for (std::string line; std::getline(std::cin, line);) {
    for (const JsonView message : mcp::parse_messages(line)) {
      if (message["id"] && message["method"]) {
        std::cout << to_json(respond(message)) << '\n' << std::flush;
      }
    }
  }
  return 0;
}

}  // namespace mcpd
