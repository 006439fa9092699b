#include "daemon/client.h"

#include "base/http_client.h"

namespace mcpd {
namespace {

constexpr auto patience = std::chrono::seconds(10);
constexpr size_t max_reply_bytes = size_t{64} << 20;

Task<json::value> get(Url url, http::Request request) {
  http::Client client(url);
  http::Response response = co_await client.send(std::move(request));
  const auto body = parse_json(co_await response.body().read_all(max_reply_bytes));
  if (response.status() == 401) {
    throw Error("{} wants a key that this config's api_keys lacks", url.origin());
  }
  if (response.status() != 200 || !body) {
    throw Error("{} answers {}, not as ollama-mcpd does", url.origin(), response.status());
  }
  co_return *body;
}

}  // namespace

Url daemon_url(const config::Listen& listen) {
  return {.host = listen.host == "0.0.0.0" ? "127.0.0.1"
                  : listen.host == "::"    ? "::1"
                                           : listen.host,
          .port = std::to_string(listen.port)};
}

Task<std::optional<json::value>> ask_daemon(const config::Config& config, std::string path) {
  const Url url = daemon_url(config.listen);
  http::Request request{.target = std::move(path)};
  if (!config.api_keys.empty())
    request.headers.add("Authorization", "Bearer " + config.api_keys[0]);
  try {
    auto reply = co_await within(patience, get(url, std::move(request)));
    if (!reply) throw Error("{} accepts connections but does not answer", url.origin());
    co_return reply;
  } catch (const http::ConnectError&) {
    co_return std::nullopt;
  }
}

}  // namespace mcpd
