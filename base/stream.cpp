#include "base/stream.h"

#include "base/socket_stream.h"

namespace mcpd {

template class SocketStream<asio::ip::tcp::socket>;

namespace {

using asio::ip::tcp;

// Only connecting is timed: an answer may take as long as a slow model needs.
constexpr auto connect_timeout = std::chrono::seconds(15);

Task<std::vector<tcp::endpoint>> resolve(const Url& url) {
  boost::system::error_code not_an_address;
  const auto address = asio::ip::make_address(url.host, not_an_address);
  std::vector<tcp::endpoint> endpoints;
  if (!not_an_address) {
    endpoints.emplace_back(address, static_cast<asio::ip::port_type>(std::stoi(url.port)));
    co_return endpoints;
  }
  tcp::resolver resolver(co_await asio::this_coro::executor);
  const auto [error, entries] = co_await resolver.async_resolve(url.host, url.port, asio::as_tuple);
  co_await throw_if_cancelled();
  if (error) throw Error("{}", error.message());
  for (const auto& entry : entries) endpoints.push_back(entry.endpoint());
  co_return endpoints;
}

Task<std::unique_ptr<Stream>> connect_to_any(const Url& url) {
  boost::system::error_code error;
  for (const auto& endpoint : co_await resolve(url)) {
    tcp::socket socket(co_await asio::this_coro::executor);
    std::tie(error) = co_await socket.async_connect(endpoint, asio::as_tuple);
    co_await throw_if_cancelled();
    if (error) continue;
    if (url.tls) co_return co_await secure(std::move(socket), url.host);
    co_return std::make_unique<TcpStream>(std::move(socket));
  }
  throw Error("{}", error.message());
}

}  // namespace

Task<std::unique_ptr<Stream>> connect(Url url) {
  auto stream = co_await within(connect_timeout, connect_to_any(url));
  if (!stream) throw Error("no connection within {} seconds", connect_timeout.count());
  co_return std::move(*stream);
}

}  // namespace mcpd
