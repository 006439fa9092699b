#pragma once

#include <functional>

#include "base/http_reader.h"
#include "base/socket_stream.h"
#include "proxy/http/limits.h"
#include "proxy/http/reply.h"

namespace mcpd::proxy {

// One client's connection, and the request that is under way on it.
//
// What the client did wrong is thrown as a Rejection. A client that hangs up or runs out of time
// cancels the task that serves it.
class Connection {
 public:
  // What the connections of one listener share.
  struct Commons {
    Limits limits;
    size_t held_bytes = 0;
    bool stopping = false;
  };

  // If it is `surplus`, its request is refused.
  Connection(asio::ip::tcp::socket socket, asio::ip::address peer, Commons& commons, bool surplus);

  // Returns false if the client closed instead.
  Task<bool> next_request();
  const http::RequestHead& request() const { return request_; }
  const asio::ip::address& peer() const { return peer_; }

  // Nothing for a chunked body.
  std::optional<uint64_t> body_size() const;
  // The next piece, valid until the next call; empty at the end.
  Task<std::string_view> read_some();
  Task<std::string> read_body();

  Reply& reply() { return reply_; }
  // Sends what the reply has gathered. Throws as if cancelled when the client has gone.
  Task<> flush();
  // Sends as much of it as goes without waiting. Returns whether that was all.
  bool try_flush();
  // Until the request ends, `speak` is called whenever nothing was sent for a while.
  void on_silence(std::function<void()> speak) { on_silence_ = std::move(speak); }

  // Sends the rest of the reply; one that has not ended looks cut off to the client. Returns
  // whether another request may follow.
  Task<bool> end_request();

  // For the listener:
  void start(Task<> serve);
  void tick();
  // For how many ticks it has been waiting for a request's head, if it is.
  std::optional<int> waiting() const;
  void cancel() { server_.cancel(); }
  // The last thing that `serve` does, cancelled or not.
  Task<> close();

 private:
  enum class Phase { idle, head, answering, closing };

  void enter(Phase phase, std::optional<int> patience);
  Task<bool> read_head();
  void on_body_read();
  Task<> watch_for_hang_up();
  Task<> linger();
  void release_body();

  TcpStream stream_;
  http::Reader reader_{stream_};
  asio::ip::address peer_;
  Commons& commons_;
  bool surplus_;

  Phase phase_ = Phase::idle;
  int quiet_ticks_ = 0;
  std::optional<int> patience_;  // the quiet ticks after which it is cancelled
  std::function<void()> on_silence_;

  http::RequestHead request_;
  bool expects_continue_ = false;
  bool body_read_ = false;
  size_t held_bytes_ = 0;
  std::string out_;
  size_t sent_ = 0;  // of `out_`
  bool gone_ = false;
  Reply reply_{out_};

  Job server_;
  Job watcher_;
};

}  // namespace mcpd::proxy
