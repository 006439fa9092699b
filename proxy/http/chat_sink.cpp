#include "proxy/http/chat_sink.h"

#include "base/secrets.h"

namespace mcpd::proxy {

ChatSink::ChatSink(Connection& client, const dialects::Dialect& dialect, dialects::Encoder& encoder,
                   bool stream)
    : client_(client), dialect_(dialect), encoder_(encoder), stream_(stream) {}

ChatSink::~ChatSink() { client_.on_silence(nullptr); }

void ChatSink::start(std::string_view model) {
  encoder_.start(model);
  if (stream_) client_.on_silence([this] { keep_alive(); });
}

void ChatSink::delta(const loop::Delta& delta) {
  has_content_ = has_content_ || !delta.content.empty();
  encoder_.delta(delta, encoded_);
}

void ChatSink::finish(const loop::Finish& finish) {
  encoder_.finish(finish, encoded_);
  if (stream_) {
    pass_on();
    client_.reply().end();
  } else {
    client_.reply().whole(200, {{"Content-Type", std::string(encoder_.content_type())}},
                          std::exchange(encoded_, {}));
  }
}

void ChatSink::fail(const loop::Failure& failure) {
  Reply& reply = client_.reply();
  const std::string message = redact(failure.message);
  if (reply.begun() || !encoded_.empty()) {
    encoder_.delta({.content = (has_content_ ? "\n\n" : "") + message}, encoded_);
    encoder_.fail({.status = failure.status, .message = message}, encoded_);
    pass_on();
    reply.end();
    return;
  }
  http::Headers headers{{"Content-Type", std::string(dialect_.error_content_type)}};
  if (failure.status == 424) headers.add("x-should-retry", "false");
  const bool verbatim = !failure.upstream_body.empty() && dialect_.path.starts_with("/api/");
  reply.whole(
      failure.status, std::move(headers),
      verbatim ? redact(failure.upstream_body) : dialect_.error_body(failure.status, message));
}

Task<> ChatSink::flush() {
  pass_on();
  return client_.flush();
}

void ChatSink::pass_on() {
  if (encoded_.empty()) return;
  Reply& reply = client_.reply();
  if (!reply.begun()) reply.begin(200, {{"Content-Type", std::string(encoder_.content_type())}});
  reply.append(encoded_);
  encoded_.clear();
}

void ChatSink::keep_alive() {
  // Nothing is added for a client that has yet to take what there is.
  if (client_.reply().ended() || !client_.try_flush()) return;
  encoder_.keep_alive(encoded_);
  pass_on();
  client_.try_flush();
}

}  // namespace mcpd::proxy
