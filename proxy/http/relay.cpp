#include "proxy/http/relay.h"

#include "base/log.h"
#include "proxy/http/rejection.h"

namespace mcpd::proxy {
namespace {

Task<http::Response> forward(Connection& client, ollama::Upstream& upstream, const Route& route,
                             http::Headers headers, std::optional<std::string> body) {
  const std::string& method = client.request().method;
  http::Request request{.method = method,
                        .target = route.target,
                        .headers = std::move(headers),
                        .repeatable = method == "GET" || method == "HEAD"};
  if (body) {
    request.body = *body;
  } else if (const auto size = client.body_size(); size != 0) {
    if (size) request.headers.add("Content-Length", std::to_string(*size));
    request.body_source = [&client] { return client.read_some(); };
  }
  try {
    co_return co_await upstream.send(std::move(request));
  } catch (const Rejection&) {
    throw;
  } catch (const http::ConnectError& error) {
    throw Rejection(502, error.what());
  } catch (const Error& error) {
    throw Rejection(502, fmt::format("Ollama at {} failed: {}", upstream.address(), error.what()));
  }
}

}  // namespace

Task<> relay(Connection& client, ollama::Upstream& upstream, const Route& route,
             http::Headers headers, std::optional<std::string> body) {
  http::Response response =
      co_await forward(client, upstream, route, std::move(headers), std::move(body));
  http::Reader& source = response.body();
  Reply& reply = client.reply();
  reply.begin(response.status(), for_client(response.headers(), route));
  // The head goes with the body's first bytes if they are here, but does not wait for them.
  if (!source.has_unread() && !source.done()) co_await client.flush();
  try {
    while (!source.done()) {
      reply.append(co_await source.read_some());
      if (!source.done() && !client.try_flush()) co_await client.flush();
    }
    reply.end();
  } catch (const Error& error) {
    // The reply is left without its end, so that the client sees the cut too.
    log::warn("Ollama's answer to {} broke off: {}", route.path, error.what());
  }
}

}  // namespace mcpd::proxy
