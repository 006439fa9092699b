#pragma once

#include <cerrno>
#include <sys/socket.h>

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/write.hpp>
#include <boost/container/small_vector.hpp>

#include "base/error.h"
#include "base/stream.h"

namespace mcpd {

// A Stream over a TCP socket, or over TLS on one.
template <class Socket>
class SocketStream final : public Stream {
 public:
  explicit SocketStream(Socket socket) : socket_(std::move(socket)) {
    boost::system::error_code ignored;  // a peer that is already gone shows at the first read
    std::ignore = socket_.lowest_layer().set_option(asio::ip::tcp::no_delay(true), ignored);
  }

  Socket& socket() { return socket_; }

  Task<size_t> read_some(std::span<char> buffer) override {
    // Asio reports the end once. A second read would wait for an event that never comes.
    if (ended_) co_return 0;
    const auto [error, size] = co_await socket_.async_read_some(
        asio::buffer(buffer.data(), buffer.size()), asio::as_tuple);
    ended_ = error == asio::error::eof;
    if (error && !ended_) co_await fail(error);
    co_return size;
  }

  Task<> write(std::span<const std::string_view> pieces) override {
    boost::container::small_vector<asio::const_buffer, 4> buffers;
    for (const auto piece : pieces) buffers.push_back(asio::buffer(piece));
    const auto [error, size] = co_await asio::async_write(socket_, buffers, asio::as_tuple);
    if (error) co_await fail(error);
  }

  bool is_quiet() override {
    char byte = 0;
    return recv(socket_.lowest_layer().native_handle(), &byte, 1, MSG_PEEK | MSG_DONTWAIT) < 0 &&
           errno == EAGAIN;
  }

 private:
  static Task<> fail(boost::system::error_code error) {
    co_await throw_if_cancelled();
    throw Error("{}", error.message());
  }

  Socket socket_;
  bool ended_ = false;
};

using TcpStream = SocketStream<asio::ip::tcp::socket>;
extern template class SocketStream<asio::ip::tcp::socket>;

// Makes the TLS handshake with `host`.
Task<std::unique_ptr<Stream>> secure(asio::ip::tcp::socket socket, std::string host);

}  // namespace mcpd
