#include "proxy/ollama/upstream.h"

#include "base/crypto.h"
#include "base/text.h"

namespace mcpd::ollama {
namespace {

constexpr size_t max_answer_bytes = 64 << 20;
constexpr size_t max_error_bytes = 1 << 20;

const std::string& via() {
  static const std::string value = "1.1 ollama-mcpd-" + random_id(8);
  return value;
}

std::string error_text(int status, std::string_view body) {
  const json::value parsed = parse_json(body).value_or(nullptr);
  if (const auto text = JsonView(parsed)["error"].text(); !text.empty()) return std::string(text);
  return fmt::format("Ollama answered {} {}", status, abbreviate(valid_utf8(trim(body)), 200));
}

}  // namespace

Refusal::Refusal(int status, std::string body)
    : Error("{}", error_text(status, body)), status(status), body(std::move(body)) {}

Upstream::Upstream(const config::Ollama& config)
    : client_(config.url), headers_(config.headers), path_prefix_(config.url.target) {
  if (path_prefix_.ends_with('/')) path_prefix_.pop_back();
}

bool Upstream::is_own(const http::Headers& headers) {
  return std::ranges::any_of(headers, [](const auto& field) {
    return equal_ignoring_case(field.first, "Via") && field.second.contains(via());
  });
}

Task<http::Response> Upstream::send(http::Request request) {
  request.target.insert(0, path_prefix_);
  for (const auto& [name, value] : headers_) request.headers.set(name, value);
  request.headers.add("Via", via());
  try {
    co_return co_await client_.send(std::move(request));
  } catch (const http::ConnectError& error) {
    throw http::ConnectError("cannot reach Ollama at {}: {}", address(), error.what());
  }
}

Task<http::Response> Upstream::expect_success(http::Request request) {
  request.repeatable = true;  // nothing that we ask of Ollama ourselves has an effect
  std::optional<http::Response> response;
  try {
    response = co_await send(std::move(request));
  } catch (const http::ConnectError&) {
    throw;
  } catch (const Error& error) {
    throw Error("Ollama at {} failed: {}", address(), error.what());
  }
  if (response->status() == 200) co_return std::move(*response);
  throw Refusal(response->status(), co_await response->body().read_all(max_error_bytes));
}

Task<http::Response> Upstream::post(std::string path, std::string_view body,
                                    http::Headers headers) {
  headers.set("Content-Type", "application/json");
  return expect_success(
      {.method = "POST", .target = std::move(path), .headers = std::move(headers), .body = body});
}

Task<json::value> Upstream::ask(std::string path, std::optional<json::object> body,
                                http::Headers headers) {
  const std::string text = body ? to_json(*body) : "";
  http::Response response =
      co_await (body ? post(path, text, std::move(headers))
                     : expect_success({.target = path, .headers = std::move(headers)}));
  auto answer = parse_json(co_await response.body().read_all(max_answer_bytes));
  if (!answer) throw Error("{} did not answer {} with JSON. Is it Ollama?", address(), path);
  co_return std::move(*answer);
}

}  // namespace mcpd::ollama
