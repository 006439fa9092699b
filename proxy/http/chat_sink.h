#pragma once

#include "proxy/dialects/dialect.h"
#include "proxy/http/connection.h"

namespace mcpd::proxy {

// Writes a turn's events to the client, in its dialect. The head waits for the first bytes, so that
// a failure before them can still choose the status.
class ChatSink final : public loop::Sink {
 public:
  ChatSink(Connection& client, const dialects::Dialect& dialect, dialects::Encoder& encoder,
           bool stream);
  ~ChatSink() override;

  void start(std::string_view model) override;
  void delta(const loop::Delta& delta) override;
  void finish(const loop::Finish& finish) override;
  void fail(const loop::Failure& failure) override;
  Task<> flush() override;

 private:
  void pass_on();
  void keep_alive();

  Connection& client_;
  const dialects::Dialect& dialect_;
  dialects::Encoder& encoder_;
  bool stream_;
  bool has_content_ = false;
  std::string encoded_;
};

}  // namespace mcpd::proxy
