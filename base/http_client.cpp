#include "base/http_client.h"

#include "base/crypto.h"

namespace mcpd::http {

struct Connection {
  explicit Connection(std::unique_ptr<Stream> opened)
      : stream(std::move(opened)), reader(*stream) {}

  std::unique_ptr<Stream> stream;
  Reader reader;
  bool request_sent = false;
};

namespace {

constexpr size_t max_idle_connections = 32;

std::string write_head(Request& request, const Url& url) {
  Headers& headers = request.headers;
  headers.set("Host", url.authority());
  if (!url.credentials.empty() && !headers.contains("Authorization")) {
    headers.add("Authorization", "Basic " + to_base64(url.credentials));
  }
  if (request.body_source) {
    if (!headers.contains("Content-Length")) headers.set("Transfer-Encoding", "chunked");
  } else if (!request.body.empty() || request.method == "POST") {
    headers.set("Content-Length", std::to_string(request.body.size()));
  }
  std::string head = fmt::format("{} {} HTTP/1.1\r\n", request.method, request.target);
  append_fields(head, headers);
  return head += "\r\n";
}

// Returns false if the peer takes no more. It may have answered already, so reading decides.
Task<bool> try_write(Task<> write) {
  try {
    co_await std::move(write);
    co_return true;
  } catch (const Error&) {
    co_return false;
  }
}

// Never returns, so that only the response or a failed source ends the race.
Task<> upload(Connection& connection, std::string_view head, const Request& request) {
  const bool chunked = request.headers.contains("Transfer-Encoding");
  bool open = true;
  std::string chunk;
  for (bool last = false; open && !last; head = {}) {
    std::string_view piece = co_await request.body_source();
    last = piece.empty();
    if (chunked) {
      chunk.clear();
      append_chunk(chunk, piece);
      piece = last ? last_chunk : chunk;
    }
    const std::string_view pieces[] = {head, piece};
    open = co_await try_write(connection.stream->write(pieces));
  }
  connection.request_sent = open;
  co_await forever();
}

Task<ResponseHead> read_head(Connection& connection, const Request& request) {
  auto head = co_await connection.reader.read_response(request.method == "HEAD");
  if (!head) throw Error("the connection closed without an answer");
  co_return std::move(*head);
}

Task<ResponseHead> exchange(Connection& connection, std::string_view head, const Request& request) {
  connection.request_sent = false;
  if (request.body_source) {
    // A server may answer, and stop reading, long before a large body ends.
    std::optional<ResponseHead> response;
    co_await race(upload(connection, head, request),
                  store_result(read_head(connection, request), response));
    co_return std::move(*response);
  }
  const std::string_view pieces[] = {head, request.body};
  connection.request_sent = co_await try_write(connection.stream->write(pieces));
  co_return co_await read_head(connection, request);
}

}  // namespace

Response::Response(ResponseHead head, std::unique_ptr<Connection> connection,
                   std::weak_ptr<IdleConnections> home)
    : head_(std::move(head)), connection_(std::move(connection)), home_(std::move(home)) {}

Response::Response(Response&&) noexcept = default;
Response& Response::operator=(Response&&) noexcept = default;

Response::~Response() {
  const auto idle = home_.lock();
  if (!connection_ || !idle || idle->size() >= max_idle_connections) return;
  const Reader& reader = connection_->reader;
  if (connection_->request_sent && reader.done() && reader.keep_alive() && !reader.has_unread()) {
    idle->push_back(std::move(connection_));
  }
}

Reader& Response::body() { return connection_->reader; }

Client::Client(Url url) : url_(std::move(url)), idle_(std::make_shared<IdleConnections>()) {}

std::unique_ptr<Connection> Client::take_idle() {
  while (!idle_->empty()) {
    auto connection = std::move(idle_->back());
    idle_->pop_back();
    if (connection->stream->is_quiet()) return connection;
  }
  return nullptr;
}

Task<Response> Client::send(Request request) {
  const std::string head = write_head(request, url_);
  const std::weak_ptr<IdleConnections> home = idle_;
  if (auto connection = take_idle()) {
    try {
      ResponseHead response = co_await exchange(*connection, head, request);
      co_return Response(std::move(response), std::move(connection), home);
    } catch (const Error&) {
      if (!request.repeatable || request.body_source) throw;
    }
  }
  std::unique_ptr<Connection> connection;
  try {
    connection = std::make_unique<Connection>(co_await connect(url_));
  } catch (const Error& error) {
    throw ConnectError("{}", error.what());
  }
  ResponseHead response = co_await exchange(*connection, head, request);
  co_return Response(std::move(response), std::move(connection), home);
}

}  // namespace mcpd::http
