#include "proxy/http/route.h"

#include "base/text.h"

namespace mcpd::proxy {
namespace {

constexpr std::string_view scope_prefix = "/with/";

bool is_one_of(std::string_view name, std::span<const std::string_view> names) {
  return std::ranges::any_of(names, [&](auto each) { return equal_ignoring_case(each, name); });
}

bool has_prefix(std::string_view name, std::string_view prefix) {
  return equal_ignoring_case(name.substr(0, prefix.size()), prefix);
}

template <class Predicate>
http::Headers end_to_end_except(const http::Headers& headers, Predicate is_dropped) {
  static constexpr std::string_view hop_by_hop[] = {
      "Connection",          "Keep-Alive", "Proxy-Connection", "Proxy-Authenticate", "TE",
      "Proxy-Authorization", "Trailer",    "Upgrade",          "Transfer-Encoding"};
  const auto named = split(headers.get("Connection"), ',');
  http::Headers kept;
  for (const auto& [name, value] : headers) {
    if (!is_one_of(name, hop_by_hop) && !is_one_of(name, named) && !is_dropped(name)) {
      kept.add(name, value);
    }
  }
  return kept;
}

}  // namespace

bool Route::changes_models() const {
  return path == "/api/create" || path == "/api/pull" || path == "/api/copy" ||
         path == "/api/delete";
}

Result<Route> parse_route(std::string_view target) {
  if (!target.starts_with('/')) return problem("the request's target is not a path");
  Route route;
  if (target.starts_with(scope_prefix)) {
    route.prefix = target.substr(0, target.find_first_of("/?", scope_prefix.size()));
    const auto scope = percent_decode(std::string_view(route.prefix).substr(scope_prefix.size()));
    if (!scope || trim(*scope).empty()) {
      return problem("/with/ takes a list of servers, as in /with/files,clock/api/chat");
    }
    route.scope = *scope;
    // A base URL that ends in a slash is often joined with a path that starts with one.
    target.remove_prefix(
        std::min(target.find_first_not_of('/', route.prefix.size()), target.size()));
    route.target = "/";
  }
  route.target += target;

  auto path = percent_decode(std::string_view(route.target).substr(0, route.target.find('?')));
  if (!path) return problem("the path has an {}", path.error());
  // It could leave the path under which a gateway serves Ollama, with our headers attached.
  if (path->contains("/../") || path->ends_with("/..")) return problem("the path has \"..\" in it");
  route.path = std::move(*path);
  return route;
}

std::string tool_scope(const Route& route, const http::Headers& headers) {
  std::string scope = route.scope;
  for (const auto& [name, value] : headers) {
    if (!equal_ignoring_case(name, "X-MCP-Tools") || value.empty()) continue;
    scope.append(scope.empty() ? "" : ";").append(value);
  }
  return scope;
}

bool wants_no_tools(std::string_view tool_scope) {
  return is_one_of("none", split(tool_scope, ';'));
}

void describe_caller(loop::Caller& caller, const http::Headers& headers) {
  caller.user = headers.get("X-MCP-User");
  if (caller.user.empty()) caller.user = headers.get("X-OpenWebUI-User-Id");
  caller.can_answer = !equal_ignoring_case(headers.get("X-MCP-Ask"), "never");
  caller.background = !headers.get("X-OpenWebUI-Task").empty();
}

http::Headers for_upstream(const http::Headers& headers, bool keys_are_ours) {
  // We have judged the Origin, and Ollama might refuse one that we allow.
  static constexpr std::string_view handled[] = {"Origin", "Host", "Expect", "Content-Length"};
  static constexpr std::string_view keys[] = {"Authorization", "X-Api-Key"};
  return end_to_end_except(headers, [&](std::string_view name) {
    return is_one_of(name, handled) || has_prefix(name, "X-MCP-") ||
           (keys_are_ours && is_one_of(name, keys));
  });
}

http::Headers for_client(const http::Headers& headers, const Route& route) {
  http::Headers kept = end_to_end_except(
      headers, [](std::string_view name) { return has_prefix(name, "Access-Control-"); });
  // Ollama redirects "/api/chat/". Losing the prefix on the way would widen the scope.
  if (const auto location = kept.get("Location"); location.starts_with('/')) {
    kept.set("Location", route.prefix + std::string(location));
  }
  return kept;
}

}  // namespace mcpd::proxy
