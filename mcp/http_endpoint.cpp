#include "mcp/http_endpoint.h"

#include "base/log.h"
#include "base/text.h"

namespace mcpd::mcp {
namespace {

constexpr int max_redirects = 3;
constexpr size_t max_small_body = 64 * 1024;
constexpr auto finish_time = std::chrono::milliseconds(20);

Task<std::string> read_small_body(http::Response& response) {
  try {
    co_return co_await response.body().read_all(max_small_body);
  } catch (const Error&) {
    co_return "";  // the status has said what matters
  }
}

bool has_type(const http::Response& response, std::string_view type) {
  return to_lower(response.headers().get("Content-Type")).starts_with(type);
}

}  // namespace

HttpEndpoint::HttpEndpoint(const config::Launch& launch)
    : client_(*launch.url), headers_(launch.headers) {}

std::string HttpEndpoint::target_of(std::string_view reference) const {
  const auto resolved = resolve_url(url(), reference);
  if (!resolved) throw Unsent("it points to something that is not an address");
  if (!equal_ignoring_case(resolved->origin(), url().origin())) {
    throw Unsent("it points to {}; if you trust that address, put it in `url`", resolved->origin());
  }
  return resolved->target;
}

Task<http::Response> HttpEndpoint::send(http::Request request) {
  for (const auto& [name, value] : headers_) {
    if (!request.headers.contains(name)) request.headers.add(name, value);
  }
  if (!request.headers.contains("User-Agent")) {
    request.headers.add("User-Agent", "ollama-mcpd/" MCPD_VERSION);
  }
  try {
    for (int redirects = 0; redirects <= max_redirects; ++redirects) {
      http::Response response = co_await client_.send(request);
      const int status = response.status();
      if (status == 401 || status == 403) {
        throw NeedsUser(
            "it needs authorisation (HTTP {}): put a valid token in its `headers`, as in "
            "Authorization = \"Bearer ${{TOKEN}}\"; signing in through a browser is not supported",
            status);
      }
      if (status != 307 && status != 308) co_return response;
      request.target = target_of(response.headers().get("Location"));
    }
  } catch (const http::ConnectError& error) {
    throw Unsent("cannot connect to {}: {}", url().origin(), error.what());
  }
  throw Unsent("it redirects in a circle");
}

bool succeeded(const http::Response& response) { return response.status() / 100 == 2; }

bool is_event_stream(const http::Response& response) {
  return succeeded(response) && has_type(response, "text/event-stream");
}

Task<Fault> read_refusal(http::Response& response) {
  const std::string body = valid_utf8(co_await read_small_body(response));
  const json::value parsed = parse_json(body).value_or(nullptr);
  Fault fault;
  if (const JsonView error = JsonView(parsed)["error"]) {
    fault = read_fault(error);
  } else if (!has_type(response, "text/html")) {
    fault.message = excerpt(body);
  }
  fault.http_status = response.status();
  fault.message = fmt::format("HTTP {}{}{}", fault.http_status, fault.message.empty() ? "" : ": ",
                              fault.message);
  co_return fault;
}

Task<std::optional<EventSplitter::Event>> next_event(http::Response& response,
                                                     EventSplitter& events) {
  for (;;) {
    if (auto event = events.next()) co_return event;
    const std::string_view bytes = co_await response.body().read_some();
    if (bytes.empty()) co_return std::nullopt;
    events.feed(bytes);
  }
}

Task<> finish(http::Response& response) {
  if (!response.body().done()) co_await within(finish_time, read_small_body(response));
}

}  // namespace mcpd::mcp
