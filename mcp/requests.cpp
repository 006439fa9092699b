#include "mcp/requests.h"

#include "base/log.h"
#include "mcp/listing.h"
#include "mcp/request_headers.h"
#include "mcp/restart_policy.h"

namespace mcpd::mcp {
namespace {

constexpr int max_input_rounds = 8;

struct List {
  std::string_view method;
  std::string_view key;
};

constexpr List tool_list{"tools/list", "tools"};
constexpr List prompt_list{"prompts/list", "prompts"};
constexpr List resource_list{"resources/list", "resources"};
constexpr List template_list{"resources/templates/list", "resourceTemplates"};

template <class... Args>
std::unexpected<Fault> fault(fmt::format_string<Args...> format, Args&&... args) {
  return std::unexpected(Fault{.message = fmt::format(format, std::forward<Args>(args)...)});
}

bool sends_argument_headers(const Session& session) {
  return session.modern() && session.wire() == Wire::http;
}

Task<Answer> fetch_all(Session& session, List list) {
  Pages pages{std::string(list.key)};
  for (Request request{.method = std::string(list.method)};;) {
    Answer page = co_await session.request(request);
    if (!page) co_return page;
    const auto cursor = pages.add(std::move(*page));
    if (!cursor) co_return std::move(pages).whole();
    request.params["cursor"] = *cursor;
  }
}

Task<bool> has_any(Session& session, List list) {
  const Answer page = co_await session.request({.method = std::string(list.method)});
  if (!page) co_return false;
  co_return !JsonView(*page)[list.key].array().empty() || JsonView(*page)["nextCursor"];
}

// Repeats a request for as long as a modern server answers it with questions.
Task<Answer> converse(Session& session, const Request& original) {
  Request request = original;
  for (int round = 0; round < max_input_rounds; ++round) {
    Answer answer = co_await session.request(std::exchange(request, original));
    if (!answer) co_return answer;
    const JsonView result(*answer);
    const std::string_view type = result["resultType"].text();
    if (type.empty() || type == "complete") co_return answer;
    if (type != "input_required") co_return fault("unknown kind of result: {}", excerpt(type));

    json::object responses;
    for (const auto& [key, value] : result["inputRequests"].object()) {
      const JsonView wanted(value);
      if (wanted["method"].text() != "elicitation/create") {
        co_return fault("it needs {}, which this client does not offer",
                        excerpt(wanted["method"].text()));
      }
      responses[key] = session.elicit(wanted["params"].object(), *request.refused_input);
    }
    if (!responses.empty()) request.params["inputResponses"] = std::move(responses);
    if (result["requestState"]) request.params["requestState"] = result["requestState"].value();
  }
  co_return fault("it kept asking for input");
}

Task<Answer> list_resources(Session& session) {
  const Answer resources = co_await fetch_all(session, resource_list);
  const Answer templates = co_await fetch_all(session, template_list);
  if (!resources && !templates) co_return resources;
  co_return resource_list_result(resources.value_or(json::object()),
                                 templates.value_or(json::object()));
}

Task<Answer> read_resource(Session& session, Request request) {
  request.method = "resources/read";
  request.params = {{"uri", JsonView(request.params)["arguments"]["uri"].string()}};
  const Answer contents = co_await converse(session, request);
  co_return contents ? resource_read_result(*contents) : contents;
}

http::Headers headers_for(const std::vector<Tool>& tools, JsonView call) {
  const auto tool = std::ranges::find(tools, call["name"].text(), &Tool::name);
  if (tool == tools.end()) return {};
  return argument_headers(tool->input_schema, call["arguments"]).value_or(http::Headers());
}

Task<Answer> call_tool(Session& session, const Catalog& catalog, Request request) {
  if (!sends_argument_headers(session)) co_return co_await converse(session, request);
  request.headers = headers_for(catalog.tools, request.params);
  Answer answer = co_await converse(session, request);
  if (answer || answer.error().code != Fault::header_mismatch) co_return answer;

  // The call was turned away unrun, because the tool's schema has changed.
  const Answer listed = co_await fetch_all(session, tool_list);
  if (!listed) co_return answer;
  request.headers =
      headers_for(read_tools(JsonView(*listed)["tools"].array(), true), request.params);
  co_return co_await converse(session, request);
}

}  // namespace

Task<Result<Catalog>> fetch_catalog(Session& session, const Agreement& agreement) {
  const JsonView capabilities(agreement.capabilities);
  Catalog catalog{.instructions = agreement.instructions,
                  .has_prompts = static_cast<bool>(capabilities["prompts"])};
  // Asked of every server: some have tools without saying so.
  if (const Answer listed = co_await fetch_all(session, tool_list)) {
    catalog.tools = read_tools(JsonView(*listed)["tools"].array(), sends_argument_headers(session));
  } else if (capabilities["tools"] && listed.error().code != Fault::unknown_method) {
    co_return problem("it refused to list its tools: {}", listed.error().message);
  }
  if (capabilities["resources"] &&
      (co_await has_any(session, resource_list) || co_await has_any(session, template_list))) {
    add_resource_tools(catalog);
  }
  co_return catalog;
}

Task<> subscribe(Session& session, const Agreement& agreement) {
  const JsonView capabilities(agreement.capabilities);
  json::object wanted;
  if (capabilities["tools"]["listChanged"].boolean()) wanted["toolsListChanged"] = true;
  if (capabilities["resources"]["listChanged"].boolean()) wanted["resourcesListChanged"] = true;
  const Request listen{.method = "subscriptions/listen", .params = {{"notifications", wanted}}};

  for (RestartPolicy policy; session.modern() && !wanted.empty();) {
    const auto start = Clock::now();
    try {
      if (!co_await session.request(listen)) break;
    } catch (const Error& error) {
      log::debug("a subscription ended: {}", error.what());
    }
    co_await sleep_for(policy.on_crash(Clock::now() - start).delay);
  }
  co_await forever();
}

Task<Answer> perform(Session& session, const Catalog& catalog, Request request) {
  for (const List list : {prompt_list, resource_list, template_list}) {
    if (request.method == list.method) co_return co_await fetch_all(session, list);
  }
  if (request.method != "tools/call") co_return co_await converse(session, request);
  const ResourceTool ours = resource_tool(catalog, JsonView(request.params)["name"].text());
  if (ours == ResourceTool::list) co_return co_await list_resources(session);
  if (ours == ResourceTool::read) co_return co_await read_resource(session, std::move(request));
  co_return co_await call_tool(session, catalog, std::move(request));
}

}  // namespace mcpd::mcp
