#include "proxy/http/connection.h"

#include <boost/scope/scope_exit.hpp>

#include "base/text.h"
#include "proxy/http/rejection.h"

namespace mcpd::proxy {
namespace {

using asio::ip::tcp;

// What a connection keeps of its output buffer between requests.
constexpr size_t kept_buffer_bytes = 4096;

}  // namespace

Connection::Connection(tcp::socket socket, asio::ip::address peer, Commons& commons, bool surplus)
    : stream_(std::move(socket)), peer_(std::move(peer)), commons_(commons), surplus_(surplus) {}

void Connection::start(Task<> serve) {
  server_ = Job(stream_.socket().get_executor(), std::move(serve));
}

void Connection::enter(Phase phase, std::optional<int> patience) {
  phase_ = phase;
  patience_ = patience;
  quiet_ticks_ = 0;
}

void Connection::tick() {
  ++quiet_ticks_;
  if (patience_) {
    if (quiet_ticks_ > *patience_) cancel();
  } else if (on_silence_ && quiet_ticks_ >= commons_.limits.silence_ticks) {
    on_silence_();
  }
}

std::optional<int> Connection::waiting() const {
  if (phase_ == Phase::idle || phase_ == Phase::head) return quiet_ticks_;
  return std::nullopt;
}

Task<bool> Connection::next_request() {
  request_ = {};
  reply_ = Reply(out_);
  body_read_ = false;
  try {
    if (!co_await read_head()) co_return false;
  } catch (const Error& error) {
    request_.target = reader_.target();
    throw Rejection(dynamic_cast<const LimitError*>(&error) ? 431 : 400, error.what());
  }
  enter(Phase::answering, std::nullopt);
  reply_ = Reply(out_, request_);
  if (surplus_) {
    throw Rejection(503, fmt::format("ollama-mcpd is at its limit of {} connections",
                                     commons_.limits.connections));
  }
  expects_continue_ =
      request_.version >= 11 && equal_ignoring_case(request_.headers.get("Expect"), "100-continue");
  if (reader_.done()) on_body_read();
  co_return true;
}

Task<bool> Connection::read_head() {
  enter(Phase::idle, commons_.limits.idle_ticks);
  // The watcher's read is left to bring the next request: cancelling it would cost an exception.
  if (reader_.has_unread()) watcher_.cancel();
  co_await watcher_.join();
  if (!reader_.has_unread() && !co_await reader_.read_ahead()) co_return false;

  enter(Phase::head, commons_.limits.head_ticks);
  auto head = co_await reader_.read_request();
  if (head) request_ = std::move(*head);
  co_return head.has_value();
}

std::optional<uint64_t> Connection::body_size() const {
  if (request_.headers.contains("Transfer-Encoding")) return std::nullopt;
  return reader_.content_length().value_or(0);
}

Task<std::string_view> Connection::read_some() {
  if (body_read_) co_return std::string_view();
  if (std::exchange(expects_continue_, false)) {
    out_ += "HTTP/1.1 100 Continue\r\n\r\n";
    co_await flush();
  }
  enter(phase_, commons_.limits.body_ticks);
  const boost::scope::scope_exit done_waiting([this] { patience_.reset(); });
  try {
    const std::string_view piece = co_await reader_.read_some();
    if (reader_.done()) on_body_read();
    co_return piece;
  } catch (const Error& error) {
    throw Rejection(400, error.what());
  }
}

Task<std::string> Connection::read_body() {
  const Limits& limits = commons_.limits;
  const auto check_size = [&](uint64_t size) {
    if (size <= limits.body_bytes) return;
    throw Rejection(413, fmt::format("the request is over {} MiB", limits.body_bytes >> 20));
  };
  check_size(body_size().value_or(0));
  std::string body;
  while (!body_read_) {
    const std::string_view piece = co_await read_some();
    check_size(body.size() + piece.size());
    if (commons_.held_bytes + piece.size() > limits.all_bodies_bytes) {
      throw Rejection(503, fmt::format("the requests under way are over {} MiB together",
                                       limits.all_bodies_bytes >> 20));
    }
    held_bytes_ += piece.size();
    commons_.held_bytes += piece.size();
    // Room for all of it spares copies, but a mere claim of a size gets none.
    if (body.size() > (1 << 20) && body_size() > body.capacity()) body.reserve(*body_size());
    body += piece;
  }
  co_return body;
}

void Connection::release_body() { commons_.held_bytes -= std::exchange(held_bytes_, 0); }

void Connection::on_body_read() {
  body_read_ = true;
  reply_.set_reusable(reader_.keep_alive() && !commons_.stopping);
  watcher_ = Job(stream_.socket().get_executor(), watch_for_hang_up());
}

Task<> Connection::watch_for_hang_up() {
  try {
    while (phase_ == Phase::answering && co_await reader_.read_ahead()) {
    }
  } catch (const LimitError&) {
    co_return;  // so many requests are queued that only a write can show a hang-up
  } catch (const Error&) {
    cancel();
  }
  if (phase_ == Phase::answering) cancel();
}

bool Connection::try_flush() {
  if (out_.empty()) return true;
  const ssize_t sent = send(stream_.socket().native_handle(), out_.data() + sent_,
                            out_.size() - sent_, MSG_DONTWAIT | MSG_NOSIGNAL);
  if (sent < 0) {
    gone_ = errno != EAGAIN && errno != EINTR;
    return false;
  }
  quiet_ticks_ = 0;
  sent_ += sent;
  if (sent_ < out_.size()) return false;
  out_.clear();
  sent_ = 0;
  return true;
}

Task<> Connection::flush() {
  while (!try_flush()) {
    if (gone_) throw boost::system::system_error(asio::error::operation_aborted);
    enter(phase_, commons_.limits.write_ticks);
    const boost::scope::scope_exit done_waiting([this] { patience_.reset(); });
    co_await stream_.socket().async_wait(tcp::socket::wait_write);
  }
}

Task<bool> Connection::end_request() {
  on_silence_ = nullptr;
  release_body();
  co_await flush();
  if (out_.capacity() > kept_buffer_bytes) out_.shrink_to_fit();
  if (!reply_.ended()) co_return false;
  if (!body_read_) co_await linger();
  co_return reply_.reusable() && !commons_.stopping;
}

// Closing with input unread resets the connection, and the client would never see the reply.
Task<> Connection::linger() {
  enter(Phase::closing, commons_.limits.linger_ticks);
  shutdown(stream_.socket().native_handle(), SHUT_WR);
  std::string discarded(16 * 1024, '\0');
  while (co_await stream_.read_some(discarded) > 0) {
  }
}

Task<> Connection::close() {
  enter(Phase::closing, std::nullopt);
  on_silence_ = nullptr;
  release_body();
  server_.detach();
  // Wakes the watcher without the cost of cancelling it.
  shutdown(stream_.socket().native_handle(), SHUT_RD);
  co_await watcher_.join();
  if (reply_.ends_by_closing() && !reply_.ended()) {
    // Only a reset tells such a client that the body is not whole.
    boost::system::error_code ignored;
    std::ignore = stream_.socket().set_option(tcp::socket::linger(true, 0), ignored);
    std::ignore = stream_.socket().close(ignored);
  }
}

}  // namespace mcpd::proxy
