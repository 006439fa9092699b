#include "proxy/http/server.h"

#include <sys/resource.h>

#include <boost/scope/scope_exit.hpp>

#include "base/secrets.h"
#include "base/text.h"
#include "proxy/http/access.h"
#include "proxy/http/chat_sink.h"
#include "proxy/http/listener.h"
#include "proxy/http/rejection.h"
#include "proxy/http/relay.h"

namespace mcpd::proxy {
namespace {

// Each client may need a second descriptor for Ollama, and servers and storage need some too.
Limits limits_for_this_process() {
  Limits limits;
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  limits.connections = std::min<rlim_t>(limits.connections, descriptors.rlim_cur / 5 * 2);
  return limits;
}

void reject(Connection& client, const Rejection& rejection) {
  const std::string path = parse_route(client.request().target).value_or(Route()).path;
  const std::string message = redact(valid_utf8(rejection.what()));
  log::info("answered {} to {} for {}: {}", rejection.status, client.peer().to_string(),
            abbreviate(path, 100), abbreviate(message, 400));
  const dialects::Dialect& dialect = dialects::dialect_for_errors(path);
  http::Headers headers{{"Content-Type", std::string(dialect.error_content_type)}};
  if (rejection.status == 401) headers.add("WWW-Authenticate", "Bearer");
  if (rejection.status == 405) headers.add("Allow", "GET, HEAD");
  client.reply().whole(rejection.status, std::move(headers),
                       dialect.error_body(rejection.status, message));
}

// The dialect in which the loop should read this request, if any.
const dialects::Dialect* chat_dialect(const http::RequestHead& request, const Route& route,
                                      std::string_view scope) {
  const std::string_view encoding = request.headers.get("Content-Encoding");
  if (request.method != "POST" || wants_no_tools(scope)) return nullptr;
  if (!encoding.empty() && !equal_ignoring_case(encoding, "identity")) return nullptr;
  return dialects::find_dialect(route.path, request.headers.get("User-Agent"));
}

std::optional<dialects::Decoded> decode(const dialects::Dialect& dialect, std::string_view body) {
  try {
    return dialect.decode(body);
  } catch (const LimitError& error) {
    throw Rejection(400, error.what());
  }
}

}  // namespace

class Server::Router {
 public:
  Router(const Executor& executor, const config::Listen& listen, loop::Loop& loop,
         OwnRoutes own_routes)
      : loop_(loop),
        own_routes_(std::move(own_routes)),
        listener_(executor, listen, limits_for_this_process(),
                  [this](Connection& client) { return serve(client); }),
        site_(Site::find(listener_.endpoint().address())) {}

  Listener& listener() { return listener_; }

 private:
  Task<> serve(Connection& client);
  Task<> answer(Connection& client);
  void answer_own(Connection& client, const Route& route);
  Task<> answer_for_ollama(Connection& client, const Route& route, loop::Caller caller);
  Task<> chat(Connection& client, const dialects::Dialect& dialect, dialects::Decoded decoded,
              loop::Caller caller);

  loop::Loop& loop_;
  OwnRoutes own_routes_;
  Listener listener_;
  Site site_;
};

Task<> Server::Router::serve(Connection& client) {
  do {
    try {
      if (!co_await client.next_request()) co_return;
      co_await answer(client);
    } catch (const Rejection& rejection) {
      reject(client, rejection);
    } catch (const boost::system::system_error&) {
      throw;  // cancelled
    } catch (const std::exception& error) {
      log::error("a request failed: {}", error.what());
      if (!client.reply().begun()) reject(client, Rejection(500, error.what()));
    }
  } while (co_await client.end_request());
}

Task<> Server::Router::answer(Connection& client) {
  const http::RequestHead& request = client.request();
  if (ollama::Upstream::is_own(request.headers)) {
    throw Rejection(508,
                    fmt::format("{} is ollama-mcpd itself; set --ollama-url to Ollama's address",
                                loop_.upstream()->address()));
  }
  const auto route = parse_route(request.target);
  if (!route) throw Rejection(400, route.error());
  log::debug("{} {}", request.method, route->path);
  const auto config = loop_.config();
  Pass pass = admit(*config, site_, client.peer(), request, *route, client.reply().headers());

  if (route->is_ours()) co_return answer_own(client, *route);
  if (is_preflight(request)) co_return client.reply().whole(204, {}, "");
  loop::Caller caller{.address = client.peer().to_string(),
                      .key_name = std::move(pass.key_name),
                      .credential = std::move(pass.credential),
                      .tool_scope = tool_scope(*route, request.headers),
                      .api = route->path,
                      .upstream_headers = for_upstream(request.headers, !config->api_keys.empty())};
  describe_caller(caller, request.headers);
  co_await answer_for_ollama(client, *route, std::move(caller));
}

void Server::Router::answer_own(Connection& client, const Route& route) {
  const std::string& method = client.request().method;
  if (method != "GET" && method != "HEAD") throw Rejection(405, "/mcpd/ is read-only");
  if (route.path == "/mcpd") return client.reply().whole(307, {{"Location", "mcpd/"}}, "");
  auto own = own_routes_(route.path);
  if (!own) throw Rejection(404, "ollama-mcpd has no such page");
  // Keeps other sites from loading it as a script or an image, which sends no Origin.
  own->headers.set("Cross-Origin-Resource-Policy", "same-origin");
  own->headers.set("X-Content-Type-Options", "nosniff");
  client.reply().whole(own->status, std::move(own->headers), own->body);
}

Task<> Server::Router::answer_for_ollama(Connection& client, const Route& route,
                                         loop::Caller caller) {
  std::optional<std::string> body;
  if (const auto* dialect = chat_dialect(client.request(), route, caller.tool_scope)) {
    body = co_await client.read_body();
    if (auto decoded = decode(*dialect, *body)) {
      body.reset();
      co_return co_await chat(client, *dialect, std::move(*decoded), std::move(caller));
    }
  }
  // Also after a hang-up, since Ollama may have got that far.
  const boost::scope::scope_exit forget([&] {
    if (route.changes_models()) loop_.forget_models();
  });
  const auto upstream = loop_.upstream();
  co_await relay(client, *upstream, route, std::move(caller.upstream_headers), std::move(body));
}

Task<> Server::Router::chat(Connection& client, const dialects::Dialect& dialect,
                            dialects::Decoded decoded, loop::Caller caller) {
  // The loop writes its own bodies and reads the answers.
  for (const char* name : {"Content-Type", "Content-Encoding", "Accept", "Accept-Encoding"}) {
    caller.upstream_headers.erase(name);
  }
  ChatSink sink(client, dialect, *decoded.encoder, decoded.request.stream);
  try {
    co_await loop_.serve(std::move(decoded.request), std::move(caller), sink);
  } catch (...) {
    client.try_flush();  // the sink has said why
    throw;
  }
}

Server::Server(const Executor& executor, const config::Listen& listen, loop::Loop& loop,
               OwnRoutes own_routes)
    : router_(std::make_unique<Router>(executor, listen, loop, std::move(own_routes))) {}

Server::~Server() = default;

config::Listen Server::address() const {
  const auto& endpoint = router_->listener().endpoint();
  return {.host = endpoint.address().to_string(), .port = endpoint.port()};
}

size_t Server::connections() const { return router_->listener().connections(); }

Task<> Server::stop(Clock::duration grace) { return router_->listener().stop(grace); }

}  // namespace mcpd::proxy
